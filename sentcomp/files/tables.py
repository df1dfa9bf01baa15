"""CSV, TSV and JSON Lines behind one interface: stream rows, and write them with a new text."""

import abc
import contextlib
import dataclasses
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sentcomp.errors import InputError
from sentcomp.files.delimited import MAX_RECORD_CHARS, Dialect, NumberedLine, read_records
from sentcomp.files.header import Header, column_key, find_header, missing_column
from sentcomp.files.lines import MAX_LINE_CHARS, StrPath, display_name, read_limited_lines

_JSON_START = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*(\{|$))')
_COMMENT = re.compile(r"#|//|```")
_FENCE = "```"  # ends a table that was copied from Markdown
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclasses.dataclass(frozen=True, slots=True)
class Row:
    """One record: the chosen column's text, the line it starts on, and all its columns."""

    text: str
    line: int
    fields: dict[str, Any]
    _source_line: str = dataclasses.field(default="", repr=False, compare=False)


class Table(abc.ABC):
    """A stream of rows, which can be read once.

    Attributes:
        name: What to call the file in a message.
        column: The text column, as the file spells it.
        columns: All the columns; for JSON Lines, the first record's keys.
    """

    name: str
    column: str
    columns: tuple[str, ...]

    @abc.abstractmethod
    def __iter__(self) -> Iterator[Row]: ...

    @abc.abstractmethod
    def header_text(self) -> str:
        """What to write before the rows, with its line end. Empty for JSON Lines."""

    @abc.abstractmethod
    def row_text(self, row: Row, new_text: str) -> str:
        """The row with `new_text` in the text column, with its line end."""

    def _row(self, text: str, line: int, fields: dict[str, Any], source_line: str = "") -> Row:
        if len(text) > MAX_LINE_CHARS and max(map(len, text.split("\n"))) > MAX_LINE_CHARS:
            raise InputError(
                f"{self.name}, line {line}: {self.column!r} is over the limit of "
                f"{MAX_LINE_CHARS:,} characters a line"
            )
        return Row(text, line, fields, source_line)


def open_table(path: StrPath, column: str) -> contextlib.AbstractContextManager[Table]:
    """Opens a CSV, TSV or JSON Lines file, told apart by content. "-" is standard input.

    Title rows above the header and empty rows are left out. A column's name matches whatever
    its case.

    Raises:
        InputError: for a missing column or a malformed row, and as `read_lines` does.
    """
    return open_any_column(path, [column])


@contextlib.contextmanager
def open_any_column(
    path: StrPath, wanted: Sequence[str], *, numbered_column: str | None = None
) -> Iterator[Table]:
    """`open_table` on the first of the `wanted` columns that exists.

    With `numbered_column`, the header is optional: without one, the columns are "1", "2", ...
    """
    name = display_name(path)
    with contextlib.closing(read_limited_lines(path, MAX_RECORD_CHARS)) as stream:
        lines: Iterator[NumberedLine] = enumerate(stream, 1)
        opening: list[NumberedLine] = []  # kept, because a CSV header too can begin with "#"
        for number, line in lines:
            opening.append((number, line))
            if line.strip() and not _COMMENT.match(line):
                break
        filled = [line for line in opening if line[1].strip()]
        if not filled or _JSON_START.match(filled[-1][1]):
            yield _JsonTable(name, itertools.chain(filled[-1:], lines), wanted)
        else:
            lines = itertools.chain(opening[opening.index(filled[0]) :], lines)
            header, lines = find_header(name, lines, wanted, numbered_column)
            yield _DelimitedTable(name, lines, header)


def find_column(columns: Iterable[str], wanted: Sequence[str]) -> str | None:
    """The first of `wanted` among `columns`, in their spelling."""
    exact = list(columns)
    loose = {column_key(column): column for column in reversed(exact)}
    matches = (name if name in exact else loose.get(column_key(name)) for name in wanted)
    return next((match for match in matches if match is not None), None)


class _JsonTable(Table):
    def __init__(self, name: str, lines: Iterator[NumberedLine], wanted: Sequence[str]) -> None:
        self.name, self.column, self.columns = name, wanted[0], ()
        self._lines = lines
        if first := next(lines, None):
            self._lines = itertools.chain([first], lines)
            self.columns = tuple(self._parse(*first))
            if (column := find_column(self.columns, wanted)) is None:
                raise missing_column(f"{name}, line {first[0]}", wanted, self.columns)
            self.column = column

    def __iter__(self) -> Iterator[Row]:
        for number, line in self._lines:
            if not line or line.isspace() or _COMMENT.match(line):
                continue
            fields = self._parse(number, line)
            if self.column not in fields:
                raise missing_column(f"{self.name}, line {number}", [self.column], list(fields))
            text = fields[self.column]
            if text is not None and not isinstance(text, str):
                raise InputError(f"{self.name}, line {number}: {self.column!r} is not a string")
            yield self._row(text or "", number, fields)

    def _parse(self, number: int, line: str) -> dict[str, Any]:
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large a value").removesuffix(" at")
            problem = f"not valid JSON ({cause}); JSON Lines has one object a line"
        else:
            if not isinstance(fields, dict):
                problem = "not a JSON object; JSON Lines has one object a line"
            elif "\\u" in line and _SURROGATE.search(json.dumps(fields, ensure_ascii=False)):
                problem = "a \\u escape is half of a surrogate pair"
            else:
                return fields
        raise InputError(f"{self.name}, line {number}: {problem}")

    def header_text(self) -> str:
        return ""

    def row_text(self, row: Row, new_text: str) -> str:
        fields = row.fields if new_text == row.text else {**row.fields, self.column: new_text}
        return json.dumps(fields, ensure_ascii=False) + "\n"


class _DelimitedTable(Table):
    def __init__(self, name: str, lines: Iterator[NumberedLine], header: Header) -> None:
        self.name, self.columns = name, header.keys
        self.column = header.keys[header.text_index]
        self._lines, self._header = lines, header

    def __iter__(self) -> Iterator[Row]:
        header, width = self._header, len(self.columns)
        for number, line, cells in read_records(self._lines, header.dialect, width, self.name):
            if line == _FENCE or not any(cell.strip() for cell in cells):
                continue
            if any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{self.name}, line {number}: {len(cells)} cells, but the table has {width} "
                    f"columns; a cell with {header.dialect.delimiter!r} in it needs quotes"
                )
            if width > 1 and tuple(cells[:width]) == header.cells:  # the seam of joined files
                continue
            # Some programs leave out a row's last cells when they are empty.
            fields = dict(zip(self.columns, cells, strict=False))
            yield self._row(fields.get(self.column, ""), number, fields, line)

    def header_text(self) -> str:
        return self._header.dialect.join(self._header.cells) if self._header.cells else ""

    def row_text(self, row: Row, new_text: str) -> str:
        old = [row.fields.get(column, "") for column in self.columns]
        new = old.copy()
        new[self._header.text_index] = new_text
        if len(new) == 1:
            return Dialect(",").join(new)
        written = row._source_line.split("\t")
        is_plain_tsv = self._header.dialect.delimiter == "\t" and len(written) == len(new)
        if is_plain_tsv and not re.search("[\t\n\r]", "".join(new)):
            # Quoting each cell as it came is right whether or not the file's reader unquotes.
            return "\t".join(map(_quoted_as_before, new, old, written)) + "\n"
        return self._header.dialect.join(new)


def _quoted_as_before(new: str, old: str, written: str) -> str:
    return new if written == old else '"' + new.replace('"', '""') + '"'
