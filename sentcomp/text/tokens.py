"""Splits a line into the units that stay whole or go whole, and the punctuation between them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# These may hold spaces and brackets, and are still one unit.
_MARKUP = r"""
    !?\[[^\[\]]{0,300}\]\([^\s()]*(?:\([^\s()]*\)[^\s()]*)*(?:\ "[^"]{0,200}")?\)  # Markdown link
  | (?<!`)`[^`]{1,300}`(?!`)                                           # code
  | <(?P<tag>[A-Za-z][\w:-]*)(?:\s[^<>]{0,300})?>.{0,300}?</(?P=tag)>  # element
  | </?[A-Za-z!][^<>]{0,300}>                                          # lone tag
  | \{\{[^{}]{0,100}\}\} | \{%[^{}]{0,100}%\} | \{[\w.:!\\]*\}         # placeholder
  | (?<!\w)(?P<stress>\*{1,3}|_{1,2}|~~)(?=\w)[^*_~]{1,200}(?<=\S)(?P=stress)(?!\w)
  | (?<=\w)\([^()]{0,80}\)                                             # call, or "word(s)"
  | (?:https?://|www\.)[^\s—]+?(?=[.,;:!?"”’')\]]*(?:[\s—]|$))         # address
"""
_DASH = r"—|(?<=[^\W\d_])--(?=[^\W\d_])"
_CHUNK = re.compile(rf"(?P<dash>{_DASH})|(?:(?!{_DASH})(?:{_MARKUP}|\S))+", re.VERBOSE)
_WHOLE_MARKUP = re.compile(_MARKUP, re.VERBOSE)
_OPENING = re.compile(r"``|\.\.\.|[\"“‘'„«(\[…¿¡]|`(?=[^`]*$)")
_OMISSIONS = ("[...]", "[…]")
_CLOSING = re.compile(r"(?:\[\.\.\.\]|\[…\]|''|\.{2,}|[.,;:!?\"”’'»)\]…])$")
_CLITIC = re.compile(r"n['’]t|['’](?:s|re|ve|ll|d|m)", re.IGNORECASE)
_ELISION = re.compile(r"['‘](?:\d\ds?|em|til|tis|cause)\b")
_ABBREVIATION = re.compile(
    r"(?:[A-Za-z]\.){2,}|[A-HJ-Z]\.|Ph\.D\.|(?i:mr|mrs|ms|dr|prof|st|mt|jr|sr|gen|gov|sen|rep|rev"
    r"|lt|col|sgt|capt|inc|corp|co|ltd|bros|vs|etc|approx|dept|ave|blvd|jan|feb|aug|sept|oct|nov"
    r"|dec|al|cf)\."
)
_TITLE = re.compile(
    r"(?i:mr|mrs|ms|dr|prof|gen|gov|sen|rep|rev|lt|col|sgt|capt|approx|vs|cf|no)\.|e\.g\.|i\.e\.|[A-Z]\."
)
_CONTINUES = re.compile(r"[,;:]|\s+[a-z]")
_NUMBER_FOLLOWS = re.compile(r"(?i:no|nos|fig|vol|pp?|art|sec|ca?)\.\s+\d")
_MARKS = set("`´|•")
_SPOKEN_SYMBOLS = set("%&#@/§‰")


class Token(NamedTuple):
    text: str
    start: int
    end: int
    is_mark: bool  # punctuation, as opposed to a word or a symbol that is read out

    @property
    def form(self) -> str:
        """The spelling that models see."""
        return "".join(self.text.split()).lower().replace("’", "'")


def count_words(text: str) -> int:
    """A word is a run of non-space characters with a letter or digit in it."""
    return sum(any(map(str.isalnum, run)) for run in text.split())


def tokenize(text: str) -> list[Token]:
    """Every character but white space lands in exactly one token."""
    tokens: list[Token] = []
    quote_is_open = False
    for chunk in _CHUNK.finditer(text):
        for token in _split_chunk(text, chunk.start(), chunk.end(), quote_is_open):
            if tokens and not tokens[-1].is_mark and _CLITIC.fullmatch(token.text):
                start = tokens.pop().start  # tokenised text writes "did n't"
                token = Token(text[start : token.end], start, token.end, False)
            elif token.text in ("'", "‘", "’", "`"):
                quote_is_open = not quote_is_open
            tokens.append(token)
    return tokens


def is_opening(mark: str) -> bool:
    return mark in ("``", "`", "“", "‘", "„", "«", "(", "[", "¿", "¡")


def is_closing(mark: str) -> bool:
    return mark in ("''", "”", "’", "»", ")", "]", ",", ";", ":") or is_stop(mark)


def is_stop(mark: str) -> bool:
    return not mark.strip(".!?…") or mark in _OMISSIONS


def sentence_starts(tokens: Sequence[Token]) -> dict[int, bool | None]:
    """Tokens that start a sentence (True), or may (None: after an abbreviation or a quotation)."""
    starts: dict[int, bool | None] = {}
    previous = None
    for index, token in enumerate(tokens):
        if token.is_mark:
            continue
        if previous is not None and not token.text[0].islower():
            start = index
            while start - 1 > previous and _leans_right(tokens, start - 1):
                start -= 1
            marks = [mark.text for mark in tokens[previous + 1 : start]]
            word = tokens[previous].text
            if any(map(is_stop, marks)) and marks[-1] not in ",;:":
                starts[start] = True if "." in marks or marks[-1] in "!?" else None
            elif word.endswith(".") and not marks and not _TITLE.fullmatch(word):
                starts[start] = None
        previous = index
    return starts


def _leans_right(tokens: Sequence[Token], index: int) -> bool:
    mark = tokens[index]
    return is_opening(mark.text) or (mark.text in "\"'" and mark.end == tokens[index + 1].start)


def _split_chunk(text: str, start: int, end: int, quote_is_open: bool) -> Iterator[Token]:
    if text[start:end].isalnum():
        yield Token(text[start:end], start, end, False)
        return
    while (mark := _OPENING.match(text, start, end)) and not _starts_word(text, start, end):
        quote_is_open |= mark.group() in ("'", "‘", "`")
        yield Token(mark.group(), start, mark.end(), True)
        start = mark.end()
    closing = []
    while mark := _CLOSING.search(text, max(start, end - 6), end):
        if _ends_word(text, start, end, quote_is_open):
            break
        closing.append(Token(mark.group(), mark.start(), end, True))
        end = mark.start()
    if start < end:
        yield Token(text[start:end], start, end, all(map(_is_mark, text[start:end])))
    yield from reversed(closing)


def _starts_word(text: str, start: int, end: int) -> bool:
    """Whether a leading quote or bracket belongs to the word."""
    if text.startswith("''", start):
        return True  # a closing quote in tokenised text: the closing pass takes it
    if text.startswith(_OMISSIONS, start):
        return True  # the closing pass takes this too
    core = text[start:end].rstrip(".,;:!?")
    return bool(
        _WHOLE_MARKUP.match(text, start, end)
        or _CLITIC.fullmatch(core)
        or _ELISION.match(core)
        or re.match(r"\(\w+\)\w|\[\w+\]\w", core)
    )


def _ends_word(text: str, start: int, end: int, quote_is_open: bool) -> bool:
    """Whether a trailing stop, apostrophe or bracket belongs to the word."""
    core = text[start:end]
    if core[-1] == ".":
        return core[-2:-1].isalpha() and bool(
            _ABBREVIATION.fullmatch(core.rpartition("-")[2])
            or _NUMBER_FOLLOWS.match(text, start)
            or (len(core) <= 6 and _CONTINUES.match(text, end))
        )
    if core[-1] in "'’":
        return not quote_is_open and core[:-1].endswith(("s", "in"))
    if core[-1] in ")]" and not core.endswith(_OMISSIONS):
        return core.count("(" if core[-1] == ")" else "[") >= core.count(core[-1])
    return False


def _is_mark(character: str) -> bool:
    is_punctuation = unicodedata.category(character).startswith("P")
    return (is_punctuation and character not in _SPOKEN_SYMBOLS) or character in _MARKS
