"""What the flipping paper's scripts share: the LM+Disc model and the Clarke corpora."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from rcgf.problem import Problem, Solution
from rcgf.rules import RuleSet
from sentcomp import settings
from sentcomp.runs.manifest import Manifest, as_folder
from sentcomp.runs.rcgf import StoredRcgf
from sentcomp.training.data import CorpusFile, DataConfig
from sentcomp.training.dispatch import train
from sentcomp.training.rcgf_data import Labelled, label
from sentcomp.training.rcgf_tuning import Tuner

CORPORA = {"Written": "clarke-written", "Spoken": "clarke-spoken"}
LM_DISC = ("lm", "significance", "perceptron")
SHORT = 15  # words, the border in the paper's Table 3
_SAME_SCORE = 1e-4


class Setup:
    def __init__(self, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--data", default="data", help="the folder of prepared corpora")
        parser.add_argument("--workdir", default="runs/rcgf-paper", help="trained if it is not yet")
        parser.add_argument("--split", default="test", choices=("dev", "test"))
        self.args = parser.parse_args()
        config = settings.read_yaml(Path(__file__).parent / "configs" / "rcgf-paper.yaml")
        train(settings.override(config, {"data.root": self.args.data}), self.args.workdir)
        folder = as_folder(self.args.workdir)
        self._manifest = Manifest.read(folder)
        self.model = StoredRcgf.load(folder, self._manifest)
        self.rules = RuleSet.from_data(self.model.rules)

    def corpus(self, name: str, split: str | None = None) -> list[Labelled]:
        file = CorpusFile(f"{CORPORA[name]}/{split or self.args.split}.jsonl", pretokenized=True)
        corpora = DataConfig((file,), root=self.args.data).load([file])
        return label(corpora, self._manifest.config["parser"])

    def problems(self, name: str) -> list[Problem]:
        """LM+Disc under the model's constraints, at the corpus's human rate."""
        tuner = Tuner(self.corpus(name), self.model.scorers, LM_DISC, self.rules)
        return tuner.problems(tuner.at_rate(self.model.weights, tuner.human_rate)[0])


def optimal(found: Sequence[Solution], exact: Sequence[Solution]) -> list[bool]:
    return [
        ours.feasible == best.feasible
        and (not best.feasible or abs(ours.score - best.score) <= _SAME_SCORE)
        for ours, best in zip(found, exact, strict=True)
    ]
