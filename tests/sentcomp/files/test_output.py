import os

import pytest

from sentcomp.errors import InputError
from sentcomp.files import open_output


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), open_output(tmp_path / "out") as stream:
        stream.write("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_new_file_is_utf8_with_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    with open_output(tmp_path / "out") as stream:
        stream.write("é\n")
    assert (tmp_path / "out").read_bytes() == b"\xc3\xa9\n"
    assert (tmp_path / "out").stat().st_mode == (tmp_path / "usual").stat().st_mode


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_refused_under_any_name(tmp_path, link):
    (tmp_path / "in").touch()
    link(tmp_path / "in", tmp_path / "out")
    refusal = pytest.raises(InputError, match="also an input")
    with refusal, open_output(tmp_path / "out", [tmp_path / "in"]):
        pass


def test_a_fifo_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with os.fdopen(os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with open_output(tmp_path / "fifo") as stream:
            stream.write("hello")
        assert reader.read() == b"hello"
