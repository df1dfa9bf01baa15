"""YAML and `key=value` overrides, checked into typed records."""

import copy
import dataclasses
import difflib
import os
import types
import typing
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from sentcomp.errors import InputError

Record = TypeVar("Record")
Tree = dict[str, Any]


def read_yaml(path: str | os.PathLike[str]) -> Tree:
    from sentcomp.files import read_lines

    tree = _parse_yaml("\n".join(read_lines(path)), os.fspath(path))
    if not isinstance(tree, dict):
        raise InputError(f"{path} should hold `key: value` lines")
    return tree


def _parse_yaml(text: str, origin: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        """Refuses a repeated key, of which PyYAML would silently keep the last."""

        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
            seen = []
            for key, _ in node.value:
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        None, None, f"{key.value} is set twice", key.start_mark
                    )
                seen.append(key.value)
            return super().construct_mapping(node, deep)

    try:
        return yaml.load(text, Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{origin}, line {mark.line + 1}" if mark else origin
        raise InputError(f"{place}: not valid YAML ({getattr(error, 'problem', error)})") from error


def parse_overrides(assignments: Iterable[str]) -> Tree:
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or not key:
            raise InputError(f"expected key=value, found {assignment!r}")
        overrides[key] = _parse_yaml(value, key)
    return overrides


def override(tree: Mapping[str, Any], overrides: Mapping[str, Any]) -> Tree:
    """A copy of `tree` with each dotted key set."""
    result = copy.deepcopy(dict(tree))
    for key, value in overrides.items():
        *parents, leaf = key.split(".")
        node = result
        for parent in parents:
            node = node.setdefault(parent, {})
            if not isinstance(node, dict):
                raise InputError(f"cannot set {key}: {parent} is not a section")
        node[leaf] = value
    return result


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Tree:
    flat: Tree = {}
    for key, value in tree.items():
        is_section = isinstance(value, dict)
        flat |= flatten(value, f"{prefix}{key}.") if is_section else {f"{prefix}{key}": value}
    return flat


def build(record: type[Record], tree: Any, prefix: str = "") -> Record:
    """Builds a dataclass, refusing unknown keys and wrong types. A string is its first field."""
    hints = typing.get_type_hints(record)
    fields = dataclasses.fields(record)  # type: ignore[arg-type]
    required = [f.name for f in fields if f.default is dataclasses.MISSING is f.default_factory]
    if isinstance(tree, str) and required:
        tree = {required[0]: tree}
    if not isinstance(tree, Mapping):
        raise InputError(f"{prefix.rstrip('.')} should be a section of keys, not {tree!r}")
    for key in tree:
        if key not in hints:
            close = difflib.get_close_matches(str(key), hints, n=1)
            hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(hints)}"
            raise InputError(f"unknown setting {prefix}{key}; {hint}")
    for name in required:
        if name not in tree:
            raise InputError(f"the setting {prefix}{name} is missing")
    values = {key: _convert(hints[key], value, prefix + key) for key, value in tree.items()}
    try:
        return record(**values)
    except ValueError as error:
        raise InputError(f"{prefix}{error}") from error


def _convert(hint: Any, value: Any, key: str) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):  # only `X | None` is used
        return None if value is None else _convert(arguments[0], value, key)
    if origin is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_convert(arguments[0], item, key) for item in items)
    if origin is typing.Literal:
        if value in arguments:
            return value
        raise InputError(f"{key} should be one of {', '.join(arguments)}, not {value!r}")
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return build(hint, value, f"{key}.")
    if hint is float and not isinstance(value, bool):
        try:
            if abs(number := float(value)) < float("inf"):  # YAML reads 1e-3 as a string
                return number
        except (TypeError, ValueError):
            pass
    elif type(value) is (origin or hint):
        return value
    kinds = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
    raise InputError(f"{key} should be {kinds.get(hint, 'a section of keys')}, not {value!r}")
