"""Imports point down only, and the two methods need nothing but the JAX stack."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
HEAVY = {"spacy", "tensorflow_datasets", "grain", "highspy", "swiglpk", "sacrebleu", "matplotlib"}


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("rcgf", {"opnet_jax", "sentcomp", "experiments", "spacy", "tensorflow_datasets"}),
        ("opnet_jax", {"rcgf", "sentcomp", "experiments", "spacy", "tensorflow_datasets"}),
        ("sentcomp", {"experiments"}),
    ],
)
def test_imports_point_down(package, forbidden):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", None) or alias.name for alias in node.names]
                assert not forbidden & {name.split(".")[0] for name in names}, path


def test_importing_loads_no_heavy_library():
    code = "import sys, rcgf, opnet_jax, sentcomp.commands.compress; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not HEAVY & set(loaded)
