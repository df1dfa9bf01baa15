import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import rcgf
from sentcomp import Compressor, InputError
from sentcomp.cli import main
from sentcomp.training.toy import toy_corpus

ROOT = Path(__file__).parents[3]
SMOKE = str(ROOT / "experiments/configs/rcgf-smoke.yaml")
TEXT = "On Monday, the busy bakery finally repaired the old roof near the station."


def train(folder, *overrides):
    return main(["train", SMOKE, "--workdir", str(folder), *overrides])


def short(folder, **options):
    return Compressor.load(folder, **options).compress([TEXT], max_words=5)[0].compression


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rcgf")
    assert train(folder) == 0
    return folder


def test_a_trained_model_serves_both_solvers(trained):
    assert short(trained) == short(trained, method="ilp") == "The bakery repaired the roof."


def test_a_run_of_format_1_still_opens():
    assert short(ROOT / "tests/fixtures/format-1/rcgf-run") == "The bakery repaired the roof."


def test_an_interrupted_run_resumes_to_the_same_model(trained, tmp_path, capsys):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    for name in ("scorers.json", "perceptron.npz"):
        (tmp_path / name).unlink()
    with pytest.raises(InputError, match="not finished"):
        Compressor.load(tmp_path)
    assert train(tmp_path) == 0
    assert "resuming after the stage lm" in capsys.readouterr().err
    assert (tmp_path / "scorers.json").read_text() == (trained / "scorers.json").read_text()


def test_training_from_own_pairs_with_an_arpa_file_and_fewer_rules(trained, tmp_path, capsys):
    model = rcgf.LanguageModel.from_arrays(np.load(trained / "lm.npz"))
    (tmp_path / "lm.arpa").write_text("\n".join(rcgf.write_arpa(model)))
    rows = [f"{e.text};{e.references[0]}" for e in toy_corpus("toy:train")[:40]]
    pairs = tmp_path / "pairs.csv"
    pairs.write_text("\r\n".join(["source;target", *rows, "No target.;"]), encoding="utf-16")
    overrides = [f"data.train={pairs}", f"language_model.arpa={tmp_path / 'lm.arpa'}"]
    overrides += ["scorers=[lm, logistic]", "constraints.without=brackets"]
    assert train(tmp_path / "run", *overrides) == 0
    assert "skipped 1" in capsys.readouterr().err
    assert (
        "brackets" not in json.loads((tmp_path / "run/scorers.json").read_text())["rules"]["rules"]
    )
    assert short(tmp_path / "run") == "The bakery repaired the roof."


def test_fine_tuning_keeps_the_parents_language_model(trained, tmp_path):
    assert train(tmp_path, f"init_from={trained}", "data.train.limit=5") == 0
    assert np.array_equal(*(np.load(f / "lm.npz")["key_steps_3"] for f in (trained, tmp_path)))
    assert short(tmp_path) == short(trained)


def test_a_damaged_model_is_named(trained, tmp_path):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    (tmp_path / "lm.npz").write_bytes((trained / "lm.npz").read_bytes()[:100])
    with pytest.raises(InputError, match=r"lm\.npz is damaged"):
        Compressor.load(tmp_path)
