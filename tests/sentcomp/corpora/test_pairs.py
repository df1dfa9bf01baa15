import logging

import pytest

from sentcomp.corpora import Example, read_pairs
from sentcomp.errors import InputError


@pytest.fixture
def write(tmp_path):
    def write(content, name="pairs"):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        '{"text": "Yes, it left.", "references": ["It left."]}',
        '{"source": "Yes, it left.", "target": "It left."}',
        "Pairs\n\nCompression;Sentence\nIt left.;Yes, it left.\n;\n",
        "text,references\n\"Yes, it left.\",['It left.']",
        'text,Reference 1,Reference 2\n"Yes, it left.",It left.,',
        "Yes, it left.\tIt left.",
        '"Yes, it left.",It left.',
    ],
)
def test_layouts(write, content):
    assert read_pairs(write(content)) == [Example("1", "Yes, it left.", ("It left.",))]


def test_columns_by_number(write):
    pairs = read_pairs(write("7\ta b\ta\tb"), text_column="2", reference_column="3,4")
    assert pairs == [Example("1", "a b", ("a", "b"))]


def test_empty_sides_are_skipped_and_counted(write, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("sentcomp"), "handlers", [caplog.handler])
    paths = write("a b\n\nc d\n"), write("a\nb\n\n\n", "references")
    assert read_pairs(*paths) == [Example("1", "a b", ("a",))]
    assert "skipped 2 pairs with an empty side, the first on line 2" in caplog.text
    assert len(read_pairs(*paths, skip_empty=False)) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text\ttarget\na b\ta\nc d", "pairs, line 3: the row has no 'target'"),
        ('{"text": "a", "references": [1]}', "pairs, line 1: 'references' is not a text"),
        ("before,after\na b,a", "the columns are 'before', 'after'"),
        ("7\ta b\ta", "3 columns and no header"),
        ("", "has no pair"),
    ],
)
def test_refusals(write, content, message):
    with pytest.raises(InputError, match=message):
        read_pairs(write(content))


def test_parallel_files_must_be_equally_long(write):
    with pytest.raises(InputError, match=r"has 2 lines, but .* has 1"):
        read_pairs(write("a\nb"), write("a", "references"))


def test_a_newer_corpus_format_is_refused(write):
    write('{"format_version": 2}', "sentcomp-corpus.json")
    with pytest.raises(InputError, match="corpus format 2"):
        read_pairs(write("a b\ta"))
