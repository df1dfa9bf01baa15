"""Pretrained word vectors: word2vec (binary or text), GloVe and fastText, gzipped or not."""

import codecs
import contextlib
import gzip
import io
import itertools
import os
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import numpy as np
from jaxtyping import Float32

__all__ = ["read_vectors"]

Vector = Float32[np.ndarray, " dimension"]

_MAX_LINE_BYTES = 1 << 20
_CHUNK_BYTES = 1 << 20
_FASTTEXT_MODEL_MAGIC = b"\xba\x16\x4f\x2f"
_HEADER = re.compile(rb"\s*(\d+)\s+(\d+)\s*")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def read_vectors(
    path: str | os.PathLike[str], words: Collection[str] | None = None
) -> dict[str, Vector]:
    """Streams a vector file, whose format is told from its content.

    Args:
        path: A word2vec, GloVe or fastText `.vec` file.
        words: If given, only these words' vectors are parsed and kept.

    Returns:
        Vectors in the file's order. A word that occurs twice keeps its first vector.

    Raises:
        ValueError: for a malformed or cut-off file, with the line (or binary entry) at fault.
    """
    name = os.fspath(path)
    wanted = None if words is None else frozenset(words)
    vectors: dict[str, Vector] = {}
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(Path(path).open("rb"))
        is_gzipped = file.peek(2).startswith(b"\x1f\x8b")
        stream = stack.enter_context(gzip.GzipFile(fileobj=file)) if is_gzipped else file
        try:
            for where, word, vector in _read_entries(stream, name, wanted):
                if not np.isfinite(vector).all():
                    raise ValueError(f"{where}: the vector of {word!r} is not finite")
                vectors.setdefault(word, vector)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise ValueError(f"{name}: the gzip data is cut off or damaged") from None
    return vectors


def _read_entries(
    stream: io.BufferedIOBase, name: str, wanted: frozenset[str] | None
) -> Iterator[tuple[str, str, Vector]]:
    lines = iter(lambda: stream.readline(_MAX_LINE_BYTES), b"")
    first = next(lines, b"").removeprefix(codecs.BOM_UTF8)
    if first.startswith(_FASTTEXT_MODEL_MAGIC):
        raise ValueError(f"{name} is a fastText model; use the .vec file that comes with it")
    if header := _HEADER.fullmatch(first):
        count, dimension = map(int, header.groups())
        if not 0 < 4 * dimension < _MAX_LINE_BYTES:
            raise ValueError(f"{name}, line 1: vectors cannot have {dimension} dimensions")
        second = next(lines, b"")
        sample = stream.read(4 * dimension) + next(lines, b"")
        if _is_binary(second, sample, dimension):
            return _read_binary(stream, second + sample, name, count, dimension, wanted)
        rest = itertools.chain(io.BytesIO(second + sample), lines)
        return _read_text(enumerate(rest, 2), name, count, dimension, wanted)
    dimension = _count_numbers(first)
    if not dimension:
        raise ValueError(f"{name}, line 1: not a word2vec, GloVe or fastText vector file")
    return _read_text(enumerate(itertools.chain([first], lines), 1), name, None, dimension, wanted)


def _count_numbers(line: bytes) -> int:
    """How many numbers end the line, after a word."""
    count = 0
    with contextlib.suppress(ValueError):
        for field in reversed(line.split()[1:]):
            float(field)
            count += 1
    return count


def _is_binary(first_line: bytes, following: bytes, dimension: int) -> bool:
    """Whether the first entry holds raw floats, which may contain any byte, line ends too."""
    if _count_numbers(first_line) >= dimension:
        return False
    values = (first_line + following).partition(b" ")[2][: 4 * dimension]
    try:
        codecs.getincrementaldecoder("utf-8")().decode(values)
    except UnicodeDecodeError:
        return True
    return bool(_CONTROL_BYTE.search(values))


def _read_text(
    lines: Iterable[tuple[int, bytes]],
    name: str,
    count: int | None,
    dimension: int,
    wanted: frozenset[str] | None,
) -> Iterator[tuple[str, str, Vector]]:
    found, number = 0, 1
    for number, line in lines:
        if line.isspace():
            continue
        found += 1
        where = f"{name}, line {number}"
        # From the right, because some GloVe "words" have spaces in them.
        spelling, *values = line.rsplit(None, dimension)
        if len(values) < dimension or _count_numbers(spelling):
            raise ValueError(f"{where}: expected a word and {dimension} numbers")
        word = spelling.decode(errors="replace")
        if wanted is None or word in wanted:
            try:
                vector = np.array(values, dtype=np.float32)
            except ValueError:
                raise ValueError(f"{where}: expected a word and {dimension} numbers") from None
            yield where, word, vector
    if count is not None and found != count:
        raise ValueError(f"{name}, line {number}: {found} vectors, but the header says {count}")


def _read_binary(
    stream: io.BufferedIOBase,
    buffer: bytes,
    name: str,
    count: int,
    dimension: int,
    wanted: frozenset[str] | None,
) -> Iterator[tuple[str, str, Vector]]:
    start, size = 0, 4 * dimension
    for number in range(1, count + 1):
        while (space := buffer.find(b" ", start)) < 0 or space + size >= len(buffer):
            chunk = stream.read(_CHUNK_BYTES)
            if not chunk or len(buffer) - start > 2 * _MAX_LINE_BYTES:
                raise ValueError(f"{name}, entry {number} of {count}: cut off or damaged")
            buffer, start = buffer[start:] + chunk, 0
        # Some writers end a vector with a newline. The C tool also cuts words in mid-character.
        word = buffer[start:space].lstrip(b"\n").decode(errors="replace")
        start = space + 1 + size
        if wanted is None or word in wanted:
            vector = np.frombuffer(buffer, "<f4", dimension, space + 1).astype(np.float32)
            yield f"{name}, entry {number}", word, vector
    if (buffer[start:] + stream.read(_CHUNK_BYTES)).strip():
        raise ValueError(f"{name}, entry {count + 1}: more data than the header's {count} vectors")
