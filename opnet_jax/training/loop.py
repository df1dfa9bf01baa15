"""The training loop: resume, step, evaluate, save, and stop safely."""

import contextlib
import logging
import math
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import jax
import numpy as np
from etils import epath
from jax.experimental import multihost_utils
from jaxtyping import PyTree

from opnet_jax.training import checkpoints
from opnet_jax.training.checkpoints import Progress
from opnet_jax.training.config import TrainConfig, non_finite
from opnet_jax.training.steps import Loss, Metrics, Stepper, TrainState

_PROFILED_STEPS = range(20, 25)  # counted from the resume, by when most shapes have compiled

logger = logging.getLogger(__name__)


class Watcher(Protocol):
    def begin(self, step: int) -> None: ...
    def stepped(self, step: int) -> None: ...
    def log(self, step: int, split: str, metrics: dict[str, float]) -> None: ...
    def evaluated(self, step: int, parameters: PyTree) -> None: ...
    def flush(self) -> None: ...


class Interrupted(KeyboardInterrupt):
    """Raised after saving, when a signal stopped the run."""

    def __init__(self, signal_number: int) -> None:
        super().__init__()
        self.signal_number = signal_number


def train(
    parameters: PyTree,
    loss: Loss,
    batches_from: Callable[[int], Iterator[PyTree]],
    dev_batches: Sequence[tuple[PyTree, float]],
    config: TrainConfig,
    workdir: epath.Path,
    seed: int,
    watcher: Watcher,
) -> Progress:
    """Trains, or resumes from the checkpoints in `workdir`, which must be absolute.

    `batches_from(i)` yields the run's batches from number `i` on, the same ones every time; the
    step therefore fixes the data position. Each dev batch comes with its weight.
    """
    stepper = Stepper(loss, config, seed)
    state, progress = _resume(stepper.start(parameters), workdir)
    if reason := _reason_to_stop(config, progress):
        logger.info("nothing to do: %s", reason)
        return progress
    saver = checkpoints.Saver(workdir, config.keep_checkpoints, progress)
    batches = batches_from(progress.step * config.accumulate)
    first_step, recent = progress.step, []
    watcher.begin(first_step)

    with (
        _catch_signals() as signals,
        contextlib.closing(saver),
        contextlib.ExitStack() as profiling,
    ):
        clock = time.monotonic()
        while True:
            if config.profile and progress.step - first_step == _PROFILED_STEPS.start:
                profiling.enter_context(_profile(workdir / "tensorboard"))
            for part in range(config.accumulate):
                index = progress.step * config.accumulate + part
                state, metrics = stepper.update(state, next(batches), index)
                recent.append(metrics)
            if len(recent) > 1:
                jax.block_until_ready(recent[-2])  # stay one batch ahead, so signals act promptly
            if config.profile and progress.step - first_step == _PROFILED_STEPS[-1]:
                jax.block_until_ready(state)
                profiling.close()
            progress.step += 1
            now = time.monotonic()
            elapsed, clock = now - clock, now
            elapsed, signal_number = _agree(elapsed, signals[0] if signals else 0)
            progress.seconds += elapsed
            watcher.stepped(progress.step)

            step, is_last = progress.step, bool(_reason_to_stop(config, progress))
            evaluates = bool(dev_batches) and (step % config.evaluate_every == 0 or is_last)
            saves = bool(step % config.save_every == 0 or evaluates or is_last or signal_number)
            if saves or step % config.log_every == 0:
                watcher.log(step, "train", _checked_mean(recent, None, step))
                recent.clear()
            if evaluates:
                scores = [stepper.evaluate(state, batch) for batch, _ in dev_batches]
                dev = _checked_mean(scores, [weight for _, weight in dev_batches], step)
                progress.record_evaluation(dev["loss"])
                watcher.log(step, "dev", dev)
                watcher.evaluated(step, state.for_decoding)
            if saves:
                watcher.flush()
                saver.save(_parts(state))
            if signal_number or (reason := _reason_to_stop(config, progress)):
                break
    if signal_number:
        logger.info("stopped by a signal; saved step %d", progress.step)
        raise Interrupted(signal_number)
    logger.info("finished at step %d: %s", progress.step, reason)
    return progress


def _parts(state: TrainState) -> dict[str, PyTree]:
    """Decoding reads only "parameters". The rest is a flat list, free of Optax's class names."""
    rest = (state.optimizer, None if state.average is None else state.parameters)
    return {"parameters": state.for_decoding, "optimizer": jax.tree.leaves(rest)}


def _resume(state: TrainState, workdir: epath.Path) -> tuple[TrainState, Progress]:
    if not checkpoints.saved_steps(workdir):
        return state, Progress()
    parts, progress = checkpoints.load_latest(workdir, _parts(state))
    checkpoints.set_aside_after(workdir, progress.step)
    logger.info("resuming from step %d", progress.step)
    structure = jax.tree.structure((state.optimizer, state.average))
    optimizer, live = jax.tree.unflatten(structure, parts["optimizer"])
    if live is None:
        return TrainState(parts["parameters"], optimizer, None), progress
    return TrainState(live, optimizer, parts["parameters"]), progress


def _reason_to_stop(config: TrainConfig, progress: Progress) -> str | None:
    if config.patience and progress.evaluations_since_best >= config.patience:
        return f"the dev loss has not improved since step {progress.best_step}"
    if progress.step >= config.steps:
        return f"the limit of {config.steps} steps is reached"
    if config.minutes and progress.seconds >= 60 * config.minutes:
        return f"the limit of {config.minutes:g} minutes is reached"
    return None


def _checked_mean(
    metrics: Sequence[Metrics], weights: Sequence[float] | None, step: int
) -> dict[str, float]:
    rows = jax.device_get(metrics)
    means = {name: float(np.average([r[name] for r in rows], weights=weights)) for name in rows[0]}
    if not all(map(math.isfinite, means.values())):
        raise non_finite("loss", step)
    return means


def _agree(seconds: float, signal_number: int) -> tuple[float, int]:
    """Makes all hosts stop at the same step, whichever of them was signalled."""
    if jax.process_count() > 1:
        local = np.array([seconds, signal_number], np.float32)
        seconds, signal_number = multihost_utils.process_allgather(local).max(axis=0)
    return float(seconds), int(signal_number)


@contextlib.contextmanager
def _profile(folder: epath.Path) -> Iterator[None]:
    """Traces to a local folder and copies from there, as the profiler may not reach a bucket."""
    with tempfile.TemporaryDirectory() as scratch:
        with jax.profiler.trace(scratch):
            yield
        for trace in filter(Path.is_file, Path(scratch).rglob("*")):
            copy = folder / trace.relative_to(scratch)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(trace.read_bytes())


@contextlib.contextmanager
def _catch_signals() -> Iterator[list[int]]:
    caught: list[int] = []
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    previous = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in numbers}
    try:
        yield caught
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
