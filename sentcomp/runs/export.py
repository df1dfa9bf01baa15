"""Copies what decoding needs out of a run folder."""

import contextlib
import dataclasses
import functools
import logging
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import Any

from etils import epath

from sentcomp import settings
from sentcomp.errors import InputError
from sentcomp.runs.manifest import MANIFEST, Manifest, as_folder, find_model, is_remote

logger = logging.getLogger(__name__)


def export(
    run: str | os.PathLike[str],
    model: str | os.PathLike[str],
    checkpoint: str | int | None = None,
    precision: str = "float16",
) -> None:
    source, target = find_model(run), as_folder(model)
    manifest = Manifest.read(source)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} already exists and is not an empty folder; choose a new one")
    save = _load(source, manifest, checkpoint, precision)
    with _whole_or_not_at_all(target) as folder:
        save(folder)
        config = _without_locations(manifest.config)
        if manifest.method == "neural":  # decoding needs the encoder, even if that is a folder
            config["model"] = manifest.config["model"]
        dataclasses.replace(manifest, kind="model", config=config).write(folder)
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
    logger.info("exported %s kB to %s", f"{size / 1000:,.0f}", target)


def _load(
    source: epath.Path, manifest: Manifest, checkpoint: str | int | None, precision: str
) -> Callable[[epath.Path], None]:
    """Reads the model, and returns the function that writes it to a folder."""
    if manifest.method == "opnet":
        from sentcomp.runs.opnet import StoredOpnet

        stored = StoredOpnet.load(source, manifest, checkpoint)
        return functools.partial(stored.save, dtype=precision)
    if manifest.method == "neural":
        from sentcomp.neural.config import TaggerConfig
        from sentcomp.runs.neural import StoredNeural

        config = settings.build(TaggerConfig, manifest.config["model"])
        return functools.partial(
            StoredNeural.load(source, manifest, config, checkpoint).save, dtype=precision
        )
    if manifest.method != "rcgf":
        raise InputError(f"cannot export a model of {manifest.method}")
    if checkpoint is not None:
        raise InputError(f"{source} is a model of rcgf, which has no checkpoints to choose from")
    from sentcomp.runs.rcgf import StoredRcgf

    return StoredRcgf.load(source, manifest).save


def _without_locations(value: Any) -> Any:
    """A model is passed on, so it names the files it was trained on but not where they were."""
    if isinstance(value, dict):
        return {key: _without_locations(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_locations(item) for item in value]
    if isinstance(value, str) and (PurePath(value).is_absolute() or is_remote(value)):
        return PurePath(value).name
    return value


@contextlib.contextmanager
def _whole_or_not_at_all(target: epath.Path) -> Iterator[epath.Path]:
    """Yields a local folder, which becomes `target` if the block succeeds."""
    renames = not is_remote(target) and not target.exists()
    if renames:
        target.parent.mkdir(parents=True, exist_ok=True)
    beside = os.fspath(target.parent) if renames else None
    with tempfile.TemporaryDirectory(prefix=".export-", dir=beside) as scratch:
        staged = epath.Path(scratch) / "model"
        staged.mkdir()
        yield staged
        if renames:
            staged.rename(target)
        else:
            _copy_manifest_last(staged, target)


def _copy_manifest_last(staged: epath.Path, target: epath.Path) -> None:
    """A bucket cannot rename a folder, but without its manifest a folder is not a model."""
    names = sorted((path.name for path in staged.iterdir()), key=lambda name: name == MANIFEST)
    try:
        for name in names:
            (target / name).write_bytes((staged / name).read_bytes())
    except BaseException:
        for name in reversed(names):
            with contextlib.suppress(OSError):
                (target / name).unlink()
        raise
