import errno
import json
from pathlib import Path

import numpy as np
import pytest
from etils import epath

from sentcomp import Compressor
from sentcomp.cli import main
from sentcomp.errors import InputError
from sentcomp.runs.manifest import Manifest
from sentcomp.runs.opnet import StoredOpnet
from sentcomp.runs.weights import save_weights

TEXTS = ["The old farm finally sold the new van last week."]


def export(*arguments):
    return main(["export", *map(str, arguments)])


def weights(folder):
    stored = StoredOpnet.load(epath.Path(folder), Manifest.read(epath.Path(folder)))
    return np.concatenate([np.ravel(x) for _, x in sorted(stored.parameters.items())])


def compress(folder):
    return [record.compression for record in Compressor.load(folder).compress(TEXTS)]


@pytest.mark.parametrize(
    ("options", "dtype"), [([], np.float16), (["--precision", "float32"], np.float32)]
)
def test_an_exported_network_decodes_like_its_run(old_run, tmp_path, options, dtype):
    model = tmp_path / "models/small"
    assert export(old_run, model, *options) == 0
    assert (weights(model) == weights(old_run).astype(dtype)).all()
    assert compress(model) == compress(old_run)
    names = sorted(path.name for path in model.iterdir())
    assert names == ["sentcomp.json", "vocabulary.json", "weights.safetensors"]


def test_an_exported_flipping_model_decodes_like_its_run(tmp_path):
    config = Path(__file__).parents[3] / "experiments/configs/rcgf-smoke.yaml"
    small = ["data.train.limit=10", "data.dev={path: 'toy:dev', limit: 4}", "scorers=[logistic]"]
    assert main(["train", str(config), "--workdir", str(tmp_path / "run"), *small]) == 0
    assert export(tmp_path / "run", tmp_path / "model", "--checkpoint", "best") == 2
    assert export(tmp_path / "run", tmp_path / "model") == 0
    assert compress(tmp_path / "model") == compress(tmp_path / "run")


def test_the_manifest_of_a_model_holds_no_location(old_run, tmp_path):
    manifest = json.loads((old_run / "sentcomp.json").read_text())
    manifest["config"]["data"]["train"][0]["path"] = str(tmp_path / "pairs.tsv")
    manifest["config"]["init_from"] = "gs://private/parent"
    (old_run / "sentcomp.json").write_text(json.dumps(manifest))
    (tmp_path / "empty").mkdir()
    assert export(old_run, tmp_path / "empty") == 0
    exported = Manifest.read(epath.Path(tmp_path / "empty"))
    assert (exported.kind, exported.config["init_from"]) == ("model", "parent")
    assert exported.config["data"]["train"][0]["path"] == "pairs.tsv"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run run", "is not an empty folder"),
        ("run run/sentcomp.json", "is not an empty folder"),
        ("absent model", "it does not exist"),
        ("run model --checkpoint 7", "has no checkpoint 7"),
        ("run model --checkpoint last", "expected best, latest or a step"),
    ],
)
def test_a_refused_export_writes_nothing(old_run, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(old_run.parent)
    assert export(*arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert list(old_run.parent.iterdir()) == [old_run]


def test_a_failed_export_leaves_no_half_model(old_run, monkeypatch):
    def full_disk(manifest, folder):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Manifest, "write", full_disk)
    assert export(old_run, old_run.parent / "model") == 2
    assert list(old_run.parent.iterdir()) == [old_run]


def test_weights_too_large_for_float16_are_refused(tmp_path):
    with pytest.raises(InputError, match="use --precision float32"):
        save_weights(epath.Path(tmp_path), {"bias": np.float32([1e5])}, "float16")
