"""Rules, which are data, and the clauses that each kind of rule draws from a parse."""

import itertools
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rcgf.constraints import Clause, Constraints
from rcgf.parse import ROOT, Parse, members
from rcgf.patterns import Index, Pattern, compile_pattern

FORMAT_VERSION = 1
_PRESETS = Path(__file__).parent / "presets"

Sides = tuple[tuple[int, ...], tuple[int, ...]]  # a clause's premise and conclusion


@dataclass(frozen=True)
class Rule:
    name: str
    kind: str
    pattern: Pattern
    family: str
    relax: int | None  # under a limit that cannot be met, 1 is given up first and None never


class RuleSet:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = tuple(rules)

    @classmethod
    def preset(cls, name: str) -> "RuleSet":
        return cls.from_data(preset_data(name))

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "RuleSet":
        data = resolve(data)
        rules = []
        for name, spec in data["rules"].items():
            try:
                rules.append(_make_rule(name, data["patterns"], **spec))
            except (TypeError, ValueError, re.error) as error:
                raise ValueError(f"rule {name!r}: {error}") from error
        return cls(rules)

    def without(self, names: Collection[str]) -> "RuleSet":
        """Leaves out the rules and families with these names."""
        known = {name for rule in self.rules for name in (rule.name, rule.family)}
        if unknown := set(names) - known:
            raise ValueError(f"no rule or family is named {unknown.pop()!r}")
        return RuleSet(r for r in self.rules if r.name not in names and r.family not in names)

    def relaxed(self, level: int) -> "RuleSet":
        return RuleSet(rule for rule in self.rules if rule.relax is None or rule.relax > level)

    def constrain(
        self, parse: Parse, keep: Iterable[int] = (), drop: Iterable[Sequence[int]] = ()
    ) -> Constraints:
        """Precedence: `keep`, rules that keep or link words, `drop`, then rules that drop."""
        index = Index(parse)
        clauses = [Clause((), (word,), "keep") for word in keep]
        drops = [[Clause((word,), (), "drop") for word in group] for group in drop]
        unwanted = {clause.premise[0] for group in drops for clause in group}
        for rule in self.rules:
            words = list(members(rule.pattern(index)))
            if rule.kind in _DROPPING:
                groups = _DROPPING[rule.kind](parse, words)
                drops += [[Clause((w,), (), rule.name) for w in group] for group in groups if group]
            elif words or rule.kind == "coordination":
                if rule.kind == "keep":
                    words = [word for word in words if word not in unwanted]
                clauses += [Clause(*sides, rule.name) for sides in _KINDS[rule.kind](parse, words)]
        return Constraints(parse, clauses, drops)


def preset_data(name: str) -> dict[str, Any]:
    names = sorted(path.stem for path in _PRESETS.glob("*.json"))
    if name not in names:
        raise ValueError(f"no preset is named {name!r}; choose from {', '.join(names)}")
    return json.loads((_PRESETS / f"{name}.json").read_text(encoding="utf-8"))


def resolve(data: Mapping[str, Any]) -> dict[str, Any]:
    """Merges in the preset under `extends`. An entry replaces its namesake, and null removes it."""
    if unknown := set(data) - {"format_version", "extends", "patterns", "rules"}:
        raise ValueError(f"a rule set has no key {unknown.pop()!r}")
    if data.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise ValueError(f"this release reads rule sets of format_version {FORMAT_VERSION}")
    base = resolve(preset_data(data["extends"])) if "extends" in data else {}
    merged: dict[str, Any] = {"format_version": FORMAT_VERSION}
    for section in ("patterns", "rules"):
        if not isinstance(entries := data.get(section, {}), Mapping):
            raise ValueError(f"{section} should map names to definitions")
        entries = {**base.get(section, {}), **entries}
        merged[section] = {name: spec for name, spec in entries.items() if spec is not None}
    return merged


