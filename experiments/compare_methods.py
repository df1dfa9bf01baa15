"""Quality against speed for every method and LLMLingua-2, with what the constraints cost.

Quality is at each corpus's human rate. Speed is text in, text out on the two Clarke corpora, after
compilation: leave the machine idle.
"""

import argparse
import functools
import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from reporting import RESULTS, report, table, timed

from sentcomp import Compressor, metrics
from sentcomp.corpora import Example, read_pairs
from sentcomp.methods.calibration import find_bonus
from sentcomp.text.tokens import count_words

CORPORA = {"Google": "google", "Written": "clarke-written", "Spoken": "clarke-spoken", "MSR": "msr"}
TOKENISED = ("Written", "Spoken")
PEER, TRUNCATION, FREE = "LLMLingua-2", "Truncation", ", no constraints"

Corpora = Mapping[str, Sequence[Example]]


class Outcome(NamedTuple):
    scores: dict[str, dict[str, float]]  # by corpus, then by metric
    speed: float | None  # sentences a second


def texts_of(examples: Sequence[Example]) -> list[str]:
    return [example.text for example in examples]


def human_rate(examples: Sequence[Example]) -> float:
    return metrics.evaluate(examples, texts_of(examples))["human_rate"] / 100


def run_ours(compressor: Compressor, corpora: Corpora) -> Outcome:
    scores = {}
    for name, examples in corpora.items():
        results = compressor.compress(
            texts_of(examples), mean_ratio=human_rate(examples), pretokenized=name in TOKENISED
        )
        scores[name] = metrics.evaluate(examples, [result.compression for result in results])
    lines = [text for name in TOKENISED for text in texts_of(corpora[name])]
    compress = functools.partial(compressor.compress, lines, pretokenized=True)
    compress()  # compiles
    return Outcome(scores, len(lines) / timed(compress)[1])


def top_words(texts: Sequence[str], kept: Sequence[Sequence[float]], share: float) -> list[str]:
    """LLMLingua-2 keeps each text's likeliest words, in order."""
    outputs = []
    for words, own in zip(map(str.split, texts), kept, strict=True):
        chosen = np.argsort(own)[::-1][: max(round(share * len(words)), 1)]
        outputs.append(" ".join(words[index] for index in sorted(chosen)))
    return outputs


def run_peer(python: str, corpora: Corpora) -> Outcome:
    command, scores, seconds = [python, str(Path(__file__).parent / "peers/llmlingua2.py")], {}, {}
    for name, examples in corpora.items():
        texts = [" ".join(text.split()) for text in texts_of(examples)]
        found = json.loads(subprocess.check_output(command, input="\n".join(texts), text=True))
        at_share = functools.partial(top_words, texts, found["kept"])

        def rate_at(share: float, at_share: functools.partial = at_share) -> float:
            pairs = zip(at_share(share), at_share(1), strict=True)
            return float(np.mean([count_words(a) / max(count_words(b), 1) for a, b in pairs]))

        rate = human_rate(examples)
        scores[name] = metrics.evaluate(examples, at_share(find_bonus(rate_at, rate, rate, 0.05)))
        seconds[name] = found["seconds"]
    lines = sum(len(corpora[name]) for name in TOKENISED)
    return Outcome(scores, lines / sum(seconds[name] for name in TOKENISED))


def tables(outcomes: Mapping[str, Outcome]) -> list[str]:
    peer = outcomes[PEER].speed or 1
    quality = [
        {"Word / bigram F1": system}
        | {name: f"{s['word_f1']:.1f} / {s['bigram_f1']:.1f}" for name, s in scores.items()}
        | {"Sentences a second": speed and round(speed), "Speed / peer": speed and speed / peer}
        for system, (scores, speed) in outcomes.items()
    ]
    rates = [
        {"Words kept (%)": system} | {name: s["rate"] for name, s in scores.items()}
        for system, (scores, _) in outcomes.items()
    ]
    people = {name: s["human_rate"] for name, s in outcomes[PEER].scores.items()}
    return [table(quality), table([*rates, {"Words kept (%)": "People", **people}])]


def draw(outcomes: Mapping[str, Outcome]) -> None:
    def quality(system: str) -> float:
        rows = outcomes[system].scores.values()
        return float(np.mean([(row["word_f1"], row["bigram_f1"]) for row in rows]))

    figure = Figure(figsize=(7.6, 4.2), layout="constrained")
    axes = figure.subplots()
    for system, (_, speed) in outcomes.items():
        if speed and not system.endswith(FREE):
            [dot] = axes.plot(speed, quality(system), "o", label=system)
            if free := outcomes.get(system + FREE):
                path = (speed, free.speed or speed), (quality(system), quality(system + FREE))
                axes.plot(*path, ":o", color=dot.get_color(), fillstyle="none")
    axes.plot([], [], "o", color="grey", fillstyle="none", label="without constraints")
    axes.axhline(quality(TRUNCATION), color="grey", linestyle="--", label="truncation")
    axes.set(
        xscale="log", xlabel="Sentences a second", ylabel="Word and bigram F1, mean of 4 corpora"
    )
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(RESULTS / "compare_methods.png", dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="data", type=Path)
    parser.add_argument("--split", default="test", choices=("dev", "test"))
    parser.add_argument("--peer-python", required=True, help="one with torch and transformers")
    parser.add_argument("--lm-disc", default="runs/rcgf-paper", help="a run of rcgf-paper.yaml")
    args = parser.parse_args()
    corpora = {n: read_pairs(args.data / f / f"{args.split}.jsonl") for n, f in CORPORA.items()}
    free = {"constraints": "none"}
    systems = {
        "neural": Compressor.load("neural"),
        "neural" + FREE: Compressor.load("neural", settings=free),
        "rcgf": Compressor.load("rcgf"),
        "rcgf" + FREE: Compressor.load("rcgf", settings=free),
        "rcgf, the paper's LM+Disc": Compressor.load(args.lm_disc),
        "ilp": Compressor.load("ilp"),
        "opnet": Compressor.load("opnet"),
    }
    outcomes = {name: run_ours(compressor, corpora) for name, compressor in systems.items()}
    outcomes[PEER] = run_peer(args.peer_python, corpora)
    cut = {n: metrics.evaluate(e, metrics.truncate(e, human_rate(e))) for n, e in corpora.items()}
    outcomes[TRUNCATION] = Outcome(cut, None)
    report("compare_methods", *tables(outcomes))
    draw(outcomes)


if __name__ == "__main__":
    main()
