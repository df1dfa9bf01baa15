import pytest

from sentcomp.errors import InputError
from sentcomp.files import open_table

CLEAN = 'id,text\n1,"A, B"\n'


def upper_cased(tmp_path, content):
    (tmp_path / "in").write_text(content, encoding="utf-8")
    with open_table(tmp_path / "in", "text") as table:
        return table.header_text() + "".join(table.row_text(row, row.text.upper()) for row in table)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('id,text\n1,"a, b"', CLEAN),
        ('Export of May,\n\n"id","text",\n,,\n"1","a, b",\n\n', CLEAN),
        ('id, text\n1, "a, b"\n', CLEAN),
        ("sep=;\nid;Text\n1,5;a, b\n", "id;Text\n1,5;A, B\n"),
        ('text,n,n\n"a\n\n""b""",x,y\n', 'text,n,n\n"A\n\n""B""",x,y\n'),
        ('id\ttext\n1\t"a b\n2\tc"\n3\t"d" e\n', 'id\ttext\n1\t"A B\n2\tC"\n3\t"D" E\n'),
        ('id\ttext\n"x"\t"a"\n2\t"b\nc"\n', 'id\ttext\n"x"\t"A"\n2\t"B\nC"\n'),
        ('{"n":[1],"text":"é"}\n\n{"text":null}', '{"n": [1], "text": "É"}\n{"text": null}\n'),
        ('```csv\nid,text\n1,"a, b"\n```', CLEAN),
        ('// exported\n{"text": "a"}', '{"text": "A"}\n'),
        ("#,text\n1,a", "#,text\n1,A\n"),
        ("", ""),
    ],
)
def test_the_column_is_replaced_and_the_rest_carried_through(tmp_path, content, expected):
    assert upper_cased(tmp_path, content) == expected


def test_a_long_cell(tmp_path):
    assert upper_cased(tmp_path, f'text,n\na,"{"x" * 200_000}"') == f"text,n\nA,{'x' * 200_000}\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\nid;body\n1;a", "no column 'text'; the columns are 'id', 'body'"),
        ('id,text\n1,"a\nb"\n2,c, d', "line 4: 3 cells"),
        ('id,text\n1,"a\n2,b', "line 2: a quoted cell is not closed"),
        ("text,text\na,b", "line 1: 2 columns are named"),
        ('{"text": "a"}\n{"text": ', "line 2: not valid JSON"),
        ('{"text": 3}', "line 1: 'text' is not a string"),
    ],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        upper_cased(tmp_path, content)
