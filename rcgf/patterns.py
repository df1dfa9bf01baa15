"""Patterns, by which a rule picks its words from a parse."""

import functools
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rcgf.parse import ROOT, Parse, members

_VALUE_FIELDS = ("labels", "tags", "pos", "words")


class Index:
    """The words of one parse that have each label, tag and form, as bits."""

    def __init__(self, parse: Parse) -> None:
        self.parse = parse
        self.everything = (1 << len(parse)) - 1
        self.named: dict[str, int] = {}  # the matches of the named patterns used so far
        self.values: dict[str, dict[str, int]] = {}
        columns = (parse.labels, parse.tags, parse.pos, parse.forms)
        for field, column in zip(_VALUE_FIELDS, columns, strict=True):
            self.values[field] = defaultdict(int)
            for word, value in enumerate(column):
                self.values[field][value] |= 1 << word


Pattern = Callable[[Index], int]


def compile_pattern(spec: Any, named: Mapping[str, Any]) -> Pattern:
    """A string names a pattern, a list matches any of its items, and a mapping all of its keys."""
    if isinstance(spec, str):
        if spec not in named:
            raise ValueError(f"no pattern is named {spec!r}")
        pattern = compile_pattern(named[spec], {k: v for k, v in named.items() if k != spec})
        return functools.partial(_remembered, spec, pattern)
    if isinstance(spec, list):
        options = [compile_pattern(option, named) for option in spec]
        return lambda index: _union(option(index) for option in options)
    if not isinstance(spec, Mapping):
        raise ValueError(f"{spec!r} is not a pattern")
    tests = [_compile_test(key, value, named) for key, value in spec.items()]

    def match(index: Index) -> int:
        bits = index.everything
        for test in tests:
            bits = bits and bits & test(index)
        return bits

    return match


def _remembered(name: str, pattern: Pattern, index: Index) -> int:
    if name not in index.named:
        index.named[name] = pattern(index)
    return index.named[name]


def _compile_test(key: str, value: Any, named: Mapping[str, Any]) -> Pattern:
    if key in _VALUE_FIELDS:
        wanted = frozenset(value.split() if isinstance(value, str) else value)
        return lambda index: _union(index.values[key][v] for v in index.values[key].keys() & wanted)
    if key == "regex":
        matches = functools.lru_cache(maxsize=1 << 14)(re.compile(value).fullmatch)
        return lambda index: _union(b for w, b in index.values["words"].items() if matches(w))
    if key == "before_head":
        return lambda index: _union(
            1 << word for word, head in enumerate(index.parse.heads) if (word < head) == value
        )
    if key not in _RELATIONS:
        known = ", ".join((*_VALUE_FIELDS, "regex", "before_head", *_RELATIONS))
        raise ValueError(f"a pattern has no key {key!r}; choose from {known}")
    other, relate = compile_pattern(value, named), _RELATIONS[key]
    return lambda index: relate(index.parse, other(index))


def _union(sets: Iterable[int]) -> int:
    return functools.reduce(operator.or_, sets, 0)


# From the words that match an inner pattern to the words that stand in that relation to one.
_RELATIONS: dict[str, Callable[[Parse, int], int]] = {
    "is": lambda parse, bits: bits,
    "not": lambda parse, bits: ~bits,
    "head": lambda parse, bits: _union(1 << c for w in members(bits) for c in parse.children[w]),
    "child": lambda parse, bits: _union(
        1 << parse.heads[w] for w in members(bits) if parse.heads[w] != ROOT
    ),
    "previous": lambda parse, bits: _union(2 << w for w in members(bits) if not parse.gaps[w + 1]),
    "next": lambda parse, bits: _union(1 << w - 1 for w in members(bits & ~1) if not parse.gaps[w]),
}
