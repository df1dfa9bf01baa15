import signal

import numpy as np
import pytest
from etils import epath

from opnet_jax.training.checkpoints import saved_steps
from opnet_jax.training.config import TrainConfig, TrainingError
from opnet_jax.training.loop import Interrupted


def steps_in(folder):
    return saved_steps(epath.Path(folder))


def test_raising_the_step_limit_resumes_bit_for_bit(linear, uninterrupted, tmp_path, notices):
    _, before = linear.run(tmp_path, steps=3)
    _, after = linear.run(tmp_path, steps=10)
    assert "resuming from step 3" in notices.messages
    assert list(after["train"]) == list(range(4, 11))
    assert after["dev"][10] < before["dev"][2]
    assert linear.weights(tmp_path).tobytes() == linear.weights(uninterrupted).tobytes()


def test_a_finished_run_does_nothing(linear, uninterrupted, notices):
    progress, losses = linear.run(uninterrupted, steps=10)
    assert (progress.step, losses["train"]) == (10, {})
    assert "nothing to do" in notices.text


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_first(linear, uninterrupted, tmp_path, number):
    handler = signal.getsignal(number)
    with pytest.raises(Interrupted) as raised:
        linear.run(tmp_path, on_step=lambda step: step == 2 and signal.raise_signal(number))
    assert raised.value.signal_number == number
    assert steps_in(tmp_path) == [2, 3]
    assert signal.getsignal(number) is handler
    linear.run(tmp_path, steps=10)
    assert linear.weights(tmp_path).tobytes() == linear.weights(uninterrupted).tobytes()


def test_patience_stops_the_run_and_the_best_checkpoint_is_kept(linear, tmp_path):
    dev = linear.batch(999)
    dev["targets"] *= -1  # so that learning makes the dev loss worse
    progress, _ = linear.run(tmp_path, dev=dev, steps=20, patience=3)
    assert (progress.best_step, progress.step) == (2, 8)
    assert steps_in(tmp_path) == [2, 6, 8]
    assert (linear.weights(tmp_path, "best") == linear.weights(tmp_path, 2)).all()
    assert (linear.weights(tmp_path, "best") != linear.weights(tmp_path, "latest")).all()


def test_the_time_limit_stops_the_run(linear, tmp_path):
    progress, losses = linear.run(tmp_path, minutes=1e-9)
    assert (progress.step, list(losses["dev"]), steps_in(tmp_path)) == (1, [1], [1])


def test_a_non_finite_loss_stops_the_run_before_it_is_saved(linear, tmp_path):
    def poisoned(index):
        batch = linear.batch(index)
        batch["targets"] *= np.nan if index == 2 else 1
        return batch

    with pytest.raises(TrainingError, match="loss became non-finite by step 4"):
        linear.run(tmp_path, batch=poisoned, log_every=100)
    assert steps_in(tmp_path) == [2]
    assert np.isfinite(linear.weights(tmp_path)).all()


def test_accumulating_two_batches_equals_one_of_twice_the_size(linear, tmp_path):
    def half(index):
        return {k: x[index % 2 :: 2] for k, x in linear.batch(index // 2).items()}

    def noiseless(parameters, batch, key):
        return linear.loss(parameters, batch, None)

    linear.run(tmp_path / "whole", loss=noiseless, steps=2)
    linear.run(tmp_path / "halves", loss=noiseless, steps=2, batch=half, accumulate=2)
    whole, halves = (linear.weights(tmp_path / name) for name in ("whole", "halves"))
    np.testing.assert_allclose(halves, whole, rtol=1e-5)


def test_the_profiler_leaves_a_trace(linear, tmp_path):
    linear.run(tmp_path, steps=26, evaluate_every=100, save_every=100, profile=True)
    [trace] = tmp_path.glob("tensorboard/plugins/profile/*/*.xplane.pb")
    assert trace.stat().st_size > 0


@pytest.mark.parametrize(
    "setting", [{"steps": 0}, {"accumulate": 0}, {"average_decay": 1}, {"keep_checkpoints": 1}]
)
def test_impossible_settings_are_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        TrainConfig(**setting)
