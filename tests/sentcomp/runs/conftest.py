import shutil
from pathlib import Path

import pytest


@pytest.fixture
def old_run(tmp_path):
    """A copy of a run folder in format 1. Never regenerate it: later releases must open it."""
    return shutil.copytree(
        Path(__file__).parents[2] / "fixtures/format-1/opnet-run", tmp_path / "run"
    )
