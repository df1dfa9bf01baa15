"""Finding a CSV or TSV file's header and delimiter, below any title rows."""

import dataclasses
import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sentcomp.errors import InputError
from sentcomp.files.delimited import DELIMITERS, Dialect, NumberedLine

logger = logging.getLogger(__name__)

_MAX_TITLE_LINES = 50
_COLUMN_NAME = re.compile(r"\s*[^\W\d][\w-]*\s*")


@dataclasses.dataclass(frozen=True)
class Header:
    """A table's layout."""

    dialect: Dialect
    cells: tuple[str, ...]  # as written; empty when the file has no header
    keys: tuple[str, ...]  # a distinct name for each column
    text_index: int


def column_key(name: str) -> str:
    """A column's name without the differences of case and spacing that people introduce."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def missing_column(where: str, wanted: Sequence[str], columns: Sequence[str]) -> InputError:
    found = ", ".join(repr(column[:40]) for column in columns[:20]) or "none"
    names = " or ".join(map(repr, wanted[:3]))
    return InputError(f"{where}: no column {names}; the columns are {found}")


def find_header(
    name: str, lines: Iterator[NumberedLine], wanted: Sequence[str], numbered_column: str | None
) -> tuple[Header, Iterator[NumberedLine]]:
    """Returns the first row that names a wanted column, and the lines after it."""
    above: list[NumberedLine] = []
    for number, line in itertools.islice(lines, _MAX_TITLE_LINES):
        if header := _as_header(line, wanted, f"{name}, line {number}"):
            if any(text.strip(DELIMITERS + ' "') for _, text in above):
                logger.info("%s: skipped the lines above the header on line %d", name, number)
            return header, lines
        above.append((number, line))
    dialect, first_cells = _likeliest_layout([line for _, line in above])
    keys = tuple(str(position) for position in range(1, len(first_cells) + 1))
    if numbered_column not in keys or all(map(_COLUMN_NAME.fullmatch, first_cells)):
        raise missing_column(name, wanted, first_cells)
    return Header(dialect, (), keys, keys.index(numbered_column)), itertools.chain(above, lines)


def _as_header(line: str, wanted: Sequence[str], where: str) -> Header | None:
    splits = [(dialect, dialect.split(line)) for dialect in Dialect.candidates(line)]
    dialect, cells = max(splits, key=lambda split: (_names_any(split[1], wanted), len(split[1])))
    if not _names_any(cells, wanted) or any(map(_is_sentence, cells)):
        return None
    while not cells[-1].strip():
        cells.pop()
    column = next(column for column in wanted if _names_any(cells, [column]))
    matches = [index for index, cell in enumerate(cells) if cell == column] or [
        index for index, cell in enumerate(cells) if column_key(cell) == column_key(column)
    ]
    if len(matches) > 1:
        raise InputError(f"{where}: {len(matches)} columns are named {column!r}; rename one")
    return Header(dialect, tuple(cells), _distinct(cells), matches[0])


def _names_any(cells: Sequence[str], wanted: Sequence[str]) -> bool:
    return not set(map(column_key, cells)).isdisjoint(map(column_key, wanted))


def _is_sentence(cell: str) -> bool:
    return cell.count(" ") > 3 and cell.rstrip().endswith(".")


def _distinct(cells: Sequence[str]) -> tuple[str, ...]:
    keys: list[str] = []
    for cell in cells:
        key, copies = cell.strip(), itertools.count(2)
        while key in keys:
            key = f"{cell.strip()} {next(copies)}"
        keys.append(key)
    return tuple(keys)


def _likeliest_layout(lines: Sequence[str]) -> tuple[Dialect, list[str]]:
    """The dialect that gives most lines one width, and the first row of that width."""
    layouts = []
    for delimiter in DELIMITERS:
        dialect = Dialect(delimiter)
        rows = [
            line.split("\t") if delimiter == "\t" else dialect.split(line)
            for line in lines
            if line.strip(DELIMITERS + " ")
        ]
        for width, count in Counter(len(row) for row in rows if len(row) > 1).most_common(1):
            # Sentences are full of commas, but tabs are there on purpose.
            weight = count * (2 if delimiter == "\t" else 1)
            layouts.append((weight, dialect, next(row for row in rows if len(row) == width)))
    if not layouts:
        return Dialect("\t"), [lines[0]]
    return max(layouts, key=lambda layout: layout[0])[1:]
