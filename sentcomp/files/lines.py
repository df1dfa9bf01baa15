"""Bytes to lines: compression, encodings and line ends, all told from the content."""

import codecs
import contextlib
import gzip
import io
import logging
import os
import re
import sys
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from sentcomp.errors import InputError

logger = logging.getLogger(__name__)

StrPath = str | os.PathLike[str]

MAX_LINE_CHARS = 100_000

_SNIFF_BYTES = 4096
_GZIP_MAGIC = b"\x1f\x8b"
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's mark, which it begins with
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"%PDF-": "a PDF",
    b"PAR1\x15": "a Parquet file",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
}
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def display_name(path: StrPath) -> str:
    """What to call a file in a message."""
    return "standard input" if path == "-" else os.fspath(path)


def read_lines(path: StrPath) -> Iterator[str]:
    """Streams the lines of a text file, without their ends. "-" is standard input.

    Reads UTF-8, UTF-16 and Windows-1252, gzipped or not. Only LF, CRLF and CR end a line.

    Raises:
        InputError: for binary or damaged input, or a line over `MAX_LINE_CHARS`.
    """
    return read_limited_lines(path, MAX_LINE_CHARS)


def read_limited_lines(path: StrPath, max_chars: int) -> Generator[str, None, None]:
    """`read_lines` with another limit, for records that hold more than one text."""
    name = display_name(path)
    number = 1
    try:
        with _open_bytes(path) as source:
            stream = _decode(source, name)
            repair = _EncodingRepair(name)
            while line := stream.readline(max_chars + 2):  # room for a mark and a line end
                line = line.removesuffix("\n")
                if "\0" in line:
                    raise InputError(f"{name}, line {number}: binary data, not text")
                if not line.isascii():
                    # Joined files have a byte-order mark at each seam.
                    line = repair(line, number).removeprefix("\ufeff")
                if len(line) > max_chars:
                    raise InputError(
                        f"{name}, line {number}: over the limit of {max_chars:,} characters a line"
                    )
                yield line
                number += 1
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name}, line {number} or later: cut off, or not valid {error.encoding.upper()}"
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{name}, line {number}: the gzip data is cut off or damaged") from None


def _open_bytes(path: StrPath) -> contextlib.AbstractContextManager[Any]:
    if path != "-":
        return Path(path).open("rb")
    if (stdin := sys.stdin) is None:
        raise InputError("standard input is closed")
    if sys.stdin is sys.__stdin__:
        # A reader of our own: Python aborts at exit if a thread is still waiting on its one.
        return open(stdin.fileno(), "rb", closefd=False)
    return contextlib.nullcontext(stdin.buffer)


class _Peeked(io.RawIOBase):
    """A stream whose `head` can be examined before it is read. Never waits to fill a buffer."""

    def __init__(self, source: io.BufferedIOBase) -> None:
        self._source = source
        self.head = b""
        while len(self.head) < len(codecs.BOM_UTF32) and not self.head.endswith(b"\n"):
            if not (chunk := source.read1(_SNIFF_BYTES)):
                break
            self.head += chunk
        self._unread = self.head
        self._ended = not self.head  # a terminal reports its end only once

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._unread or self._ended:
            chunk, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
        else:
            chunk = self._source.read1(len(buffer))
            self._ended = not chunk
        buffer[: len(chunk)] = chunk
        return len(chunk)


def _decode(source: io.BufferedIOBase, name: str) -> io.TextIOWrapper:
    stream = _Peeked(source)
    if stream.head.startswith(_GZIP_MAGIC):
        stream = _Peeked(gzip.GzipFile(fileobj=stream, mode="rb"))
    encoding = _detect_encoding(stream.head, name)
    errors = "surrogateescape" if encoding == "utf-8" else "strict"
    return io.TextIOWrapper(io.BufferedReader(stream), encoding, errors)


def _detect_encoding(head: bytes, name: str) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    for magic, kind in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise InputError(f"{name}, line 1: binary data ({kind}); save it as text or CSV")
    if b"\0" not in head:
        return "utf-8"
    # In UTF-16, every other byte of Latin text is zero.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 8, 8 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    number = len(head[: head.index(0) + 1].splitlines())
    raise InputError(f"{name}, line {number}: binary data, not text")


class _EncodingRepair:
    """Rereads a line that is not UTF-8 as Windows-1252.

    A stream cannot be scanned in advance, and its first accent may come after a million lines.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._seen_utf8 = False
        self._seen_windows = False

    def __call__(self, line: str, number: int) -> str:
        try:
            line.encode()
        except UnicodeEncodeError:
            return self._as_windows(line.encode(errors="surrogateescape"), number)
        self._seen_utf8 = True
        return line

    def _as_windows(self, raw: bytes, number: int) -> str:
        where = f"{self._name}, line {number}"
        if _CONTROL_BYTE.search(raw):
            raise InputError(f"{where}: binary data, not text")
        if self._seen_utf8 and not self._seen_windows:
            raise InputError(f"{where}: not valid UTF-8, unlike the lines before it")
        try:
            line = raw.decode("cp1252")
        except UnicodeDecodeError:
            raise InputError(f"{where}: unknown encoding; save the file as UTF-8") from None
        if not self._seen_windows:
            logger.info("%s: not UTF-8, so read as Windows-1252", where)
            self._seen_windows = True
        return line
