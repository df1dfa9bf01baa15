import shutil
import signal
import subprocess
import sys

import pytest

from opnet_jax.training.config import TrainingError


def launches(linear, folder, *faults):
    """Trains once for each fault, and returns the exit statuses and the notices."""
    command = [sys.executable, linear.__file__, folder, *faults]
    result = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600)
    return list(map(int, result.stdout.split())), result.stderr.splitlines()


def test_a_run_killed_again_and_again_ends_bit_for_bit(linear, uninterrupted, tmp_path):
    # A save takes about 30 of Python's file operations, and deleting an old checkpoint 40 more.
    # The timer also lands within TensorStore's writes, which Python does not see.
    faults = [f"kill-at={number}" for number in (5, 45, 28, 80, 20)] + ["kill-after=0.05"]
    statuses, notices = launches(linear, tmp_path, *faults, "none=")
    assert statuses == [-signal.SIGKILL] * len(faults) + [0], notices
    assert len({notice for notice in notices if notice.startswith("resuming from step")}) > 1
    assert linear.weights(tmp_path).tobytes() == linear.weights(uninterrupted).tobytes()
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["10", "8"]


def test_a_full_disk_stops_the_run_with_one_line(linear, uninterrupted, tmp_path):
    statuses, notices = launches(linear, tmp_path, "full-disk=5", "none=")
    assert statuses == [2, 0]
    assert notices[:2] == [
        "could not save step 6: File too large; earlier checkpoints are intact",
        "resuming from step 4",
    ]
    assert linear.weights(tmp_path).tobytes() == linear.weights(uninterrupted).tobytes()


def empty_the_arrays(checkpoint):
    for path in checkpoint.glob("optimizer/**/d/*"):
        path.write_bytes(b"")


def flip_bits(checkpoint):
    for path in checkpoint.glob("parameters/**/d/*"):
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 1
        path.write_bytes(data)


def remove_a_part(checkpoint):
    shutil.rmtree(checkpoint / "progress")


@pytest.mark.parametrize("damage", [empty_the_arrays, flip_bits, remove_a_part])
def test_a_damaged_checkpoint_falls_back(linear, uninterrupted, tmp_path, notices, damage):
    folder = shutil.copytree(uninterrupted, tmp_path / "run")
    damage(folder / "checkpoints/10")
    linear.run(folder, steps=10)
    assert notices.messages[0].startswith("checkpoint 10 is damaged")
    assert notices.messages[1] == "resuming from step 8"
    assert linear.weights(folder).tobytes() == linear.weights(uninterrupted).tobytes()
    assert len(list(folder.glob("damaged-10-*"))) == 1


def test_a_run_with_no_whole_checkpoint_is_not_restarted(linear, uninterrupted, tmp_path):
    folder = shutil.copytree(uninterrupted, tmp_path / "run")
    for checkpoint in (folder / "checkpoints").iterdir():
        remove_a_part(checkpoint)
    with pytest.raises(TrainingError, match="no readable checkpoint"):
        linear.run(folder)
    assert len(list((folder / "checkpoints").iterdir())) == 2


def test_asking_for_a_missing_step_lists_the_saved_ones(linear, uninterrupted):
    with pytest.raises(TrainingError, match=r"no checkpoint 7; it has \[8, 10\]"):
        linear.weights(uninterrupted, 7)
