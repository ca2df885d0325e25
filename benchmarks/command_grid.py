"""Times every command as a whole process, and its API call, on simulated loans.

Usage: python benchmarks/command_grid.py [COMMAND ...]

A call is timed after its imports. The commands that count get a pandas frame. For those that train, the call is the
one that the command itself makes, on the file.
"""

import json
import subprocess
import sys
import time
from importlib import import_module
from itertools import product

from harness import FAIRAUDIT, WORK, loans_file, print_table, start, time_process

COUNTING = ("measure", "gate", "init", "report")
TRAINING = ("evaluate", "proxies", "explain", "rebalance", "compare", "run")
WIDTHS = {"narrow": 8, "wide": 100}
ATTRIBUTES = {"2": "sex", "1,000": "branch"}
OWN_OPTIONS = {"gate": {"min_di": 0.8}, "run": {"strategy": "target"}}
SAVED, CALLS = WORK / "grid_report.json", WORK / "grid_calls.json"
LIMIT = 900


def options(command, attribute):
    return {"label": "repaid", "favorable": "yes", "sensitive": attribute} | OWN_OPTIONS.get(command, {})


def time_command(command, path, attribute):
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options(command, attribute).items()]
    line = [command, str(path), *flags, *(["--output", "-"] if command == "init" else [])]
    if command == "report":
        subprocess.run([FAIRAUDIT, "measure", *line[1:], "--json", SAVED], capture_output=True, check=True)
        line = [command, str(SAVED), "--html", "-"]
    program, repeats = ([FAIRAUDIT], 3) if command in COUNTING else ([sys.executable, __file__, "--command"], 1)
    return time_process([*program, *line], repeats=repeats, limit=LIMIT, codes=(0, 1, 3))


def run_command_and_time_its_call(command):
    from fairaudit.cli.main import main

    module = import_module(f"fairaudit.api.{command}")
    execute = module.execute

    def timed(*arguments):
        started = time.perf_counter()
        result = execute(*arguments)
        CALLS.write_text(json.dumps({command: time.perf_counter() - started}))
        return result

    module.execute = timed
    del sys.argv[1]
    main()


def time_calls_on_a_frame(path, attribute, *commands):
    import polars as pl

    import fairaudit

    frame, seconds = pl.read_csv(path).to_pandas(), {}
    import_module("fairaudit.reporting.formats.html")
    SAVED.write_text(fairaudit.measure(frame, **options("measure", attribute)).to_json())
    for command in commands:
        call, started = getattr(fairaudit, command), time.perf_counter()
        call(SAVED).to_html() if command == "report" else call(frame, **options(command, attribute))
        seconds[command] = time.perf_counter() - started
    CALLS.write_text(json.dumps(seconds))


def grid(commands, sizes):
    shapes, cells = list(product(WIDTHS, ATTRIBUTES)), {}
    for rows, (width, groups) in product(sizes, shapes):
        path, attribute = loans_file(rows, WIDTHS[width]), ATTRIBUTES[groups]
        if rows == 1000 and attribute == "branch":
            continue  # A column with so few people to a value is refused, as an identifier.
        if commands[0] in COUNTING:
            subprocess.run([sys.executable, __file__, "--calls", path, attribute, *commands], check=True)
        for command in commands:
            whole = time_command(command, path, attribute)
            call = _short(json.loads(CALLS.read_text())[command]) if whole.finished else "stopped"
            cells[command, rows, width, groups] = f"{_short(whole.seconds)} / {call}"
            print(command, path.name, attribute, whole, call, f"{whole.megabytes:.0f} MB", file=sys.stderr)
    print_table(
        ["Seconds", "Rows", *(f"{width}, {groups} groups" for width, groups in shapes)],
        [
            [command, f"{rows:,}", *(cells.get((command, rows, *shape), "") for shape in shapes)]
            for command, rows in product(commands, sizes)
        ],
    )


def _short(seconds):
    return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 10 else 0}f}"


if __name__ == "__main__":
    if sys.argv[1:2] == ["--calls"]:
        time_calls_on_a_frame(*sys.argv[2:])
    elif sys.argv[1:2] == ["--command"]:
        run_command_and_time_its_call(sys.argv[2])
    else:
        start("Every command / its API call")
        for kind, largest in ((COUNTING, 10_000_000), (TRAINING, 1_000_000)):
            if chosen := [command for command in kind if command in (sys.argv[1:] or kind)]:
                grid(chosen, (1000, 100_000, largest))
