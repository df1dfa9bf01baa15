import gzip
import http.server
import io
import json
import tarfile
import threading
import zipfile

import pytest

from sentcomp.cli import main
from sentcomp.corpora import Example, read_pairs


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    from tensorflow_datasets.core.utils import gcs_utils

    monkeypatch.setattr(gcs_utils, "_is_gcs_disabled", True)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = httpd.files.get(self.path[1:])
            self.send_response(200 if body else 404)
            if body and httpd.fault != "cut, length unknown":
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if body:
                self.wfile.write(body[: len(body) // 2] if httpd.fault else body)

        def log_message(self, *args):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.files, httpd.fault, httpd.url = {}, None, f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield httpd
        httpd.shutdown()


def msr_release(extra_line=""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in ("train", "valid", "test"):
            row = f'7\tNews\t"The {name} café shut. ||| It shut.\t0\t1\t6\tFine ||| Shut.\t1\t0'
            archive.writestr(f"Release/RawData/{name}.tsv", f"\ufeff{row}\r\n{extra_line}")
    return buffer.getvalue()


def clarke_release(folders):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for folder in reversed(folders):
            for doc in range(10):
                content = (
                    f"<text>\n<original id=D.{doc}.0>Salt & oil ran out .</original>\n"
                    f'<compressed id="D.{doc}.0">{folder} .</compressed>\n</text>\n'
                ).encode()
                member = tarfile.TarInfo(f"{folder}/D.{doc}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def google_file(count):
    records = (
        {"graph": {"sentence": f"Bus {n} is late."}, "compression": {"text": f"Bus {n}."}}
        for n in range(count)
    )
    return gzip.compress("\n\n".join(json.dumps(record, indent=2) for record in records).encode())


def test_msr(server):
    server.files["Release.zip"] = msr_release()
    assert main(["prepare", "msr", "--mirror", server.url]) == 0
    assert read_pairs("data/msr/dev.jsonl") == [
        Example("dev-0", '"The valid café shut.', ("It shut.", "Shut."))
    ]


def test_clarke_is_split_by_document(server):
    annotators = ("annotator1", "annotator2", "annotator3")
    server.files["written-compressions.tar.gz"] = clarke_release(["written"])
    server.files["broadcastnews-compressions.tar.gz"] = clarke_release(annotators)
    assert main(["prepare", "clarke-written", "clarke-spoken", "--mirror", server.url]) == 0
    assert [e.doc for e in read_pairs("data/clarke-written/test.jsonl")] == ["D.2", "D.5", "D.8"]
    assert read_pairs("data/clarke-spoken/dev.jsonl") == [
        Example("D.4.0", "Salt & oil ran out .", tuple(f"{a} ." for a in annotators), "D.4")
    ]


def test_google(server):
    server.files = {f"sent-comp.train{n:02}.json.gz": google_file(2) for n in range(1, 11)}
    server.files["comp-data.eval.json.gz"] = google_file(2003)
    assert main(["prepare", "google", "--mirror", server.url]) == 0
    for split, first, count in [("test", 0, 1000), ("dev", 1000, 1000), ("train", 2000, 3)]:
        ids = [example.id for example in read_pairs(f"data/google/{split}.jsonl")]
        assert ids == [f"eval-{n}" for n in range(first, first + count)]
    assert len(read_pairs("data/google/train-large.jsonl")) == 20


@pytest.mark.parametrize("fault", ["cut", "cut, length unknown"])
def test_a_cut_off_download_leaves_nothing_and_can_be_retried(server, tmp_path, capsys, fault):
    server.files["Release.zip"], server.fault = msr_release(), fault
    assert main(["prepare", "msr", "--mirror", server.url]) == 2
    assert "--from" in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "data/msr").exists()
    server.fault = None
    assert main(["prepare", "msr", "--mirror", server.url]) == 0


def test_a_missing_download_names_its_address(server, capsys):
    assert main(["prepare", "msr", "--mirror", server.url]) == 2
    assert f"could not download {server.url}/Release.zip" in capsys.readouterr().err


@pytest.mark.parametrize("source", ["Release.zip", ".", "unpacked"])
def test_manual_download(tmp_path, source):
    (tmp_path / "Release.zip").write_bytes(msr_release())
    zipfile.ZipFile("Release.zip").extractall("unpacked")
    assert main(["prepare", "msr", "--from", source]) == 0
    assert read_pairs("data/msr/test.jsonl")[0].text == '"The test café shut.'


def test_a_bad_row_of_a_release_is_located(tmp_path, capsys):
    (tmp_path / "Release.zip").write_bytes(msr_release("no tabs here"))
    assert main(["prepare", "msr", "--from", "Release.zip"]) == 2
    assert "train.tsv, line 2" in capsys.readouterr().err


def test_own_pairs_keep_a_source_in_one_split_and_are_not_overwritten(tmp_path, capsys):
    rows = [f"Tram {n % 10} is late.,Tram late {n}." for n in range(30)]
    (tmp_path / "trams.csv").write_text("\n".join(["source,target", *rows]))
    assert main(["prepare", "trams.csv"]) == 0
    splits = [read_pairs(f"data/trams/{split}.jsonl") for split in ("train", "dev", "test")]
    assert [len(split) for split in splits] == [24, 3, 3]
    assert [len({example.text for example in split}) for split in splits] == [8, 1, 1]
    assert main(["prepare", "trams.csv"]) == 0
    assert main(["prepare", "trams.csv", "--split", "train"]) == 2
    assert "--force" in capsys.readouterr().err
    assert main(["prepare", "trams.csv", "--split", "train", "--force"]) == 0
    assert len(read_pairs("data/trams/train.jsonl")) == 30
