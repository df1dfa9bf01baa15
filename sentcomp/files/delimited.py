"""Lines to cells and back, for CSV and TSV."""

import csv
import dataclasses
import io
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from sentcomp.errors import InputError

DELIMITERS = "\t,;|"
MAX_RECORD_CHARS = 10_000_000

NumberedLine = tuple[int, str]


@dataclasses.dataclass(frozen=True)
class Dialect:
    """How a table separates its cells."""

    delimiter: str
    padded: bool = False  # a space follows each delimiter

    @classmethod
    def candidates(cls, line: str) -> list["Dialect"]:
        """The dialects that a line could be written in, likeliest first."""
        return [
            cls(mark, padded=mark != "\t" and line.count(f"{mark} ") == line.count(mark) > 0)
            for mark in DELIMITERS
        ]

    def split(self, line: str) -> list[str]:
        """The cells of one line, however badly it is quoted."""
        return next(self.reader([line], strict=False), [])

    def reader(self, lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
        return csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.padded, strict=strict
        )

    def join(self, cells: Sequence[str]) -> str:
        """One record with its line end, quoted where it has to be."""
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=self.delimiter, lineterminator="\n").writerow(cells)
        return buffer.getvalue()


def read_records(
    lines: Iterator[NumberedLine], dialect: Dialect, width: int, name: str
) -> Iterator[tuple[int, str, list[str]]]:
    """Yields each record's line number, first line and cells.

    Many TSV files quote nothing, and a sentence may begin with a quotation mark. So a TSV record
    that makes no sense with CSV's quoting is split at its tabs as it stands.
    """
    put_back: deque[NumberedLine] = deque()
    taken: list[NumberedLine] = []
    is_tsv = dialect.delimiter == "\t"

    def take() -> NumberedLine | None:
        return put_back.popleft() if put_back else next(lines, None)

    def is_whole_tsv_row(line: str) -> bool:
        return is_tsv and line.count("\t") == width - 1 > 0

    def record_lines(first: str) -> Iterator[str]:
        yield first + "\n"
        while following := take():
            taken.append(following)
            if is_whole_tsv_row(first) and is_whole_tsv_row(following[1]):
                return
            yield following[1] + "\n"

    while current := take():
        number, line = current
        if '"' not in line and not dialect.padded:
            yield number, line, line.split(dialect.delimiter)
            continue
        taken.clear()
        try:
            cells = next(dialect.reader(record_lines(line), strict=True))
        except csv.Error:
            if not is_tsv:
                raise InputError(
                    f"{name}, line {number}: a quoted cell is not closed, "
                    "or a quotation mark inside it is not doubled"
                ) from None
            cells = []
        if is_tsv and (not cells or (len(cells) != width and is_whole_tsv_row(line))):
            put_back.extendleft(reversed(taken))
            cells = line.split("\t")
        yield number, line, cells
