import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "experiments/check_accelerator.py"


def test_it_runs_without_spacy_or_tfds(tmp_path):
    for blocked in ("spacy", "tensorflow_datasets"):
        (tmp_path / f"{blocked}.py").write_text("raise ImportError")
    command = [sys.executable, SCRIPT, "--model", ROOT / "tests/fixtures/format-1/opnet-run"]
    command += ["--corpus=toy:dev", "--sentences=8", "--batch=8", "--max-tokens=14"]
    command += ["--seconds=0", "--precisions=float32"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    output = subprocess.check_output(command, env=environment, text=True, timeout=600)
    assert output.count(", ok\n") == 3
    assert re.findall(r"^(\w+).*/s$", output, re.M) == ["training", "decoding", "flipping"]


def test_a_disagreement_fails():
    agrees = runpy.run_path(str(SCRIPT))["agrees"]
    assert agrees({"loss": [1.0]}, {"loss": [1.001]})
    assert not agrees({"loss": [1.0]}, {"loss": [1.1]})
    assert not agrees({"loss": [float("nan")]}, {"loss": [1.0]})
    assert not agrees({"decoding": [["a"], ["b"]]}, {"decoding": [["a"], ["c"]]})
