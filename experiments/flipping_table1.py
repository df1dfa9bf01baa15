"""Table 1 of the flipping paper: McDonald06, three ILPs and three RCGFs, at the human rate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from flipping_setup import CORPORA, LM_DISC, Setup
from reporting import report, table

from rcgf.constraints import Constraints
from rcgf.problem import Solution
from rcgf.rules import RuleSet
from rcgf.scorers import features, learning
from rcgf.scorers.combined import Scorers
from rcgf.solvers.flipping import flip, viterbi
from rcgf.solvers.ilp import solve_ilp
from sentcomp import metrics
from sentcomp.methods.sharing import Solver
from sentcomp.text.mending import join
from sentcomp.text.seams import cut
from sentcomp.training.rcgf_config import PerceptronConfig
from sentcomp.training.rcgf_data import Labelled
from sentcomp.training.rcgf_tuning import Tuner

OBJECTIVES = {
    "LM": ("lm", "significance"),
    "Disc": ("significance", "perceptron"),
    "LM+Disc": LM_DISC,
}
COLUMNS = {"rate": "Rate", "gr_f1": "GR-F1", "word_f1": "Word F1", "bigram_f1": "Bigram F1"}
REFERENCE_SYSTEM = "RCGF(LM+Disc)"

System = tuple[str, Scorers, tuple[str, ...], RuleSet, dict[str, Solver]]


def mcdonald(setup: Setup) -> Scorers:
    """The same features and learner, without constraints."""
    config, significance = PerceptronConfig(), setup.model.scorers.significance
    instances = [
        learning.Instance(found, Constraints(item.parse), mask, 1 / len(item.references))
        for name in CORPORA
        for item in setup.corpus(name, "train")
        for found in [features.extract(item.parse, significance, config.bits)]
        for mask in item.references
    ]
    start = np.zeros(1 << config.bits, np.float32)
    weights = learning.train_perceptron(instances, start, config.epochs, config.rate, seed=0)
    return replace(setup.model.scorers, perceptron=weights)


def texts(items: Sequence[Labelled], solutions: Sequence[Solution]) -> list[str]:
    return [
        join(item.example.text, cut([item.sentence], [solution.keep]), pretokenized=True)
        for item, solution in zip(items, solutions, strict=True)
    ]


def main() -> None:
    setup, sections = Setup(__doc__), []
    systems: list[System] = [
        ("McDonald06", mcdonald(setup), ("perceptron",), RuleSet(()), {"{}": viterbi})
    ]
    solvers: dict[str, Solver] = {"ILP({})": solve_ilp, "RCGF({})": flip}
    systems += [
        (n, setup.model.scorers, used, setup.rules, solvers) for n, used in OBJECTIVES.items()
    ]
    for corpus in CORPORA:
        dev, items = setup.corpus(corpus, "dev"), setup.corpus(corpus)
        examples, outputs = [item.example for item in items], {}
        for objective, scorers, used, rules, own_solvers in systems:
            weights, _ = Tuner(dev, scorers, used, rules).tune()
            tuner = Tuner(items, scorers, used, rules)
            problems = tuner.problems(tuner.at_rate(weights, tuner.human_rate)[0])
            for template, solve in own_solvers.items():
                outputs[template.format(objective)] = texts(items, solve(problems))
        outputs = dict(sorted(outputs.items(), key=lambda pair: "MIR".index(pair[0][0])))
        rate = metrics.evaluate(examples, outputs[REFERENCE_SYSTEM], ("rate",))["rate"]
        outputs["Truncation"] = metrics.truncate(examples, rate / 100)
        rows: list[dict[str, object]] = []
        for name, lines in outputs.items():
            scores = metrics.evaluate(examples, lines, tuple(COLUMNS))
            p = metrics.paired_bootstrap(examples, outputs[REFERENCE_SYSTEM], lines, "gr_f1")
            rows.append(
                {corpus: name, **{title: scores[key] for key, title in COLUMNS.items()}}
                | {"p": "" if name == REFERENCE_SYSTEM else f"{p:.3f}"}
            )
        human = metrics.evaluate(examples, outputs["Truncation"], ("human_rate",))["human_rate"]
        sections.append(table([*rows, {corpus: "Gold", "Rate": human}]))
    report("flipping_table1", *sections)


if __name__ == "__main__":
    main()
