import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sentcomp.cli import main

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def tiny():
    return str(HERE / "tiny.yaml")


@pytest.fixture(scope="session")
def finished(tiny, tmp_path_factory):
    """The tiny config's run, on one device. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("finished")
    assert main(["train", tiny, "--workdir", str(folder)]) == 0
    return folder


@pytest.fixture
def train(tiny, capsys):
    """Trains the tiny config in this process, and returns the exit status and the notices."""

    def run(folder, *overrides):
        capsys.readouterr()
        status = main(["train", tiny, "--workdir", str(folder), *overrides])
        return status, capsys.readouterr().err.splitlines()

    return run


@pytest.fixture
def launch():
    """Starts commands in a process without spaCy or TFDS."""
    processes = []

    def start(*arguments, **environment):
        command = [sys.executable, HERE / "bare_vm.py", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, env=os.environ | environment, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def losses():
    def read(folder):
        records = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
        return [record["loss"] for record in records if record["split"] == "train"]

    return read


@pytest.fixture
def wait_for_steps(losses):
    def wait(process, folder, count):
        deadline = time.monotonic() + 600
        while not (folder / "metrics.jsonl").exists() or len(losses(folder)) < count:
            assert process.poll() is None, process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


@pytest.fixture
def sentences(tmp_path):
    """Model-written lines within the first length bucket."""
    lines = [
        f"The {adjective} {agent} finally opened the new garden last week."
        for adjective, agent in [("old", "farm"), ("busy", "club"), ("small", "school")]
    ]
    path = tmp_path / "sentences.txt"
    path.write_text("".join(f"{line}\n" for line in lines))
    return path
