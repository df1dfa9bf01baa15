"""Finds the prose in a text. What lies around it, such as indents, bullets and code, stays."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from sentcomp.text.tokens import Token, tokenize

if TYPE_CHECKING:
    from spacy.tokens import Doc

_BULLET = r"(?:[-*+•‣◦▪·–]|\#{1,6}|\d{1,3}[.)]|\(?[a-z]\)|\(\d{1,3}\)|\[[ xX]\])[ \t]+"
_PREFIX = re.compile(rf"(?:[\s\ufeff]|>+[ \t]|{_BULLET})*")
_STARTS_BLOCK = re.compile(rf"[ \t]*{_BULLET}")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_LAST_LATIN_LETTER = "\u024f"
NOT_ENGLISH = "left unchanged: the model is for English"


class Block(NamedTuple):
    """A line's or a paragraph's prose."""

    tokens: list[Token]

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end


@dataclass(frozen=True)
class Source:
    text: str
    blocks: list[Block]
    warnings: tuple[str, ...] = ()
    doc: "Doc | None" = None

    @classmethod
    def read(cls, text: str, document: bool, doc: "Doc | None" = None) -> "Source":
        blocks, warnings = [], set()
        for start, end in _paragraphs(text) if document else [(0, len(text))]:
            start = _PREFIX.match(text, start, end).end()  # type: ignore[union-attr]
            prose = text[start:end]
            if _is_foreign(prose):
                warnings.add(NOT_ENGLISH)
            elif any(map(str.isalnum, prose)):
                tokens = [
                    t._replace(start=t.start + start, end=t.end + start) for t in tokenize(prose)
                ]
                blocks.append(Block(tokens))
        return cls(text, blocks, tuple(warnings), doc)

    def assemble(self, outputs: Sequence[str]) -> str:
        """Puts each block's output in its place. An empty one takes its bullet and line with it."""
        text, parts, position = self.text, [], 0
        for block, output in zip(self.blocks, outputs, strict=True):
            between = text[position : block.start]
            if not output and len(self.blocks) > 1:
                between = between[: between.rfind("\n") + 1].rstrip()
            parts += [between, output]
            position = block.end
        joined = "".join(parts) + text[position:]
        return joined.lstrip("\r\n") if outputs and not outputs[0] else joined

    def find(self, phrases: Sequence[str]) -> list[set[int]]:
        """Each occurrence of a phrase, in any case, as the offsets of the tokens it touches."""
        found = []
        for phrase in phrases:
            words = (re.sub("['’]", "['’]", re.escape(word)) for word in phrase.split())
            pattern = r"\s+".join(words)
            pattern = r"(?<!\w)" * phrase.strip()[0].isalnum() + pattern
            pattern += r"(?!\w)" * phrase.strip()[-1].isalnum()
            for match in re.finditer(pattern, self.text, re.IGNORECASE):
                start, end = match.span()
                near = (b for b in self.blocks if b.start < end and start < b.end)
                found.append(
                    {t.start for b in near for t in b.tokens if t.start < end and start < t.end}
                )
        return found


def _paragraphs(text: str) -> Iterator[tuple[int, int]]:
    """Blank lines, bullets and headings part hard-wrapped prose. Fenced code and tables are not."""
    start, in_code, after_heading = None, False, False
    for line in re.finditer(r"[^\n]*\n?", text):
        content = line.group().strip()
        is_fence = bool(_FENCE.match(content))
        in_code ^= is_fence
        is_prose = any(map(str.isalnum, content)) and not (in_code or is_fence or content[0] == "|")
        if start is not None and (not is_prose or after_heading or _STARTS_BLOCK.match(content)):
            yield start, line.start()
            start = None
        if is_prose and start is None:
            start = line.start()
        after_heading = content.startswith("#")


def _is_foreign(text: str) -> bool:
    if text.isascii():
        return False
    letters = [character for character in text if character.isalpha()]
    return 2 * sum(letter > _LAST_LATIN_LETTER for letter in letters) > len(letters)
