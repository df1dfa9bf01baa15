import json

import pytest

from sentcomp import Compressor
from sentcomp.cli import main
from sentcomp.errors import InputError


def test_a_format_1_run_decodes_what_it_learned(old_run):
    [result] = Compressor.load(old_run).compress(
        ["The old farm finally sold the new van last week."], max_words=5
    )
    assert result.compression == "The farm sold the van."


def test_a_format_1_run_resumes(old_run, tmp_path, capsys):
    config = json.loads((old_run / "sentcomp.json").read_text())["config"]
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    step = config["train"]["steps"]
    command = ["train", str(tmp_path / "config.yaml"), "--workdir", str(old_run)]
    assert main([*command, f"train.steps={step + 1}"]) == 0
    assert f"resuming from step {step}" in capsys.readouterr().err
    records = map(json.loads, (old_run / "metrics.jsonl").read_text().splitlines())
    before, after = (record["loss"] for record in records if record["split"] == "dev")
    assert after == pytest.approx(before, rel=0.1)


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"format_version": 2}', "upgrade sentcomp"), ("{", "is damaged"), ("[]", "is damaged")],
)
def test_an_unreadable_manifest_is_explained(old_run, content, message):
    (old_run / "sentcomp.json").write_text(content)
    with pytest.raises(InputError, match=message):
        Compressor.load(old_run)


def test_only_gs_urls_are_taken():
    with pytest.raises(InputError, match="neither a local folder nor gs://"):
        Compressor.load("ftp://127.0.0.1/model")
