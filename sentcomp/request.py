"""What a caller asks for, checked once for the command line and the API."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from sentcomp.errors import InputError
from sentcomp.text.tokens import count_words

MAX_N_BEST = 100
_USUAL_SHARE = 0.7


class Budget(NamedTuple):
    unit: Literal["words", "characters"]
    amount: int

    def measure(self, text: str) -> int:
        return count_words(text) if self.unit == "words" else len(text)

    def missed(self, text: str) -> list[str]:
        """The warning for `text`, if it is too long."""
        if (size := self.measure(text)) <= self.amount:
            return []
        return [f"the limit of {self.amount} {self.unit} cannot be met; this has {size}"]


@dataclass(frozen=True)
class Request:
    ratio: float | None = None
    max_words: int | None = None
    max_chars: int | None = None
    mean_ratio: float | None = None
    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    n_best: int = 1
    seed: int = 0
    pretokenized: bool = False
    document: bool = False

    def __post_init__(self) -> None:
        lengths = ("ratio", "max_words", "max_chars", "mean_ratio")
        given = [name for name in lengths if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(f"{_spoken(given[0])} and {_spoken(given[1])} cannot be combined")
        ranges = {"max_words": (1, None), "max_chars": (1, None), "n_best": (1, MAX_N_BEST)}
        for name, (low, high) in {**ranges, "seed": (0, 2**32 - 1)}.items():
            value = getattr(self, name)
            if value is None and name in lengths:
                continue
            if not hasattr(value, "__index__") or not low <= value <= (high or value):
                limits = f"from {low}" + (f" to {high}" if high else "")
                raise InputError(
                    f"{_spoken(name)} should be a whole number {limits}, not {value!r}"
                )
        for name in {"ratio", "mean_ratio"}.intersection(given):
            value = getattr(self, name)
            if not hasattr(value, "__float__") or not 0 < value <= 1:
                raise InputError(f"{_spoken(name)} should be above 0 and at most 1, not {value!r}")
        if not all(
            isinstance(phrase, str) and phrase.strip() for phrase in (*self.keep, *self.drop)
        ):
            raise InputError("a phrase to keep or drop should be text, and not empty")
        if both := {p.casefold() for p in self.keep} & {p.casefold() for p in self.drop}:
            raise InputError(f"{both.pop()!r} cannot be both kept and dropped")

    @property
    def has_limit(self) -> bool:
        return (self.ratio or self.max_words or self.max_chars) is not None

    def budget(self, text: str) -> Budget | None:
        if self.ratio is not None:
            # As a decimal fraction, because 0.7 * 10 is above 7 in floating point.
            return Budget("words", math.ceil(Fraction(str(self.ratio)) * count_words(text)))
        if self.max_words is not None:
            return Budget("words", self.max_words)
        return None if self.max_chars is None else Budget("characters", self.max_chars)

    def share_wanted(self, text: str) -> float:
        """Roughly how much of `text` is to stay."""
        if self.ratio is None and (budget := self.budget(text)):
            return min(budget.amount / max(budget.measure(text), 1), 1)
        return float(self.ratio or self.mean_ratio or _USUAL_SHARE)


def _spoken(name: str) -> str:
    return name.replace("_", "-")
