import gzip

import numpy as np
import pytest

from opnet_jax.vectors import read_vectors

# The first float's bytes include a newline and a space.
AWKWARD = float(np.frombuffer(b"\n 1?", "<f4")[0])
VECTORS = {"the": [AWKWARD, -1.0, 0.5], "café": [0.0, 2.0, 3.0], "7": [1.0, 1.0, 1.0]}
TEXT = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in VECTORS.items()).encode()
ENTRIES = [f"{word} ".encode() + np.array(row, "<f4").tobytes() for word, row in VECTORS.items()]
FORMATS = {
    "glove": TEXT,
    "word2vec text": b"3 3\n" + TEXT,
    "fasttext": b"3 3\n" + TEXT.replace(b"\n", b" \r\n"),
    "binary": b"3 3\n" + b"".join(ENTRIES),
    "binary with newlines": b"3 3\n" + b"\n".join(ENTRIES) + b"\n",
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", FORMATS)
def test_formats(tmp_path, name, pack):
    (tmp_path / "v").write_bytes(pack(FORMATS[name]))
    assert {word: row.tolist() for word, row in read_vectors(tmp_path / "v").items()} == VECTORS
    assert list(read_vectors(tmp_path / "v", ["café", "absent"])) == ["café"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + b"short 1.0\n", "line 4: expected a word and 3 numbers"),
        (TEXT + b"long 1 2 3 4\n", "line 4: expected a word and 3 numbers"),
        (TEXT + b"odd 1 nan 3\n", "line 4: the vector of 'odd' is not finite"),
        (b"4 3\n" + TEXT, "line 4: 3 vectors, but the header says 4"),
        (FORMATS["binary"][:-2], "entry 3 of 3: cut off"),
        (b"just some prose", "line 1: not a word2vec"),
    ],
)
def test_refusals_name_the_place(tmp_path, content, message):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(ValueError, match=f"v, {message}"):
        read_vectors(tmp_path / "v")
