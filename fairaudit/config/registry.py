"""The schema's options as one flat table, since a flag or a keyword names an option without its section."""

from collections.abc import Iterator
from dataclasses import MISSING, fields
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from fairaudit.config.option import Option
from fairaudit.config.schema import CallOptions, CommandLineOptions, Config
from fairaudit.config.validation import section_in


class OptionDefinition(NamedTuple):
    """An option with its field. `owner` is the class at the top, and `section` its key in the config, if it has one."""

    name: str
    owner: type
    section: str | None
    type: Any
    default: Any
    option: Option

    @property
    def key(self) -> str:
        """Its place in a config file, such as `dataset.sheet`."""
        return f"{self.section}.{self.name}" if self.section else self.name

    @property
    def flag_name(self) -> str:
        """Its flag on the command line, such as `--min-group-size`."""
        if self.option.flag and self.option.flag.name:
            return self.option.flag.name
        return "--" + self.name.replace("_", "-")

    @property
    def base_type(self) -> Any:
        """The type without its validators and without None, such as `bool` or `tuple[Column, ...]`."""
        kind = self.type
        while get_origin(kind) is Annotated or type(None) in get_args(kind):
            kind = get_args(kind)[0]
        return kind

    @property
    def is_repeatable(self) -> bool:
        """Whether its flag may be given several times."""
        return get_origin(self.base_type) is tuple or bool(self.option.flag and self.option.flag.parse)

    @property
    def help(self) -> str:
        """The help, with the default if that is a plain value."""
        if isinstance(self.default, str | int | float) and not isinstance(self.default, bool):
            return f"{self.option.help} Default: {str(self.default).removesuffix('.0')}."
        return self.option.help


def _options_of(holder: type, owner: type, section: str | None = None) -> Iterator[OptionDefinition]:
    for field in fields(holder):
        if "option" in field.metadata:
            default = {} if field.default is MISSING else field.default
            yield OptionDefinition(field.name, owner, section, field.type, default, field.metadata["option"])
        elif inner := section_in(field.type):
            yield from _options_of(inner, owner, field.name)


OPTIONS = {each.name: each for owner in (CallOptions, Config, CommandLineOptions) for each in _options_of(owner, owner)}
SECTIONS = {field.name: section_in(field.type) for field in fields(Config) if "option" not in field.metadata}


def options_of(command: str) -> list[OptionDefinition]:
    """The options that a command uses."""
    return [each for each in OPTIONS.values() if command in each.option.commands]