def _make_rule(
    name: str,
    named: Mapping[str, Any],
    /,
    kind: str,
    match: Any,
    family: str = "custom",
    relax: int | None = None,
) -> Rule:
    if kind not in (kinds := [*_KINDS, *_DROPPING]):
        raise ValueError(f"kind should be one of {', '.join(kinds)}")
    if relax is not None and (not isinstance(relax, int) or relax < 1):
        raise ValueError("relax should be a whole number from 1")
    return Rule(name, kind, compile_pattern(match, named), family, relax)


def _needs_head(parse: Parse, words: list[int]) -> list[Sides]:
    """Eq. 2."""
    return [((word,), (parse.heads[word],)) for word in words if parse.heads[word] != ROOT]


def _needed_by_head(parse: Parse, words: list[int]) -> list[Sides]:
    return [(head, word) for word, head in _needs_head(parse, words)]


def _tie(parse: Parse, words: list[int]) -> list[Sides]:
    """Eq. 3 and 4."""
    return _needs_head(parse, words) + _needed_by_head(parse, words)


def _tie_next(parse: Parse, words: list[int]) -> list[Sides]:
    pairs: list[Sides] = [((word,), (word + 1,)) for word in words if word + 1 < len(parse)]
    return pairs + [(second, first) for first, second in pairs]


def _needs_grandhead(parse: Parse, words: list[int]) -> list[Sides]:
    heads = parse.heads
    return [((w,), (heads[heads[w]],)) for w in words if ROOT not in (heads[w], heads[heads[w]])]


def _phrase(parse: Parse, words: list[int]) -> Iterator[Sides]:
    """Eq. 6. A preposition heads its phrase, while a subordinator hangs from the clause's verb."""
    for word in words:
        is_head = parse.labels[word] in ("prep", "agent", "dative") or parse.heads[word] == ROOT
        rest = tuple(members(parse.subtrees[word if is_head else parse.heads[word]] & ~(1 << word)))
        yield from (((other,), (word,)) for other in rest)
        if rest:
            yield (word,), rest


def _coordination(parse: Parse, detachable: list[int]) -> Iterator[Sides]:
    """Eq. 7 to 9. `detachable` holds the conjuncts that may stand without the first of a pair."""
    lists: dict[int, list[int]] = {}
    first_of: dict[int, int] = {}
    for word in parse.top_down:
        if parse.labels[word] == "conj" and (head := parse.heads[word]) != ROOT:
            first_of[word] = first = first_of.get(head, head)
            lists.setdefault(first, [first]).append(word)
    for first, conjuncts in lists.items():
        ordered = sorted(conjuncts)
        joints = [c for w in ordered for c in parse.children[w] if parse.labels[c] == "cc"]
        yield from (((joint,), (first,)) for joint in joints)  # Eq. 7
        following = None  # the nearest conjunction further right
        for left, right in reversed(list(itertools.pairwise(ordered))):
            joint = max((c for c in joints if left < c < right), default=None)
            if joint is not None:
                yield (joint,), (right,)  # Eq. 8
                following = joint
            if len(ordered) == 2 and right in detachable:
                if parse.heads[first] != ROOT:
                    yield (right,), (parse.heads[first],)  # it takes over the first one's role
                if joint is not None:
                    yield (first, right), (joint,)  # Eq. 9
            else:
                yield (right,), (first,)
                if following is not None:
                    yield (right,), (following,)  # or "A, B and C" could become "A, B"


_KINDS: dict[str, Callable[[Parse, list[int]], Iterable[Sides]]] = {
    "needs_head": _needs_head,
    "needed_by_head": _needed_by_head,
    "needs_grandhead": _needs_grandhead,
    "tie": _tie,
    "tie_next": _tie_next,
    "phrase": _phrase,
    "coordination": _coordination,
    "at_least_one": lambda parse, words: [((), tuple(words))],  # Eq. 5
    "keep": lambda parse, words: [((), (word,)) for word in words],  # Eq. 12
}
_DROPPING: dict[str, Callable[[Parse, list[int]], list[list[int]]]] = {
    "drop": lambda parse, words: [[word] for word in words],
    "brackets": lambda parse, words: [  # Eq. 11
        [word for word in span if word in words] for span in parse.brackets
    ],
}
