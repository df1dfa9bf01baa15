"""Finds a spaCy pipeline: installed, cached, from spaCy's download, or from conda-forge."""

import functools
import importlib.util
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from sentcomp.cache import cache_dir
from sentcomp.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language

DEFAULT_PIPELINE = "en_core_web_sm"
_CONDA_CLIENTS = ("micromamba", "mamba", "conda")
_DOWNLOAD_TIMEOUT_SECONDS = 1800

logger = logging.getLogger(__name__)


@functools.cache
def load_pipeline(name: str = DEFAULT_PIPELINE) -> "Language":
    """Loads a pipeline by name or folder, without its entity recogniser, which nothing uses."""
    try:
        import spacy
    except ImportError as error:
        raise InputError(f"{name} needs spaCy: run `pip install spacy`") from error
    pipeline = spacy.load(_locate(name), exclude=["ner", "senter"])
    _multiply_with_numpy(pipeline)
    return pipeline


def _multiply_with_numpy(pipeline: "Language") -> None:
    """spaCy's own BLAS falls back to slow kernels on recent CPUs, which doubles parsing time."""
    from thinc.api import Model, NumpyOps

    faster = NumpyOps(use_blis=False)
    for _, component in pipeline.pipeline:
        if isinstance(model := getattr(component, "model", None), Model):
            for layer in model.walk():
                layer.ops = faster if type(layer.ops) is NumpyOps else layer.ops


def _locate(name: str) -> str | Path:
    if (Path(name) / "config.cfg").is_file():
        return Path(name)
    if not re.fullmatch(r"\w+", name):
        raise InputError(f"{name} is neither a spaCy pipeline's name nor its folder")
    if importlib.util.find_spec(name):
        return name
    series = ".".join(version("spacy").split(".")[:2])
    cached = cache_dir() / "pipelines" / f"{name}-{series}"
    if not cached.is_dir():
        _download(name, series, cached)
    return cached


def _download_commands(name: str, series: str, target: Path) -> Iterator[list[str]]:
    yield [sys.executable, "-m", "spacy", "download", name, "--no-deps", "--target", str(target)]
    for client in filter(shutil.which, _CONDA_CLIENTS):
        channel = ["--override-channels", "--channel", "conda-forge"]
        package = f"spacy-model-{name}={series}"
        yield [client, "create", "--yes", "--no-deps", "--prefix", str(target), *channel, package]


def _download(name: str, series: str, destination: Path) -> None:
    logger.info("downloading the spaCy pipeline %s (needed once)", name)
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        target = Path(scratch) / "download"
        for command in _download_commands(name, series, target):
            if _succeeds(command):
                for config in target.glob(f"**/{name}-*/config.cfg"):
                    if not destination.exists():  # another process may have been quicker
                        config.parent.rename(destination)
                    return
            shutil.rmtree(target, ignore_errors=True)
    raise InputError(
        f"could not get the spaCy pipeline {name}: run `python -m spacy download {name}`"
    )


def _succeeds(command: list[str]) -> bool:
    try:
        subprocess.run(
            command,
            stdin=subprocess.DEVNULL,  # standard input may hold the user's text
            capture_output=True,
            check=True,
            timeout=_DOWNLOAD_TIMEOUT_SECONDS,
            env=os.environ | {"CONDA_REGISTER_ENVS": "false"},
        )
    except (subprocess.SubprocessError, OSError):
        return False
    return True
