"""Input as a stream of texts, in chunks large enough to batch and small enough to bound memory."""

import contextlib
import queue
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

from sentcomp.errors import InputError
from sentcomp.files import Row, Table, display_name, open_table, read_lines

MAX_DOCUMENT_CHARS = 2_000_000
_CHUNK_ITEMS, _CHUNK_CHARS = 256, 50_000
_PAUSE_SECONDS = 0.05  # after this long without input, what has come so far is answered


class Item(NamedTuple):
    text: str
    place: str  # file and line, for messages
    table: Table | None = None
    row: Row | None = None


def read_items(paths: Sequence[str], column: str | None, document: bool) -> Iterator[Item]:
    for path in paths:
        name = display_name(path)
        if column is not None:
            with open_table(path, column) as table:
                yield from (Item(row.text, f"{name}, line {row.line}", table, row) for row in table)
        elif document:
            yield from _read_document(path, name)
        else:
            for number, line in enumerate(read_lines(path), 1):
                yield Item(line, f"{name}, line {number}")


def _read_document(path: str, name: str) -> list[Item]:
    lines, size = [], 0
    for line in read_lines(path):
        lines.append(line)
        if (size := size + len(line) + 1) > MAX_DOCUMENT_CHARS:
            raise InputError(
                f"{name} is over the {MAX_DOCUMENT_CHARS:,} characters of a --document"
            )
    return [Item("\n".join(lines), name)] if lines else []


def chunked(items: Iterator[Item], hosts: int, may_pause: bool) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    size = 0
    for item in _with_pauses(items) if may_pause else items:
        if item is not None:
            chunk.append(item)
            size += len(item.text)
        is_full = len(chunk) >= hosts * _CHUNK_ITEMS or size >= hosts * _CHUNK_CHARS
        if chunk and (is_full or item is None):
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _with_pauses(items: Iterator[Item]) -> Iterator[Item | None]:
    """Yields None whenever the input stalls, as when a person types or a program waits."""
    arrivals: queue.Queue[Item | BaseException] = queue.Queue(_CHUNK_ITEMS)

    def read() -> None:
        try:
            while True:
                arrivals.put(next(items))
        except BaseException as ending:
            arrivals.put(ending)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            arrival = arrivals.get(timeout=_PAUSE_SECONDS)
        except queue.Empty:
            yield None
            arrival = arrivals.get()
        if isinstance(arrival, StopIteration):
            return
        if isinstance(arrival, BaseException):
            raise arrival
        yield arrival


@contextlib.contextmanager
def progress(paths: Sequence[str], output: TextIO) -> Iterator[Callable[[Sequence[Item]], object]]:
    """A bar on a terminal, unless the output goes there too. Plain files give it an end."""
    if not sys.stderr.isatty() or output.isatty():
        yield lambda chunk: None
        return
    from tqdm import tqdm

    is_sized = all(Path(path).is_file() and path.endswith((".txt", ".md")) for path in paths)
    total = sum(Path(path).stat().st_size for path in paths) if is_sized else None
    unit = "B" if is_sized else " lines"
    with tqdm(total=total, unit=unit, unit_scale=True, delay=1, leave=False) as bar:
        yield lambda chunk: bar.update(
            sum(len(item.text.encode()) + 1 for item in chunk) if is_sized else len(chunk)
        )
