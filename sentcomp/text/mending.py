"""Joins tokens cut from a text: their spacing, paired marks, capitals, and `a` or `an`."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from sentcomp.text.tokens import Token, is_closing, is_opening, is_stop

_CLOSERS = {"(": ")", "[": "]", "“": "”", "‘": "’", "«": "»", "„": "“", "``": "''", "`": "'"}
_STRAIGHT_QUOTES = ('"', "'")
_VOWEL_SOUND = re.compile(
    r"(?!u[bcfklrstv][aeiou]|uni(?![mnd])|unidi|unanim|ukr|eu|ewe|onc?e\b)[aeiou]"
    r"|hour|heir|hono|honest|8|1[18](?:[,.]?\d{3})*(?!\d)|x\b",
    re.IGNORECASE,
)
_SPELLED_OUT = re.compile(r"(?:[A-Z]{1,3}|[B-DF-HJ-NP-TV-Z]{4,})(?![A-Za-z])")


class Piece(NamedTuple):
    """A token of the output, with the source token it came from, if any."""

    text: str
    source: Token | None = None


def is_enclosing(mark: str) -> bool:
    return mark in _CLOSERS or mark in _CLOSERS.values() or mark in _STRAIGHT_QUOTES


def pair_marks(marks: Sequence[str]) -> dict[int, int]:
    """The position of each opening quote or bracket that is closed, and of its partner."""
    pairs: dict[int, int] = {}
    opened: list[int] = []
    for index, mark in enumerate(marks):
        if not is_enclosing(mark):
            continue
        waiting = [i for i in opened[-8:] if _closes(mark, marks[i])]
        if waiting:
            pairs[waiting[-1]] = index
            opened.remove(waiting[-1])
        elif mark in _CLOSERS or mark in _STRAIGHT_QUOTES:
            opened.append(index)
    return pairs


def _closes(mark: str, opener: str) -> bool:
    mixed = {opener, mark} in ({"“", '"'}, {'"', "”"}) and mark != "“"
    return mixed or mark == _CLOSERS.get(opener, opener)


def capitalized(word: str) -> str:
    """Leaves alone what is not a plain lower-case word: "iPhone", "x86", an address."""
    is_plain = re.fullmatch(r"[^\W\d_]+(?:[-' ’]+\w+)*", word) and word.split("-")[0].islower()
    return word[0].upper() + word[1:] if is_plain else word


def article_before(article: str, word: str) -> str:
    word = word.lstrip("$£€¥[*_`")
    if _SPELLED_OUT.match(word):
        takes_an = word[0] in "AEFHILMNORSX"
    else:
        takes_an = bool(_VOWEL_SOUND.match(word))
    return article[0] + (article[1:] or "n") * takes_an


def join(text: str, pieces: Sequence[Piece], pretokenized: bool) -> str:
    """Neighbours in the source keep their spacing; a seam gets what its marks had."""
    words = [piece.text for piece in pieces]
    spoken = [i for i, word in enumerate(words) if any(map(str.isalnum, word))]
    for i, following in itertools.pairwise(spoken):
        is_article = words[i] in ("a", "an", "An") or (
            words[i] == "A" and _starts_sentence(words, i)
        )
        if is_article and not _were_neighbours(text, pieces[i].source, pieces[following].source):
            words[i] = article_before(words[i], words[following])
    output = words[:1]
    for left, right, word in zip(pieces, pieces[1:], words[1:], strict=False):
        output += (_space(text, left, right, pretokenized), word)
    return "".join(output)


def _were_neighbours(text: str, first: Token | None, second: Token | None) -> bool:
    if first is None or second is None or first.start > second.start:
        return False
    return not any(map(str.isalnum, text[first.end : second.start]))


def _starts_sentence(words: Sequence[str], index: int) -> bool:
    return index == 0 or is_stop(words[index - 1]) or is_enclosing(words[index - 1])


def _space(text: str, left: Piece, right: Piece, pretokenized: bool) -> str:
    skipped = None
    if left.source and right.source and left.source.end <= right.source.start:
        skipped = text[left.source.end : right.source.start]
        if not skipped.strip():
            return skipped
    if not pretokenized and (_holds_left(text, right) or _holds_right(text, left)):
        return ""
    line_break = re.search(r"\r?\n[ \t]*", skipped or "")  # hard-wrapped lines stay as short
    return line_break.group() if line_break else " "


def _holds_left(text: str, piece: Piece) -> bool:
    if (token := piece.source) is None:
        return is_closing(piece.text)
    touches = token.is_mark and bool(text[token.start - 1 : token.start].strip())
    opens = is_opening(token.text) or (
        token.text in _STRAIGHT_QUOTES and text[token.end : token.end + 1].isalnum()
    )
    return touches and not opens


def _holds_right(text: str, piece: Piece) -> bool:
    if (token := piece.source) is None:
        return is_opening(piece.text)
    after = text[token.end : token.end + 1]
    return (
        token.is_mark
        and not is_closing(token.text)
        and (
            after.isalnum()
            or (bool(after.strip()) and not text[token.start - 1 : token.start].strip())
        )
    )
