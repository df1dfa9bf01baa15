"""The Operation Network paper's Figure 3: a model's shares of each operation, beside people's.

Delete is a share of the source's tokens; copy and generate are shares of the output's. For model
and people alike, a source token that is not copied counts as deleted.
"""

import argparse
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from reporting import RESULTS, report, table

from opnet_jax.alignment import Aligner, operations
from sentcomp import Compressor
from sentcomp.corpora import read_pairs
from sentcomp.metrics import evaluate
from sentcomp.metrics.overlap import words
from sentcomp.training.opnet_data import token_texts

OPERATIONS = ("Delete", "Copy", "Generate")
COLUMNS = (*OPERATIONS, "Words absent from the source", "Outputs with such a word")


def reference_operations(text: str, reference: str) -> Counter[str]:
    source, target = token_texts(text), token_texts(reference)
    _, copied_from = operations(source, target, Aligner()(source, target))
    copied = sum(position >= 0 for position in copied_from)
    return Counter(deleted=len(source) - copied, copied=copied, generated=len(target) - copied)


def shares(text: str, output: str, counts: Counter[str]) -> list[float]:
    """One output's value for each of `COLUMNS`."""
    read = max(counts["deleted"] + counts["copied"], 1)
    written = max(counts["copied"] + counts["generated"], 1)
    known = set(words(text))
    is_new = [word not in known for word in words(output)]
    return [
        counts["deleted"] / read,
        counts["copied"] / written,
        counts["generated"] / written,
        sum(is_new) / max(len(is_new), 1),
        any(is_new),
    ]


def draw(percentages: Mapping[str, np.ndarray], path: Path) -> None:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(percentages)
    for index, (name, row) in enumerate(percentages.items()):
        centres = np.arange(len(OPERATIONS)) - 0.4 + (index + 0.5) * width
        axes.bar_label(axes.bar(centres, row[: len(OPERATIONS)], width, label=name), fmt="%.1f")
    axes.set_xticks(range(len(OPERATIONS)), OPERATIONS)
    axes.set(ylabel="Mean share of tokens (%)", ylim=(0, 105))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(percentages), frameon=False)
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="opnet", help="a run or an exported model")
    parser.add_argument("--corpus", default="data/msr/test.jsonl")
    args = parser.parse_args()
    examples = read_pairs(args.corpus)
    texts = [example.text for example in examples]
    human_rate = evaluate(examples, texts, ["human_rate"])["human_rate"] / 100

    compressor = Compressor.load(args.model)
    rows = {}
    for name, ratio in (("Model, own length", None), ("Model, human rate", human_rate)):
        rows[name] = [
            shares(text, result.compression, Counter(word.operation for word in result.words))
            for text, result in zip(
                texts, compressor.compress(texts, mean_ratio=ratio), strict=True
            )
        ]
    rows["References"] = [
        shares(example.text, reference, reference_operations(example.text, reference))
        for example in examples
        for reference in example.references
    ]
    percentages = {name: 100 * np.mean(values, axis=0) for name, values in rows.items()}

    cells = [{"%": n, **dict(zip(COLUMNS, row, strict=True))} for n, row in percentages.items()]
    report("opnet_figure3", table(cells))
    draw(percentages, RESULTS / "opnet_figure3.png")


if __name__ == "__main__":
    main()
