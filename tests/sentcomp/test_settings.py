import re

import pytest

from sentcomp import settings
from sentcomp.errors import InputError
from sentcomp.training.opnet_config import OpnetConfig

BASE = {"data": {"train": "pairs.tsv"}}


def build(*assignments):
    overrides = settings.parse_overrides(assignments)
    return settings.build(OpnetConfig, settings.override(BASE, overrides))


def test_overrides_are_typed_and_leave_the_base_alone():
    config = build("train.learning_rate=1e-3", "train.patience=null", "data.dev=[a, {path: b}]")
    assert (config.train.learning_rate, config.train.patience) == (0.001, None)
    assert [file.path for file in config.data.train + config.data.dev] == ["pairs.tsv", "a", "b"]
    assert BASE == {"data": {"train": "pairs.tsv"}}


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("train.step=5", "unknown setting train.step; did you mean steps?"),
        ("zzz=5", "unknown setting zzz; choose from data, "),
        ("train.steps", "expected key=value"),
        ("train.steps=1.5", "train.steps should be a whole number"),
        ("train.steps=true", "train.steps should be a whole number"),
        ("train.steps=0", "train.steps must be above 0"),
        ("train.learning_rate=.nan", "train.learning_rate should be a number"),
        ("train.profile=1", "train.profile should be true or false"),
        ("train.precision=half", "should be one of float32, bfloat16"),
        ("train=3", "train should be a section of keys"),
        ("data.train.limit=3", "cannot set data.train.limit: train is not a section"),
        ("data={}", "the setting data.train is missing"),
        ("data.dev=[a", "data.dev, line 1: not valid YAML"),
    ],
)
def test_a_bad_setting_is_named(assignment, message):
    with pytest.raises(InputError, match=re.escape(message)):
        build(assignment)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\n\tb: 2", "line 2: not valid YAML"),
        ("- a", "should hold `key: value` lines"),
        ("train: {steps: 1}\ntrain: {minutes: 2}", "line 2: not valid YAML (train is set twice)"),
    ],
)
def test_a_bad_config_file_is_named(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        settings.read_yaml(tmp_path / "config.yaml")
