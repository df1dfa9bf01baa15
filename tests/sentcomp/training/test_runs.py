"""`sentcomp train` from end to end, on a tiny Operation Network."""

import json
import shutil
import signal
import struct
from pathlib import Path

import numpy as np
import pytest
from etils import epath
from tensorboardX.proto.event_pb2 import Event

from opnet_jax.training.checkpoints import saved_steps
from opnet_jax.weights import Blueprint
from sentcomp.cli import main
from sentcomp.runs.manifest import Manifest
from sentcomp.runs.opnet import StoredOpnet


def load(folder):
    return StoredOpnet.load(epath.Path(folder), Manifest.read(epath.Path(folder)), "latest")


def weights(folder):
    return np.concatenate([np.ravel(x) for x in load(folder).parameters.values()])


def test_a_run_logs_metrics_samples_and_events(finished, losses):
    assert len(losses(finished)) == 4
    assert losses(finished)[-1] < losses(finished)[0]
    sample = json.loads((finished / "samples.jsonl").read_text().splitlines()[0])
    assert sample["step"] == 4 and sample["compression"]

    [path] = (finished / "tensorboard").iterdir()
    data, values = path.read_bytes(), []
    while data:
        [size] = struct.unpack_from("<Q", data)
        values += Event.FromString(data[12 : 12 + size]).summary.value
        data = data[16 + size :]
    logged = [value.simple_value for value in values if value.tag == "train/loss"]
    assert logged == pytest.approx(losses(finished))


def test_a_run_survives_sigterm_sigkill_and_a_move(
    tiny, launch, train, losses, wait_for_steps, tmp_path
):
    folder = tmp_path / "run"
    process = launch("train", tiny, "--workdir", folder, "train.steps=9999")
    wait_for_steps(process, folder, 2)
    status, notices = train(folder)
    assert status == 2 and "in use by another run" in notices[-1]
    process.terminate()
    assert process.wait() == 128 + signal.SIGTERM
    saved = saved_steps(epath.Path(folder))[-1]
    assert process.stderr.read().splitlines()[-1] == f"stopped by a signal; saved step {saved}"

    process = launch("train", tiny, "--workdir", folder, "train.steps=9999")
    wait_for_steps(process, folder, saved + 2)
    process.kill()
    process.wait()
    assert f"resuming from step {saved}\n" in process.stderr.read()

    limit = f"train.steps={len(losses(folder)) + 2}"
    moved = folder.rename(tmp_path / "moved")
    assert train(moved, limit)[0] == train(tmp_path / "straight", limit)[0] == 0
    assert weights(moved).tobytes() == weights(tmp_path / "straight").tobytes()
    assert losses(moved) == losses(tmp_path / "straight")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("train.learning_rate=0.1", "was started with train.learning_rate=0.02, not 0.1"),
        ("data.train=missing.tsv", "missing.tsv is neither here nor in data"),
        ("data.train=[]", "data.train names no file"),
        ("method=magic", "method should be one of"),
        ("seed=-1", "seed must be at least 0"),
    ],
)
def test_a_refused_run_leaves_the_folder_alone(finished, train, override, message):
    before = (finished / "sentcomp.json").read_bytes()
    status, [notice] = train(finished, override)
    assert status == 2 and message in notice
    assert (finished / "sentcomp.json").read_bytes() == before


def test_a_folder_of_other_files_is_refused(train, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    status, [notice] = train(tmp_path)
    assert status == 2 and "holds other files" in notice


def test_a_diverging_run_ends_with_one_line(train, tmp_path, monkeypatch):
    def overflowing(blueprint, seed):
        return {name: np.full(shape, 1e38, np.float32) for name, shape in blueprint.shapes.items()}

    monkeypatch.setattr(Blueprint, "initialize", overflowing)
    status, notices = train(tmp_path)
    assert status == 2
    assert notices[-1].startswith("sentcomp: the loss became non-finite by step 1")
    assert saved_steps(epath.Path(tmp_path)) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_disk_too_full_for_the_logs_ends_with_one_line(finished, train, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "run")
    (folder / ".metrics.jsonl.partial").symlink_to("/dev/full")
    status, notices = train(folder, "train.steps=6")
    assert status == 2
    assert notices[-2:] == [
        "resuming from step 4",
        f"sentcomp: {folder}/metrics.jsonl: No space left on device",
    ]
    assert weights(folder).tobytes() == weights(finished).tobytes()


def test_fine_tuning_on_a_users_pairs(finished, tmp_path, capsys):
    parent = shutil.copytree(finished, tmp_path / "parent")
    pairs, config, child = tmp_path / "pairs.tsv", tmp_path / "tune.yaml", tmp_path / "child"
    pairs.write_text(
        "text\treference\nThe old farm finally sold the zeppelin.\tThe farm sold the zeppelin.\n"
        "A pair with no reference.\t\n\tA pair with no text.\n"
    )
    config.write_text(
        f"init_from: {parent}\ndata: {{train: {pairs}}}\nbatch: {{sources: 8}}\n"
        "train: {steps: 1, learning_rate: 0.02, average_decay: 0.9}"
    )
    command = ["train", str(config), "--workdir", str(child)]
    assert main(command) == 0
    assert "skipped 2 pairs with an empty side" in capsys.readouterr().err
    assert load(child).blueprint.vocabulary.words == load(parent).blueprint.vocabulary.words
    assert 0 < np.abs(weights(child) - weights(parent)).max() < 0.021  # one step of Adam

    assert main([*command[:-1], str(tmp_path / "wider"), "model.hidden_size=16"]) == 2
    assert "the weights have" in capsys.readouterr().err

    shutil.rmtree(parent)
    assert main([*command, "train.steps=2"]) == 0
    assert "resuming from step 1" in capsys.readouterr().err

    pairs.write_text(pairs.read_text().replace("zeppelin", "van"))
    assert main([*command, "train.steps=3"]) == 2
    assert "the data has changed" in capsys.readouterr().err
