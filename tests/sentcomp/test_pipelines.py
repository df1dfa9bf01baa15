import subprocess
from pathlib import Path

import pytest

from sentcomp import InputError, pipelines

NAME = "en_test_pipeline"


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """Stands in for the downloaders: records each one run, and lets `working` succeed."""
    calls, working = [], set()

    def run(command, **_):
        tool = "spacy" if "download" in command else command[0]
        calls.append(tool)
        if tool not in working:
            raise subprocess.CalledProcessError(1, command)
        target = command[command.index("--target" if tool == "spacy" else "--prefix") + 1]
        folder = Path(target, NAME, f"{NAME}-1.0")
        folder.mkdir(parents=True)
        (folder / "config.cfg").write_text(tool)

    monkeypatch.setenv("SENTCOMP_CACHE", str(tmp_path))
    monkeypatch.setattr(pipelines.subprocess, "run", run)
    monkeypatch.setattr(pipelines.shutil, "which", lambda name: name == "mamba")
    return calls, working


@pytest.mark.parametrize(("tool", "tried"), [("spacy", ["spacy"]), ("mamba", ["spacy", "mamba"])])
def test_a_pipeline_is_downloaded_once_by_the_first_way_that_works(downloads, tool, tried):
    calls, working = downloads
    working.add(tool)
    assert (pipelines._locate(NAME) / "config.cfg").read_text() == tool
    pipelines._locate(NAME)
    assert calls == tried


def test_with_no_way_to_download_the_error_says_what_to_run(downloads):
    with pytest.raises(InputError, match=f"python -m spacy download {NAME}"):
        pipelines._locate(NAME)


def test_an_installed_package_needs_no_download(downloads):
    assert pipelines._locate("json") == "json"
    assert downloads[0] == []
