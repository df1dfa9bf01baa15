import gzip
import io
import os

import pytest

from sentcomp.errors import InputError
from sentcomp.files import MAX_LINE_CHARS, read_lines

LINES = ["plain", "", "“Café” – it’s\x0cshut"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_every_form_gives_the_same_lines(tmp_path, monkeypatch, encoding, end, pack):
    (tmp_path / "in").write_bytes(pack(end.join(LINES).encode(encoding)))
    assert list(read_lines(tmp_path / "in")) == LINES
    piped = pack((end.join(LINES) + end).encode(encoding))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
    assert list(read_lines("-")) == LINES


def test_a_line_is_yielded_while_the_pipe_is_still_open(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr("sys.stdin", stdin)
        lines = read_lines("-")
        for line in ("a", "b\u2028c"):
            pipe.write(f"{line}\n".encode())
            assert next(lines) == line


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"fine\n\x00\x01\x00\x00\x02", "line 2: binary"),
        (b"PK\x03\x04", "line 1: binary data .a zip"),
        (b"fine\n" + b"x" * (MAX_LINE_CHARS + 1), "line 2: over the limit"),
        (b"caf\xc3\xa9\ncaf\xe9", "line 2: not valid UTF-8"),
        (gzip.compress(b"one line")[:-6], "line 1: the gzip data is cut off"),
    ],
    ids=["binary", "zip", "long", "mixed", "gzip"],
)
def test_refusals_name_the_file_and_line(tmp_path, content, message):
    (tmp_path / "in").write_bytes(content)
    with pytest.raises(InputError, match=f"in, {message}"):
        list(read_lines(tmp_path / "in"))
