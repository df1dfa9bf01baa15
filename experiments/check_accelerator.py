"""Checks an accelerator: agreement with the CPU, then training, decoding and flipping throughput.

It needs a prepared corpus and no spaCy. Flipping therefore runs on random trees and scores over
the corpus's own sentences. Exits with status 1 if the accelerator and the CPU disagree.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence

import jax
import numpy as np

from opnet_jax.alignment import Aligner
from opnet_jax.config import SearchConfig
from opnet_jax.rewriter import Request, Rewriter
from opnet_jax.training.config import TrainConfig
from opnet_jax.training.steps import Stepper
from rcgf.parse import ROOT, Parse
from rcgf.problem import Problem, Scores
from rcgf.rules import RuleSet
from rcgf.solvers.flipping import flip
from sentcomp.cache import cache_compilations
from sentcomp.errors import InputError
from sentcomp.runs.manifest import Manifest, find_model
from sentcomp.runs.opnet import StoredOpnet
from sentcomp.training import opnet_data
from sentcomp.training.data import CorpusFile, DataConfig
from sentcomp.training.opnet_config import BatchConfig, OpnetConfig

COMPARED_SENTENCES = 64
# GPUs and TPUs multiply float32 matrices at reduced precision, which can tip a near tie.
TOLERANCE, LEAST_SHARE_ALIKE = 0.02, 0.9
WORD_KINDS = [("NN", "NOUN", "dobj"), ("JJ", "ADJ", "amod"), ("IN", "ADP", "prep")]


def random_problem(words: Sequence[str], rules: RuleSet, rng: np.random.Generator) -> Problem:
    n = len(words)
    kinds = [WORD_KINDS[kind] for kind in rng.integers(len(WORD_KINDS), size=n - 1)]
    tags, pos, labels = zip(("VBD", "VERB", "ROOT"), *kinds, strict=True)
    heads = [ROOT, *(int(rng.integers(max(word - 4, 0), word)) for word in range(1, n))]
    parse = Parse(words, tags, pos, labels, heads, [""] * (n + 1))
    scores = Scores(
        rng.standard_normal(n, np.float32), rng.standard_normal((n + 2, n + 2), np.float32)
    )
    return Problem(scores, rules.constrain(parse))


class Workload:
    def __init__(self, args: argparse.Namespace) -> None:
        folder = find_model(args.model)
        if (manifest := Manifest.read(folder)).method != "opnet":
            raise InputError(f"{args.model} is not an Operation Network")
        self.blueprint, self.parameters = StoredOpnet.load(folder, manifest)
        vocabulary = self.blueprint.vocabulary
        config = OpnetConfig(
            DataConfig((CorpusFile(args.corpus, limit=args.sentences),)),
            batch=BatchConfig(args.batch, max_tokens=args.max_tokens),
        )
        groups = opnet_data.aligned_groups(config.data.load(config.data.train), Aligner(), config)
        self.batches = list(opnet_data.make_batches(groups, vocabulary, config.batch).once())
        self.requests = [Request(group.source) for group in groups]
        self.rewriter = Rewriter(self.blueprint.build(self.parameters), vocabulary, SearchConfig())
        rules, rng = RuleSet.preset("paper"), np.random.default_rng(0)
        self.problems = [random_problem(group.source, rules, rng) for group in groups]

    def results(self) -> dict[str, list]:
        """What both platforms compute. Dropout draws the same masks on either."""
        stepper = Stepper(self.blueprint.loss, TrainConfig(), seed=0)
        _, metrics = stepper.update(stepper.start(self.parameters), self.batches[0][0], 0)
        rewrites = self.rewriter(self.requests[:COMPARED_SENTENCES])
        return {
            "loss and gradient norm": [float(metrics[name]) for name in ("loss", "gradient_norm")],
            "decoding": [best.tokens for best, *_ in rewrites],
            "flipping": [s.keep.tolist() for s in flip(self.problems[:COMPARED_SENTENCES])],
        }

    def training_pass(self, config: TrainConfig) -> Callable[[], int]:
        stepper = Stepper(self.blueprint.loss, config, seed=0)
        state = stepper.start(self.parameters)

        def run() -> int:
            nonlocal state
            for index, (batch, _) in enumerate(self.batches):
                state, _ = stepper.update(state, batch, index)
            jax.block_until_ready(state)
            return sum(len(pairs) for _, pairs in self.batches)

        return run


def agrees(results: dict[str, list], on_cpu: dict[str, list]) -> bool:
    verdicts = []
    for name, values in results.items():
        if isinstance(values[0], float):
            gap = np.abs(np.divide(values, on_cpu[name]) - 1).max()
            verdicts.append(bool(gap <= TOLERANCE))
            finding = f"within {gap:.2%} of the CPU's"
        else:
            alike = sum(a == b for a, b in zip(values, on_cpu[name], strict=True))
            verdicts.append(alike >= LEAST_SHARE_ALIKE * len(values))
            finding = f"{alike} of {len(values)} outputs as on the CPU"
        print(f"{name}: {finding}, {'ok' if verdicts[-1] else 'FAILED'}", flush=True)
    return all(verdicts)


def per_second(run: Callable[[], int], seconds: float) -> float:
    """`run` returns how many items it finished. Its first call compiles, and is not timed."""
    run()
    start, items = time.perf_counter(), 0
    while not items or time.perf_counter() - start < seconds:
        items += run()
    return items / (time.perf_counter() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--corpus", default="msr/train.jsonl", help="here or under data/ (default: %(default)s)")
    add("--model", default="opnet", help="a run or an exported model (default: the shipped one)")
    add("--sentences", type=int, default=2048)
    add("--batch", type=int, default=128, help="pairs in a training step, over all devices")
    add("--max-tokens", type=int, default=48)
    add("--seconds", type=float, default=10, help="the least time for each measurement")
    add("--precisions", nargs="+", choices=("float32", "bfloat16"), default=["float32", "bfloat16"])
    add("--results-only", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    cache_compilations()
    try:
        work = Workload(args)
    except ValueError as error:
        parser.error(str(error))
    if args.results_only:
        print(json.dumps(work.results()))
        return 0

    print(f"jax {jax.__version__} on {jax.device_count()} x {jax.devices()[0].device_kind}")
    if jax.default_backend() == "cpu":
        print("JAX found no accelerator, so the CPU is compared with itself")
    on_cpu = subprocess.check_output(
        [sys.executable, *sys.argv, "--results-only"],
        env={**os.environ, "JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "1"},
    )
    if not agrees(work.results(), json.loads(on_cpu)):
        return 1
    for precision in args.precisions:
        rate = per_second(work.training_pass(TrainConfig(precision=precision)), args.seconds)
        print(f"training in {precision}: {rate:,.0f} pairs/s", flush=True)
    rate = per_second(lambda: len(work.rewriter(work.requests)), args.seconds)
    print(f"decoding with a beam of {work.rewriter.config.beam_size}: {rate:,.0f} sentences/s")
    rate = per_second(lambda: len(flip(work.problems)), args.seconds)
    print(f"flipping, the solver alone: {rate:,.0f} sentences/s")
    return 0


if __name__ == "__main__":
    sys.exit(main())
