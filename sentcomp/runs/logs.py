"""What a run shows while it trains: a progress bar, JSON Lines logs and TensorBoard."""

import contextlib
import json
import sys
from collections.abc import Callable, Sequence
from typing import Any

import jax
from etils import epath
from jaxtyping import PyTree
from tqdm import tqdm

from sentcomp.runs.manifest import is_remote, write_whole

Sampler = Callable[[PyTree], Sequence[tuple[str, str]]]  # parameters to (text, compression)


class _Records:
    """A JSON Lines file that is replaced whole, since a bucket cannot append."""

    def __init__(self, path: epath.Path, up_to_step: int) -> None:
        self._path = path
        self._lines: list[str] = []
        for line in path.read_bytes().split(b"\n") if path.exists() else []:
            with contextlib.suppress(ValueError, KeyError, TypeError):  # a damaged line is dropped
                if json.loads(line)["step"] <= up_to_step:  # later steps are about to run again
                    self._lines.append(line.decode())

    def add(self, record: dict[str, Any]) -> None:
        self._lines.append(json.dumps(record, ensure_ascii=False))

    def flush(self) -> None:
        write_whole(self._path, "".join(f"{line}\n" for line in self._lines))


class RunLogs:
    """The trainer's watcher. Only the first host writes."""

    def __init__(self, workdir: epath.Path, steps: int, sampler: Sampler) -> None:
        self._workdir, self._steps, self._sampler = workdir, steps, sampler
        self._writing = False

    def begin(self, step: int) -> None:
        if jax.process_index():
            return
        from sentcomp.runs.board import Board

        self._writing = True
        self._metrics = _Records(self._workdir / "metrics.jsonl", step)
        self._samples = _Records(self._workdir / "samples.jsonl", step)
        self._board = Board(self._workdir / "tensorboard", step + 1)
        self._bar = tqdm(total=self._steps, initial=step, unit="step", disable=None, smoothing=0.02)

    def stepped(self, step: int) -> None:
        if self._writing:
            self._bar.update()

    def log(self, step: int, split: str, metrics: dict[str, float]) -> None:
        if not self._writing:
            return
        self._metrics.add({"step": step, "split": split, **metrics})
        for name, value in metrics.items():
            self._board.add_scalar(f"{split}/{name}", value, step)
        if split == "train":
            self._bar.set_postfix(loss=f"{metrics['loss']:.3f}", refresh=False)
        else:
            tqdm.write(f"step {step} of {self._steps}: dev loss {metrics['loss']:.4f}", sys.stderr)
        if not is_remote(self._workdir):
            self._metrics.flush()
            self._board.flush()

    def evaluated(self, step: int, parameters: PyTree) -> None:
        if not self._writing:
            return
        for index, (text, compression) in enumerate(self._sampler(jax.device_get(parameters))):
            self._samples.add({"step": step, "text": text, "compression": compression})
            self._board.add_text(f"sample/{index}", f"{text}\n\n{compression}", step)
            if index == 0:
                tqdm.write(f"    {text}\n -> {compression}", sys.stderr)

    def flush(self) -> None:
        if self._writing:
            self._metrics.flush()
            self._samples.flush()
            self._board.flush()

    def close(self) -> None:
        if self._writing:
            self._bar.close()
