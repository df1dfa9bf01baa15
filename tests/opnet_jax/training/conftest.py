import importlib.util
import logging
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def linear():
    spec = importlib.util.spec_from_file_location("linear", Path(__file__).with_name("linear.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def uninterrupted(linear, tmp_path_factory):
    """A finished run of 10 steps. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("uninterrupted")
    linear.run(folder, steps=10)
    return folder


@pytest.fixture
def notices(caplog, monkeypatch):
    logger = logging.getLogger("opnet_jax")
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    monkeypatch.setattr(logger, "propagate", False)
    caplog.set_level(logging.INFO, logger.name)
    return caplog
