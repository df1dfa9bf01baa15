"""Orbax checkpoints under `checkpoints/STEP`, each with a checksum and the run's progress."""

import contextlib
import dataclasses
import functools
import logging
import math
import sys
import time
import warnings
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
from etils import epath
from jax.experimental import multihost_utils
from jaxtyping import PyTree
from orbax.checkpoint import v1 as ocp

from opnet_jax.training.config import TrainingError, non_finite

logger = logging.getLogger(__name__)


@dataclasses.dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    best_step: int | None = None
    best_loss: float | None = None
    evaluations_since_best: int = 0

    def record_evaluation(self, loss: float) -> None:
        if loss < (math.inf if self.best_loss is None else self.best_loss):
            self.best_step, self.best_loss, self.evaluations_since_best = self.step, loss, 0
        else:
            self.evaluations_since_best += 1


def _begun_steps(workdir: epath.Path) -> list[int]:
    folder = workdir / "checkpoints"
    names = [path.name for path in folder.iterdir()] if folder.exists() else []
    return sorted(int(name) for name in names if name.isdecimal())


def saved_steps(workdir: epath.Path) -> list[int]:
    steps = _begun_steps(workdir)
    if "://" in str(workdir):  # a bucket cannot rename, so Orbax marks a finished save instead
        return [step for step in steps if (_path(workdir, step) / "commit_success.txt").exists()]
    return steps


def _path(workdir: epath.Path, step: int) -> epath.Path:
    return workdir / "checkpoints" / str(step)


@contextlib.contextmanager
def _quiet_orbax() -> Iterator[None]:
    """Orbax logs a failure's tracebacks before raising it, and the caller reports the cause."""
    loggers = [logging.getLogger(name) for name in ("absl", "asyncio")]
    levels = [noisy.level for noisy in loggers]
    for noisy in loggers:
        noisy.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for noisy, level in zip(loggers, levels, strict=True):
            noisy.setLevel(level)


@functools.cache
def _ignore_abandoned_work() -> None:
    """After a failure Orbax leaves reads and writes behind, which Python would point out later."""
    warnings.filterwarnings("ignore", "coroutine '.*_background_load' was never awaited")
    report = sys.unraisablehook
    sys.unraisablehook = lambda event: (
        None if str(event.exc_value) == "Event loop is closed" else report(event)
    )


def _checksum(tree: PyTree) -> int:
    checksum = 0
    for leaf in jax.tree.leaves(tree):
        checksum = zlib.crc32(np.asarray(leaf).tobytes(), checksum)
    return checksum


@_quiet_orbax()
def _load(
    workdir: epath.Path, step: int, like: dict[str, PyTree]
) -> tuple[dict[str, PyTree], Progress]:
    """Loads the named parts with the shardings of `like`, whatever devices saved them."""
    abstract = jax.tree.map(
        lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=x.sharding), like
    )
    try:
        parts = ocp.load_checkpointables(_path(workdir, step), {**abstract, "progress": None})
        record = parts.pop("progress")
        if any(_checksum(tree) != record["checksums"][name] for name, tree in parts.items()):
            raise ValueError("its checksum does not match")
        return parts, Progress(**record["progress"])
    except Exception as error:  # Orbax and TensorStore raise many kinds for a damaged file
        _ignore_abandoned_work()
        cause = (str(error).splitlines() or [type(error).__name__])[0][:120]
        raise TrainingError(f"checkpoint {step} is damaged ({cause})") from error


def load_latest(workdir: epath.Path, like: dict[str, PyTree]) -> tuple[dict[str, PyTree], Progress]:
    """The newest checkpoint that is whole."""
    steps = saved_steps(workdir)
    for step in reversed(steps):
        try:
            return _load(workdir, step, like)
        except TrainingError as error:
            if step == steps[0]:
                raise TrainingError(f"{workdir} has no readable checkpoint: {error}") from error
            logger.warning("%s; falling back to the one before", error)
    raise TrainingError(f"{workdir} has no checkpoint yet")


def load_parameters(workdir: epath.Path, which: str | int, like: PyTree) -> PyTree:
    """The parameters to decode with, at "best", "latest" or a step."""
    wanted = {"parameters": like}
    if isinstance(which, str):
        parts, progress = load_latest(workdir, wanted)
        best = progress.best_step
        if which == "latest" or best is None or best == progress.step:
            return parts["parameters"]
        try:
            return _load(workdir, best, wanted)[0]["parameters"]
        except TrainingError as error:
            logger.warning("%s; using step %d instead of the best", error, progress.step)
            return parts["parameters"]
    if which not in (steps := saved_steps(workdir)):
        raise TrainingError(f"{workdir} has no checkpoint {which}; it has {steps}")
    return _load(workdir, which, wanted)[0]["parameters"]


def set_aside_after(workdir: epath.Path, step: int) -> None:
    """Renames the damaged checkpoints after `step`, which the run is about to write again."""
    damaged = [later for later in saved_steps(workdir) if later > step]
    multihost_utils.sync_global_devices("listed damaged checkpoints")
    if jax.process_index() == 0:
        for later in damaged:
            _path(workdir, later).rename(workdir / f"damaged-{later}-{int(time.time())}")
    multihost_utils.sync_global_devices("moved damaged checkpoints")


@dataclasses.dataclass
class _LatestAndBest:
    count: int
    progress: Progress

    def should_preserve(self, checkpoints: Sequence[Any], *, context: Any) -> list[bool]:
        kept = {*sorted(c.step for c in checkpoints)[-self.count :], self.progress.best_step}
        return [checkpoint.step in kept for checkpoint in checkpoints]


class Saver:
    @_quiet_orbax()
    def __init__(self, workdir: epath.Path, keep: int, progress: Progress) -> None:
        self._progress = progress
        if jax.process_index() == 0:  # Orbax would delete these while it lists them, and trip
            for step in set(_begun_steps(workdir)).difference(saved_steps(workdir)):
                _path(workdir, step).rmtree()
        multihost_utils.sync_global_devices("removed unfinished checkpoints")
        self._checkpointer = ocp.training.Checkpointer(
            workdir / "checkpoints",
            save_decision_policy=ocp.training.save_decision_policies.FixedIntervalPolicy(1),
            preservation_policy=_LatestAndBest(keep, progress),
            cleanup_tmp_directories=True,
            lightweight_initialize=True,  # an old checkpoint may have been half deleted
        )

    @_quiet_orbax()
    def save(self, parts: dict[str, PyTree]) -> None:
        step = self._progress.step
        if not all(np.isfinite(np.asarray(leaf)).all() for leaf in jax.tree.leaves(parts)):
            raise non_finite("parameters", step)
        record = {
            "progress": dataclasses.asdict(self._progress),
            "checksums": {name: _checksum(tree) for name, tree in parts.items()},
        }
        _ignore_abandoned_work()  # beforehand: a write may end while the error is on its way
        try:
            saved = self._checkpointer.save_checkpointables(step, {**parts, "progress": record})
        except Exception as error:  # TensorStore reports a full disk as a ValueError
            raise TrainingError(
                f"could not save step {step}: {_cause(error)}; earlier checkpoints are intact"
            ) from error
        if not saved:
            raise TrainingError(f"Orbax declined to save step {step}")

    @_quiet_orbax()
    def close(self) -> None:
        with contextlib.suppress(Exception):  # Orbax raises again what `save` has reported
            self._checkpointer.close()


def _cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    text = " ".join(str(error).split())
    known = ("No space left on device", "Disk quota exceeded", "File too large")
    return next((cause for cause in known if cause in text), text[:200])
