import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy

from rcgf.scorers.expectation import Expectation
from sentcomp import Compressor, InputError
from sentcomp.cli import main
from sentcomp.neural.losses import Item
from sentcomp.training.toy import toy_corpus

ROOT = Path(__file__).parents[3]
TEXT = "On Monday, the busy bakery finally repaired the old roof near the station."
WANTED = "The bakery repaired the roof."


def short(folder, **options):
    return Compressor.load(folder, **options).compress([TEXT])[0].compression


def exported(run, folder):
    assert main(["export", str(run), str(folder), "--precision", "float32"]) == 0
    return (folder / "weights.safetensors").read_bytes()


def test_a_run_learns_the_habit_for_both_solvers(trained):
    assert short(trained) == short(trained, method="ilp", checkpoint="latest") == WANTED
    assert json.loads((trained / "samples.jsonl").read_text().splitlines()[-1])["step"] == 60


def test_a_resumed_run_ends_bit_for_bit(train, trained, tmp_path, capsys):
    assert train(tmp_path / "run", "train.steps=20") == train(tmp_path / "run") == 0
    assert "resuming from step 20" in capsys.readouterr().err
    assert exported(tmp_path / "run", tmp_path / "a") == exported(trained, tmp_path / "b")


def test_an_export_holds_only_what_changed_and_can_be_fine_tuned(train, trained, tmp_path):
    names = safetensors.numpy.load(exported(trained, tmp_path / "model"))
    assert "layers.0.query.kernel.up" in names
    assert not {"pieces", "layers.0.query.kernel"} & set(names)
    assert train(tmp_path / "run", f"init_from={tmp_path / 'model'}", "train.steps=1") == 0
    assert short(tmp_path / "model") == short(tmp_path / "run") == WANTED


def test_the_encoder_may_move_but_not_change(trained, encoder, make_encoder, tmp_path):
    moved = shutil.copytree(encoder, tmp_path / "moved")
    assert short(trained, settings={"encoder": str(moved)}) == WANTED
    with pytest.raises(InputError, match="not the one that this model was trained on"):
        short(trained, settings={"encoder": str(make_encoder(tmp_path / "other", seed=1))})


def test_a_run_of_format_1_still_opens(encoder):
    run = ROOT / "tests/fixtures/format-1/neural-run"
    assert short(run, settings={"encoder": str(encoder)}) == WANTED


def test_a_teacher_passes_its_habit_to_a_flipping_model(trained, tmp_path):
    texts, pair = tmp_path / "texts.txt", tmp_path / "pair.tsv"
    texts.write_text("\n\n".join(example.text for example in toy_corpus("toy:train")[:100]))
    pair.write_text("text\treference\nRain fell.\tRain fell.\n")
    config = str(ROOT / "experiments/configs/rcgf-smoke.yaml")
    overrides = [f"data.train={pair}", "scorers=[logistic]", "default_ratio=0.45"]
    overrides += [f"logistic.teacher={trained}", f"logistic.unlabelled={texts}"]
    assert main(["train", config, "--workdir", str(tmp_path / "run"), *overrides]) == 0
    assert short(tmp_path / "run") == WANTED


def test_a_teacher_passes_its_habit_to_a_neural_student(train, trained, tmp_path):
    texts, pair = tmp_path / "texts.txt", tmp_path / "pair.tsv"
    texts.write_text("\n".join(example.text for example in toy_corpus("toy:train")[:200]))
    pair.write_text("text\treference\nRain fell.\tRain fell.\n")
    overrides = [f"data.train={pair}", f"teacher.model={trained}", f"teacher.unlabelled={texts}"]
    assert train(tmp_path / "run", *overrides, "batch.lengths=[]", "train.steps=100") == 0
    assert short(tmp_path / "run") == WANTED


def test_a_window_of_a_long_sentence_gets_its_own_part_of_a_reference():
    keep = np.array([1, 0, 1, 0, 0, 1, 1], bool)
    for span in (range(2), range(2, 5), range(3, 5), range(5, 7)):
        item = Item.within(SimpleNamespace(words=span), [Expectation.certain(keep)], 0.7)
        assert np.array_equal(item.bigrams, Expectation.certain(keep[span]).bigrams)
        assert np.array_equal(item.kept, keep[span])
