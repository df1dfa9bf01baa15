"""Trains and scores one run of a sweep."""

import dataclasses
import json
from typing import NamedTuple

from etils import epath

from sentcomp import settings
from sentcomp.corpora import Example
from sentcomp.runs.manifest import write_whole
from sentcomp.sweeps.plan import Job
from sentcomp.training.data import DataConfig

FORMAT_VERSION = 1
_SCORES, _OUTPUTS = "scores.json", "outputs.txt"


class Result(NamedTuple):
    scores: dict[str, float]
    truncation: dict[str, float]  # at the run's own rate
    signature: str


def as_json(job: Job) -> str:
    return json.dumps(dataclasses.asdict(job), default=str)


def stored_result(job: Job, workdir: epath.Path) -> Result | None:
    """None unless this very job has finished: other settings may have left scores there."""
    try:
        record = json.loads((workdir / job.name / _SCORES).read_text())
        if record["format_version"] == FORMAT_VERSION and record["job"] == json.loads(as_json(job)):
            return Result(**record["result"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        pass
    return None


def evaluation_examples(job: Job) -> list[Example]:
    root = settings.flatten(job.config).get("data.root", DataConfig.root)
    [corpus] = DataConfig((), root=str(root)).load([job.evaluation.corpus])
    return corpus.examples


def run_job(job: Job, workdir: epath.Path) -> None:
    from sentcomp import Compressor, metrics
    from sentcomp.training.dispatch import train

    folder, evaluation = workdir / job.name, job.evaluation
    examples = evaluation_examples(job)
    train(job.config, folder)

    texts = [example.text for example in examples]
    human_rate = metrics.evaluate(examples, texts, ["human_rate"])["human_rate"]
    compressions = Compressor.load(str(folder), settings=evaluation.settings).compress(
        texts, mean_ratio=min(human_rate / 100, 1), pretokenized=evaluation.corpus.pretokenized
    )
    outputs = [" ".join(record.compression.split()) for record in compressions]
    names = list(dict.fromkeys(["rate", *evaluation.metrics]))
    scores = metrics.evaluate(examples, outputs, names)
    truncated = metrics.truncate(examples, min(scores["rate"] / 100, 1))
    result = Result(
        scores, metrics.evaluate(examples, truncated, names), metrics.signature(examples, names)
    )
    write_whole(folder / _OUTPUTS, "".join(f"{output}\n" for output in outputs))
    record = {"format_version": FORMAT_VERSION, "job": json.loads(as_json(job))}
    write_whole(folder / _SCORES, json.dumps({**record, "result": result._asdict()}, indent=2))
