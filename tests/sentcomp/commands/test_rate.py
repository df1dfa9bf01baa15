import csv
import json
from pathlib import Path

import pytest

from sentcomp.cli import main
from sentcomp.ratings.summary import krippendorff_alpha

SHEETS = ["ratings/sheet-1.csv", "ratings/sheet-2.csv"]
EXPORT = ["rate", "export", "corpus.csv", "alpha.txt", "beta.txt", "--raters", "2"]


@pytest.fixture(autouse=True)
def exported(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("corpus.csv").write_text("text,target\n" + "".join(f"={n} is so,ok\n" for n in range(8)))
    Path("alpha.txt").write_text("good one\n" * 8)
    Path("beta.txt").write_text("poor one\n" * 8)
    assert main(EXPORT) == 0
    capsys.readouterr()


def rows_of(sheet):
    return list(csv.reader(Path(sheet).read_text(encoding="utf-8-sig").splitlines()))


def fill(sheet, good="5", poor="2,5"):
    header, *rows = rows_of(sheet)
    filled = [[*row[:3], *[good if "good" in row[2] else poor] * 2] for row in rows]
    Path(sheet).write_text("\n".join(map(";".join, [header, *filled])), encoding="utf-16")


def test_sheets_are_blind_shuffled_and_safe_in_a_spreadsheet():
    first, second = map(rows_of, SHEETS)
    assert first != second and sorted(first) == sorted(second)
    assert "alpha" not in str(first) and "beta" not in str(first)
    assert {row[2] for row in first[1::2]} == {"good one", "poor one"}
    assert all(row[1].startswith("'=") for row in first[1:])


def test_summary(capsys):
    for sheet in SHEETS:
        fill(sheet)
    assert main(["rate", "summarise", "ratings/key.json", *SHEETS, "--format", "json"]) == 0
    result = json.loads(capsys.readouterr().out)["importance"]
    assert result["alpha"] == 1
    assert result["systems"]["beta.txt"] == {"sentences": 8, "mean": 2.5, "p_value": 2 / 2**8}
    assert main(["rate", "summarise", "ratings/key.json", *SHEETS]) == 0
    assert "5.00" in capsys.readouterr().out


def test_refusals(capsys):
    summarise = ["rate", "summarise", "ratings/key.json", SHEETS[0]]
    assert main(EXPORT) == 2
    assert "exists" in capsys.readouterr().err
    fill(SHEETS[0], "7", "7")
    assert main(summarise) == 2
    assert "line 2: '7' is not a rating from 1 to 5" in capsys.readouterr().err
    Path("ratings/key.json").write_text('{"format_version": 2}')
    assert main(summarise) == 2
    assert "key format 2" in capsys.readouterr().err


def test_alpha_on_krippendorffs_worked_example():
    units = [
        "111",
        "2232",
        "3333",
        "3333",
        "2222",
        "1234",
        "4444",
        "1121",
        "2222",
        "555",
        "11",
        "3",
    ]
    ratings = [[float(digit) for digit in unit] for unit in units]
    assert krippendorff_alpha(ratings) == pytest.approx(0.849, abs=5e-4)
    assert krippendorff_alpha([[1.0], [2.0]]) is None
