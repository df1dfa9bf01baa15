"""A linear model for the trainer's tests. As a script, it trains through a series of faults."""

import itertools
import logging
import os
import resource
import signal
import sys
import threading
import time

import jax
import numpy as np
from etils import epath

from opnet_jax.training import checkpoints
from opnet_jax.training.config import TrainConfig, TrainingError
from opnet_jax.training.loop import train

SETTINGS = {"steps": 8, "learning_rate": 0.1, "average_decay": 0.9, "keep_checkpoints": 2}
SETTINGS |= {"log_every": 1, "evaluate_every": 2, "save_every": 2}


def start():
    return {"weights": np.zeros(3, np.float32)}


def batch(index, size=8):
    inputs = np.random.default_rng(index).standard_normal((size, 3), np.float32)
    return {"inputs": inputs, "targets": inputs @ np.float32([1, -2, 3])}


def loss(parameters, batch, key):
    noise = 0 if key is None else 0.1 * jax.random.normal(key, batch["targets"].shape)
    return ((batch["inputs"] @ parameters["weights"] + noise - batch["targets"]) ** 2).mean(), {}


class Recorder:
    def __init__(self, on_step):
        self.stepped, self.losses = on_step, {"train": {}, "dev": {}}

    def log(self, step, split, metrics):
        self.losses[split][step] = metrics["loss"]

    def begin(self, step): ...
    def evaluated(self, step, parameters): ...
    def flush(self): ...


DEV = batch(999)


def run(folder, *, on_step=lambda step: None, batch=batch, loss=loss, dev=DEV, **settings):
    """Returns the progress, and the losses that were logged."""
    recorder = Recorder(on_step)
    progress = train(
        start(),
        loss,
        lambda first: map(batch, itertools.count(first)),
        [(dev, 1.0)],
        TrainConfig(**SETTINGS | settings),
        epath.Path(folder),
        0,
        recorder,
    )
    return progress, recorder.losses


def weights(folder, which="latest"):
    like = jax.device_put(start())
    return np.asarray(checkpoints.load_parameters(epath.Path(folder), which, like)["weights"])


def _kill_at_file_operation(folder, number):
    operations = itertools.count(1)

    def count(event, arguments):
        writes = event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir") or (
            event == "open" and "w" in str(arguments[1]) and folder in str(arguments[0])
        )
        if writes and next(operations) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)


def _kill_after(seconds):
    def kill():
        time.sleep(seconds)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=kill, daemon=True).start()


def _train_with_fault(folder, fault, amount):
    steps_taken = itertools.count(1)

    def on_step(step):
        if fault == "kill-at" and next(steps_taken) == 1:
            _kill_at_file_operation(folder, int(amount))
        if fault == "kill-after" and step % 2 == 0:  # a save is about to begin
            _kill_after(float(amount))
        if fault == "full-disk" and step == int(amount):
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    try:
        run(folder, on_step=on_step, steps=10)
    except TrainingError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    logging.getLogger("opnet_jax").addHandler(logging.StreamHandler())
    logging.getLogger("opnet_jax").setLevel(logging.INFO)
    logging.getLogger("opnet_jax").propagate = False
    for launch in sys.argv[2:]:  # forked, so that the imports are paid for once
        if (child := os.fork()) == 0:
            os._exit(_train_with_fault(sys.argv[1], *launch.split("=")))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
