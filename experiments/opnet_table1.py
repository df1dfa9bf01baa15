"""The Operation Network paper's Table 1: three architectures under one recipe, at one length.

Trains or resumes each model, so a rerun after training only decodes and scores.
"""

import argparse
import dataclasses
import itertools
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from reporting import RESULTS

from opnet_jax.training import checkpoints
from opnet_jax.training.config import TrainConfig
from sentcomp import Compressor, settings
from sentcomp.corpora import Example, read_pairs
from sentcomp.metrics import evaluate, paired_bootstrap, signature, truncate
from sentcomp.runs.manifest import as_folder
from sentcomp.training.dispatch import train
from sentcomp.training.opnet_config import OpnetConfig

HERE = Path(__file__).parent
# From worst to best, according to the paper.
ARCHITECTURES = {
    "seq2seq": "Seq2Seq",
    "pointer_generator": "Pointer-Generator",
    "opnet": "Operation Network",
}
QUALITY = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "bleu": "BLEU",
    "sari": "SARI",
    "word_f1": "Word F1",
    "bigram_f1": "Bigram F1",
}
COLUMNS = {"rate": "Rate", **QUALITY}
# Quoted from Yu et al. (2018), Table 1.
PAPER_METRICS = ("rouge1", "rouge2", "rougeL", "bleu")
PAPER_ROWS = {
    "Seq2Seq": (69.39, 30.05, 10.42, 26.87, 18.32),
    "Pointer-Generator": (66.59, 35.34, 16.57, 32.56, 25.09),
    "Operation Network": (65.53, 36.21, 17.43, 33.72, 26.30),
}
TRUNCATION = "Truncation"
Scores = Mapping[str, Mapping[str, float]]


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def how_it_stopped(workdir: Path, config: TrainConfig) -> list[str]:
    _, progress = checkpoints.load_latest(as_folder(workdir), {})
    if config.patience and progress.evaluations_since_best >= config.patience:
        reason = "early stopping"
    else:
        reason = "step limit" if progress.step >= config.steps else "time limit"
    decoded = progress.best_step or progress.step
    return [reason, str(progress.step), str(decoded)]


def one_person(examples: Sequence[Example]) -> tuple[list[Example], list[str]]:
    """Holds out one reference of each source that has several."""
    others, outputs = [], []
    for row, example in enumerate(examples):
        if len(references := list(example.references)) > 1:
            outputs.append(references.pop(row % len(references)))
            others.append(dataclasses.replace(example, references=tuple(references)))
    return others, outputs


def score_table(scores: Scores) -> str:
    rows = [[name, *(f"{row[metric]:.1f}" for metric in COLUMNS)] for name, row in scores.items()]
    for name, figures in PAPER_ROWS.items():
        blanks = [""] * (len(COLUMNS) - len(figures))
        rows.append([f"{name}, as the paper reports it", *(f"{x:.2f}" for x in figures), *blanks])
    return markdown(["System", *COLUMNS.values()], rows)


def significance_table(
    examples: Sequence[Example], outputs: Mapping[str, list[str]], scores: Scores
) -> str:
    names = list(ARCHITECTURES.values())
    contrasts = list(itertools.pairwise(names))
    contrasts += [(TRUNCATION, name) for name in outputs if name not in (*names[:-1], TRUNCATION)]
    rows = []
    for baseline, system in contrasts:
        cells = [f"{system} minus {baseline}"]
        for metric in QUALITY:
            p = paired_bootstrap(examples, outputs[baseline], outputs[system], metric)
            cells.append(f"{scores[system][metric] - scores[baseline][metric]:+.1f} ({p:.4f})")
        rows.append(cells)
    return markdown(["Difference (paired bootstrap p)", *QUALITY.values()], rows)


def verdict(scores: Scores) -> str:
    names = list(ARCHITECTURES.values())
    exceptions = [
        f"{QUALITY[metric]} gives {' < '.join(sorted(names, key=lambda n: scores[n][metric]))}"
        for metric in PAPER_METRICS
        if any(scores[a][metric] >= scores[b][metric] for a, b in itertools.pairwise(names))
    ]
    holding = f"{len(PAPER_METRICS) - len(exceptions)} of its {len(PAPER_METRICS)} metrics"
    sentences = [f"The paper's ordering, {' < '.join(names)}, holds on {holding}", *exceptions]
    rates = [scores[name]["rate"] for name in names]
    if (spread := max(rates) - min(rates)) > 1:
        sentences.append(f"The three rates span {spread:.1f} points, so length plays a part")
    return " ".join(f"{sentence}." for sentence in sentences)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="changes to the config")
    parser.add_argument("--config", type=Path, default=HERE / "configs/opnet-small.yaml")
    parser.add_argument("--workdir", type=Path, default=Path("runs/table1"))
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--shipped", nargs="*", default=["opnet", "rcgf"], metavar="NAME")
    parser.add_argument("--output", type=Path, default=RESULTS / "opnet_table1.md")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    logging.basicConfig(format="%(message)s", force=True)
    for package in ("sentcomp", "opnet_jax"):
        logging.getLogger(package).setLevel(logging.INFO)
    overrides = settings.parse_overrides(args.overrides)
    tree = settings.override(settings.read_yaml(args.config), overrides)
    config = settings.build(OpnetConfig, tree)
    examples = read_pairs(config.data.find(f"msr/{args.split}.jsonl"))
    texts = [example.text for example in examples]
    human_rate = evaluate(examples, texts, ["human_rate"])["human_rate"] / 100

    models: dict[str, str | Path] = {}
    stops = []
    for architecture, name in ARCHITECTURES.items():
        models[name] = workdir = args.workdir / architecture
        train(settings.override(tree, {"model.architecture": architecture}), workdir)
        stops.append([name, *how_it_stopped(workdir, config.train)])
    models |= {f"Shipped `{name}`": name for name in args.shipped}
    outputs = {
        name: [r.compression for r in Compressor.load(model).compress(texts, mean_ratio=human_rate)]
        for name, model in models.items()
    }
    outputs[TRUNCATION] = truncate(examples, human_rate)

    metrics = list(COLUMNS)
    scores = {name: evaluate(examples, lines, metrics) for name, lines in outputs.items()}
    scores["Copying the source"] = evaluate(examples, texts, metrics)
    scores["One person against the others"] = evaluate(*one_person(examples), metrics)
    recipe = " ".join([args.config.name, *args.overrides])
    sections = [
        f"MSR {args.split}, {len(examples):,} sources. Models and truncation aim at the human rate,"
        f" {100 * human_rate:.1f}%. The three architectures use `{recipe}`.",
        score_table(scores),
        "The paper gives no metric settings, so only its ordering compares. One person is scored"
        " against one reference fewer than the systems, which lowers BLEU.",
        verdict(scores),
        significance_table(examples, outputs, scores),
        markdown(["Model", "Stopped by", "At step", "Step decoded"], stops),
        f"`{signature(examples, metrics)}`",
    ]
    report = "\n\n".join(sections) + "\n"
    print(report, end="")
    args.output.parent.mkdir(parents=True, exist_ok=True)
    args.output.write_text(report, encoding="utf-8")


if __name__ == "__main__":
    main()
