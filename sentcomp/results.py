"""What compressing a text returns."""

from dataclasses import dataclass
from typing import Literal

from sentcomp.text.tokens import count_words


@dataclass(frozen=True)
class Word:
    """A word or punctuation mark of the source, or one that was generated."""

    text: str
    operation: Literal["deleted", "copied", "generated"]
    start: int | None  # in the source, in characters; None if generated
    held_by: tuple[str, ...] = ()  # the rules that deleting this word alone would break


@dataclass(frozen=True)
class Alternative:
    compression: str
    score: float


@dataclass(frozen=True)
class Compression:
    text: str
    compression: str
    score: float = 0.0  # the objective's value, comparable within one text and one request
    warnings: tuple[str, ...] = ()
    relaxed: tuple[str, ...] = ()  # the rules that were broken to meet the request
    words: tuple[Word, ...] = ()
    alternatives: tuple[Alternative, ...] = ()  # with `n_best` above 1: the best first

    @property
    def ratio(self) -> float:
        """The share of words kept."""
        words = count_words(self.text)
        return count_words(self.compression) / words if words else 1.0
