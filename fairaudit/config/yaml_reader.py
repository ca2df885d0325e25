"""Reads YAML as people type it: `yes` and `007` stay text until a key asks for another type."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from yaml.constructor import SafeConstructor

from fairaudit.config.fields import Unquoted
from fairaudit.errors import FairauditError, quoted

MAX_BYTES = 1_000_000
MAX_NODES = 100_000
MAX_DEPTH = 20
STANDARD_TAG = "tag:yaml.org,2002:"
TYPED_TAGS = {STANDARD_TAG + name for name in ("null", "bool", "int", "float")}
PLAIN_TAGS = TYPED_TAGS | {STANDARD_TAG + name for name in ("str", "seq", "map", "timestamp", "value", "merge")}


def read_yaml(path: Path) -> Any:
    """Read a config file as plain lists, mappings and text, within limits on its size and depth."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FairauditError(
            f"Cannot read the config {path}: {error.strerror}.", "Check the path, or make one with `fairaudit init`."
        ) from error
    if len(content) > MAX_BYTES:
        raise FairauditError(f"The config {path} is over {MAX_BYTES:,} bytes.", "Is it the data file?")
    try:
        root = _Composer(content, path).get_single_node()
    except RecursionError as error:
        raise FairauditError(f"The config {path} nests deeper than {MAX_DEPTH} levels.", "Flatten it.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise FairauditError(
            f"The config {path}{line} is not valid YAML: {error.context or ''} {error.problem}.".replace("  ", " "),
            'Indent with spaces, close every bracket, and put quotes around values such as ">50K" or "?".',
        ) from error
    except yaml.YAMLError as error:
        raise FairauditError(f"The config {path} is not UTF-8 text ({error}).", "Save it as UTF-8.") from error
    if root is None:
        raise FairauditError(f"The config {path} is empty.", "Make one with `fairaudit init DATA`.")
    return _Walker(path).value(root, 0)


class _Composer(yaml.SafeLoader):
    """Stops as it passes the limit, since parsing a megabyte of tiny values takes many seconds."""

    def __init__(self, content: bytes, path: Path) -> None:
        super().__init__(content)
        self.counter = _Walker(path)

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        if parent is not None:
            self.counter.count(parent, 0)
        return super().compose_node(parent, index)


class _Walker:
    """Builds plain values from YAML nodes, counting them so that aliases cannot expand without bound."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.nodes = 0

    def fail(self, node: yaml.Node, problem: str, fix: str) -> FairauditError:
        return FairauditError(f"The config {self.path}, line {node.start_mark.line + 1}: {problem}.", fix)

    def count(self, node: yaml.Node, depth: int) -> None:
        self.nodes += 1
        if self.nodes > MAX_NODES or depth > MAX_DEPTH:
            problem = f"it expands past {MAX_NODES:,} values or {MAX_DEPTH} levels"
            raise self.fail(node, problem, "Use fewer aliases, or shorter lists.")

    def value(self, node: yaml.Node, depth: int) -> Any:
        self.count(node, depth)
        if node.tag not in PLAIN_TAGS:
            raise self.fail(node, f"the tag {quoted(node.tag)} is not allowed", "A config holds plain values only.")
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, depth)
        if node.tag in TYPED_TAGS:
            # YAML takes `0x_` for a number that it then cannot read. That stays text.
            with suppress(ValueError, LookupError):
                typed = SafeConstructor().construct_object(node)
                return Unquoted.of(node.value, typed)
        return node.value

    def mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, item in node.value:
            value = self.value(item, depth + 1)
            if not isinstance(key, yaml.ScalarNode):
                raise self.fail(key, "a key must be plain text", 'Put quotes around values such as "?".')
            if key.tag == STANDARD_TAG + "merge":
                for defaults in value if isinstance(value, list) else [value]:
                    if not isinstance(defaults, dict):
                        raise self.fail(key, "<< needs a mapping", "Point it at an anchored mapping.")
                    merged = defaults | merged
            elif key.value in own:
                raise self.fail(key, f"the key {quoted(key.value)} is repeated", "Keep one of the two.")
            else:
                own[key.value] = value
        return merged | own
