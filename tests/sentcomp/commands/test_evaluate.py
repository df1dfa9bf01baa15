import json
from pathlib import Path

import pytest

from sentcomp.cli import main

TEXTS = [f"Early on day {n}, the night ferry left port" for n in range(12)]
SHORT = "the night ferry left port"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus.tsv").write_text("".join(f"{text}\t{SHORT}\n" for text in TEXTS))
    Path("copy.txt").write_text("\n".join(TEXTS))
    Path("best.jsonl").write_text(f"{json.dumps({'compression': SHORT})}\n" * 12)


def test_systems_are_tested_against_the_first_and_against_truncation(capsys):
    command = ["evaluate", "corpus.tsv", "copy.txt", "best.jsonl", "--metrics", "rate,word_f1"]
    assert main([*command, "--format", "json"]) == 0
    captured = capsys.readouterr()
    copy, best = json.loads(captured.out)["systems"]
    assert copy["p_values"] == {} and best["p_values"]["word_f1"] < 0.001
    assert best["truncation"]["scores"] == pytest.approx({"rate": 500 / 9, "word_f1": 20})
    assert "rates differ" in captured.err
    assert main(command) == 0
    assert "100.0**" in capsys.readouterr().out


def test_unequal_line_counts_are_an_error(capsys):
    Path("few.txt").write_text("one\ntwo\n")
    assert main(["evaluate", "corpus.tsv", "few.txt"]) == 2
    assert "few.txt has 2 outputs, but the corpus has 12" in capsys.readouterr().err
