"""What every command does around its one call to the library: flags in; reports, messages and an exit code out."""

import inspect
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from fairaudit import __version__
from fairaudit.cli.flags import Flag, FlagGroup
from fairaudit.cli.interrupts import stop
from fairaudit.errors import FairauditError, listing
from fairaudit.text import printable

if TYPE_CHECKING:
    from fairaudit.reporting.reports import Report

BAD_INPUT = 2

Run = Callable[[str | None, dict[str, Any]], int]


class Command(NamedTuple):
    """`run` takes the DATA argument and the flags that were given, and returns the exit code."""

    run: Run
    help: str
    examples: tuple[str, ...]
    groups: tuple[FlagGroup, ...]
    argument: str = "DATA"
    argument_help: str = "A file, a database's URL, or - for standard input. Default: the config's."


def app_of(commands: dict[str, Command]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_root)
    for name, command in commands.items():
        _register(app, name, command)
    return app


def _version(asked: bool) -> None:
    if asked:
        show(f"fairaudit {__version__}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure bias in tabular data and models, rebalance the data, and gate CI on the result."""


def _register(app: typer.Typer, name: str, command: Command) -> None:
    flags = {flag.name: flag for group in command.groups for flag in group.flags}

    def invoke(context: typer.Context, data: str | None, **typed: Any) -> None:
        def work() -> int:
            # Typer's own message would show a stray URL with its password.
            if context.args:
                raise FairauditError(
                    f"{name} takes one {command.argument}, but also got {listing(context.args)}.",
                    'Put quotes around a name that has spaces, as in --label "Passed screen".',
                )
            return command.run(data, _given(flags, typed))

        raise typer.Exit(guarded(work))

    argument = Annotated[
        str | None, typer.Argument(metavar=command.argument, help=command.argument_help, show_default=False)
    ]
    parameters = [_parameter("context", typer.Context), _parameter("data", argument)]
    parameters += [_option(flag, group.title) for group in command.groups for flag in group.flags]
    invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    epilog = "\n\n".join(["Examples:", *(f"fairaudit {name} {example}" for example in command.examples)])
    app.command(name, help=command.help, epilog=epilog, context_settings={"allow_extra_args": True})(invoke)


def spelling(flag: Flag) -> str:
    return flag.spelling or "--" + flag.name.replace("_", "-")


def _option(flag: Flag, panel: str) -> inspect.Parameter:
    option = typer.Option(
        spelling(flag), metavar=flag.metavar, help=flag.help, rich_help_panel=panel, show_default=False
    )
    return _parameter(flag.name, Annotated[flag.kind | None, option])


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _given(flags: dict[str, Flag], typed: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in typed.items() if value is not None and value != []}
    return {name: parse(value) if (parse := flags[name].parse) else value for name, value in given.items()}


def guarded(work: Callable[[], int]) -> int:
    """Exit code 1 means a failed check and nothing else, so no error may escape to Python's own."""
    try:
        return work()
    except FairauditError as error:
        say(f"Error: {error.problem}" + (f"\n{error.fix}" if error.fix else ""))
    except KeyboardInterrupt:  # Polars raises its own.
        stop()
    except MemoryError:
        say("Error: Out of memory.\nUse fewer rows or columns, or a larger machine.")
    except BaseException as error:  # A panic in Polars is no Exception.
        if isinstance(error, SystemExit) or os.environ.get("FAIRAUDIT_DEBUG"):
            raise
        say(f"Error: fairaudit crashed ({type(error).__name__}: {error}).\nFAIRAUDIT_DEBUG=1 shows where.")
    return BAD_INPUT


def say(message: str) -> None:
    """To standard error."""
    _write(sys.stderr, "".join(printable(line) + "\n" for line in message.split("\n")))


def show(text: str) -> None:
    """To standard output."""
    _write(sys.stdout, text)


def _write(stream: Any, text: str) -> None:
    stream.buffer.write(text.encode(stream.encoding, "backslashreplace"))
    stream.flush()


def progress(step: str) -> None:
    say(f"{step}...")


def deliver(report: "Report", destinations: dict[str, str]) -> int:
    """Write every report that was asked for, then show the terminal's unless one went to standard output."""
    from shutil import get_terminal_size

    from fairaudit.data.writing import write_texts

    for note in report.notes:
        say(f"Note: {note}")
    write_texts({path: report.render(form) for form, path in destinations.items() if path != "-"})
    if form := next((form for form, path in destinations.items() if path == "-"), ""):
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        show(report.render(form))
    else:
        from fairaudit.reporting.terminal import WIDTH, render_terminal

        is_terminal = sys.stdout.isatty()
        text = render_terminal(
            report,
            width=max(min(get_terminal_size().columns, 120), 60) if is_terminal else WIDTH,
            colour=is_terminal and not os.environ.get("NO_COLOR"),
        )
        show(text if sys.stdout.encoding.lower().startswith("utf") else text.replace("─", "-"))
    return report.exit_code
