import csv
import gzip
import io
import json
import os
import subprocess
import sys

import pytest

from sentcomp.cli import main

TEXT = "The small café, which opened after a long delay, will sell fresh bread from early spring."
COMMAND = [sys.executable, "-m", "sentcomp", "compress"]


@pytest.fixture
def run(tmp_path, capsys):
    def compress(content, *options, status=0):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        assert main(["compress", str(path), *options]) == status
        return capsys.readouterr()

    return compress


def test_blank_lines_indents_and_bullets_survive(run):
    lines = run(f"  - {TEXT}\r\n \t\r\n\t2. {TEXT}\r\n", "--ratio", "0.7").out.split("\n")
    assert [lines[0][:4], lines[1], lines[2][:4], lines[3:]] == ["  - ", " \t", "\t2. ", [""]]
    assert len(lines[0]) < len(TEXT)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_saved_file_gives_the_clean_files_result(run, encoding):
    assert run(gzip.compress(TEXT.encode(encoding))).out == run(TEXT + "\n").out


def test_a_table_carries_its_other_columns(run):
    content = f'Export\n\nid;body;note\n1;"{TEXT}";x\n;;\n2;;y\n'
    rows = list(csv.reader(io.StringIO(run(content, "--column", "body").out), delimiter=";"))
    assert rows == [["id", "body", "note"], ["1", run(TEXT).out.strip(), "x"], ["2", "", "y"]]


def test_a_jsonl_record(run):
    content = json.dumps({"text": TEXT, "id": 7, "score": "mine"})
    record = json.loads(run(content, "--column", "text", "--format", "jsonl", "--n-best", "2").out)
    assert record["ratio"] == len(record["compression"].split()) / len(TEXT.split())
    assert (record["id"], record["input_score"], record["warnings"]) == (7, "mine", [])
    assert record["alternatives"][0] == {k: record[k] for k in ("compression", "score")}
    assert "subject" in next(w["held_by"] for w in record["words"] if w["text"] == "café")


def test_edits_are_shown_and_html_is_escaped(run):
    assert "café[-, which" in run(TEXT, "--show-edits", "--ratio", "0.5").out
    page = run(f"<script>alert(1)</script> & {TEXT}", "--format", "html", "--n-best", "2").out
    assert "<script" not in page
    assert "<del>" in page
    assert page.endswith("</html>\n")


def test_a_missed_limit_is_reported_with_its_line(run):
    assert (
        "line 2: the limit of 1 words"
        in run(f"Go.\n{TEXT}", "--max-words", "1", "--keep", "bread").err
    )


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (TEXT, ["--ratio", "7"], "at most 1"),
        (TEXT, ["--ratio", "half"], "--ratio"),
        (TEXT, ["--set", "restart=3"], "did you mean restarts"),
        (TEXT, ["--set", "constraints=strict"], "no preset"),
        (TEXT, ["--model", "nowhere"], "does not exist"),
        (TEXT, ["--model", "opnet", "--method", "ilp"], "cannot use"),
        (TEXT, ["missing.txt"], "missing.txt"),
        ("a,b\n1,2\n", ["--column", "c"], "'a', 'b'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), [], "binary"),
        ("Fine.\n" + "word " * 2500, [], "line 2"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_output(run, tmp_path, content, options, cause):
    error = run(content, *options, "-o", str(tmp_path / "out"), status=2).err
    assert cause in error
    assert error.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["input"]


def test_the_output_may_not_replace_the_input(run, tmp_path):
    run(TEXT, "-o", str(tmp_path / "input"), status=2)
    assert (tmp_path / "input").read_text(encoding="utf-8") == TEXT


def test_a_pipe_is_answered_line_by_line_and_closes_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(COMMAND, **pipes, bufsize=0) as process:
        process.stdin.write(f"{TEXT}\n".encode())
        assert "café" in process.stdout.readline().decode()
        process.stdout.close()
        process.stdin.write(f"{TEXT}\n".encode())
        assert process.wait(timeout=120) == 0
        assert process.stderr.read() == b""


def test_batches_shard_over_devices(run):
    text = "".join(
        f"{TEXT.replace('small', size)}\n" for size in ("small", "very small", "big") * 30
    )
    four = os.environ | {"XLA_FLAGS": "--xla_force_host_platform_device_count=4"}
    assert subprocess.check_output(COMMAND, input=text.encode(), env=four).decode() == run(text).out
