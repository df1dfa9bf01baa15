"""Training and search speed at the paper's sizes, beside OpenNMT-py's pointer-generator.

Each measurement has a process of its own, and they run one after another: leave the machine idle.
"""

import argparse
import dataclasses
import itertools
import json
import math
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, cast

import jax
import numpy as np
from jax.extend.core import Jaxpr
from reporting import report

from opnet_jax import Aligner, Blueprint, Group, Request, Rewriter, Vocabulary
from opnet_jax.batch import Batch, padded_length
from opnet_jax.training.steps import Stepper
from opnet_jax.vocabulary import END, fold
from sentcomp import settings
from sentcomp.allocator import keep_freed_memory
from sentcomp.corpora import read_pairs
from sentcomp.training import opnet_data
from sentcomp.training.opnet_config import BatchConfig, OpnetConfig

HERE = Path(__file__).parent
SHARED_BATCH = BatchConfig(sources=16, references=5)  # few MSR sources have more than five
SHORTLIST = 1024
Result = dict[str, Any]


class Workload(NamedTuple):
    config: OpnetConfig
    words: list[str]
    groups: list[Group]
    test_sources: list[list[str]]
    # An untrained model ends anywhere, so both sides write this share of each source's tokens.
    length_ratio: float


def load_workload(config: OpnetConfig, quick: bool) -> Workload:
    corpora = config.data.load(config.data.train)
    test = read_pairs(config.data.find("msr/test.jsonl"))
    if quick:  # one length, so one compilation
        corpora = [corpus._replace(examples=corpus.examples[:400]) for corpus in corpora]
    groups = opnet_data.aligned_groups(corpora, Aligner(), config)
    sources = [opnet_data.token_texts(example.text) for example in test]
    if quick:
        groups = [group for group in groups if group.bucket == 24]
        sources = [source for source in sources if padded_length(len(source)) == 24][:16]
    known = Vocabulary.build(opnet_data.token_pairs(corpora), config.vocabulary).words
    filler = [f"filler{index}" for index in range(config.vocabulary.words - len(known))]
    ratio = statistics.mean(len(target) / len(g.source) for g in groups for target, _ in g.targets)
    return Workload(config, [*known[END + 1 :], *filler], groups, sources, ratio)


def product_peak() -> float:
    """The best float32 operations a second that XLA or NumPy reaches on large square matrices."""
    size, best = 2048, math.inf
    matrix = np.random.default_rng(0).standard_normal((size, size), np.float32)
    for operand in (matrix, jax.numpy.asarray(matrix)):
        for _ in range(8):
            start = time.perf_counter()
            jax.block_until_ready(operand @ operand)
            best = min(best, time.perf_counter() - start)
    return 2 * size**3 / best


def product_operations(jaxpr: Jaxpr) -> int:
    """Operations in matrix products. XLA's own estimate counts a loop's body only once."""
    total = 0
    for equation in jaxpr.eqns:
        if equation.primitive.name == "dot_general":
            (contracted, _), _ = equation.params["dimension_numbers"]
            left, result = (
                cast(jax.core.ShapedArray, v.aval) for v in (equation.invars[0], *equation.outvars)
            )
            total += 2 * result.size * math.prod(left.shape[axis] for axis in contracted)
        for parameter in equation.params.values():
            if isinstance(inner := getattr(parameter, "jaxpr", parameter), Jaxpr):
                total += equation.params.get("length", 1) * product_operations(inner)
    return total


def time_training(workload: Workload, batch_config: BatchConfig, steps: int) -> Result:
    keep_freed_memory()  # as `sentcomp train` does
    config, vocabulary = workload.config, Vocabulary(workload.words)
    blueprint = Blueprint(config.model, vocabulary)
    stepper = Stepper(blueprint.loss, config.train, config.seed)
    state = stepper.start(blueprint.initialize(config.seed))
    batches = opnet_data.make_batches(workload.groups, vocabulary, batch_config)

    def shape(batch: Batch) -> tuple[int, ...]:
        return (*batch.targets.words.shape, batch.generate_capacity)

    preview = list(itertools.islice(batches.shuffled(config.seed, 0), steps))
    one_of_each = {shape(batch): batch for batch in preview}
    start = time.perf_counter()
    for batch in one_of_each.values():
        state, _ = jax.block_until_ready(stepper.update(state, batch, 0))
    compile_seconds = time.perf_counter() - start

    start = time.perf_counter()
    for index, batch in enumerate(itertools.islice(batches.shuffled(config.seed, 0), steps)):
        state, _ = stepper.update(state, batch, index)
    jax.block_until_ready(state)
    seconds = time.perf_counter() - start

    trace = jax.make_jaxpr(jax.grad(blueprint.loss, has_aux=True))
    operations = {
        key: product_operations(trace(state.parameters, batch, jax.random.key(0)).jaxpr)
        for key, batch in one_of_each.items()
    }
    rows = np.concatenate([batch.targets.present[:, :, 0].sum(1) for batch in preview])
    lengths = np.concatenate([batch.sources.present.sum(1) for batch in preview])
    return {
        "pairs_per_second": int(rows.sum()) / seconds,
        "timed_pairs": int(rows.sum()),
        "source_tokens_per_pair": float(np.average(lengths, weights=rows)),
        "product_operations_per_second": sum(operations[shape(b)] for b in preview) / seconds,
        "peak_memory_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
        "compile_seconds": compile_seconds,
        "parameters": sum(map(math.prod, blueprint.shapes.values())),
        "batch": dataclasses.asdict(batch_config),
    }


def time_search(workload: Workload, shortlist: int) -> Result:
    config, vocabulary = workload.config, Vocabulary(workload.words)
    blueprint = Blueprint(config.model, vocabulary)
    search = dataclasses.replace(config.search, shortlist=shortlist)
    rewriter = Rewriter(blueprint.build(blueprint.initialize(0)), vocabulary, search)
    # Random weights would rather copy than end, so a budget of one character a token sets lengths.
    requests = [
        Request(s, characters=[1] * len(s), max_characters=round(workload.length_ratio * len(s)))
        for s in workload.test_sources
    ]
    start = time.perf_counter()
    rewriter(list({padded_length(len(request.tokens)): request for request in requests}.values()))
    compiled = time.perf_counter()
    results = rewriter(requests)
    return {
        "sentences_per_second": len(results) / (time.perf_counter() - compiled),
        "sentences": len(results),
        "mean_output_tokens": statistics.mean(len(best.tokens) for best, *_ in results),
        "compile_seconds": compiled - start,
    }


def time_peer(python: str, workload: Workload, quick: bool) -> Result:
    config = workload.config
    pairs = [(group.source, target) for group in workload.groups for target, _ in group.targets]
    files: dict[str, Sequence[Sequence[str]]] = {
        "train.src": [source for source, _ in pairs],
        "train.tgt": [target for _, target in pairs],
        "test.src": workload.test_sources,
        "vocabulary.txt": [[word] for word in workload.words],
    }
    job = {
        **dataclasses.asdict(config.model),
        "vocabulary_size": config.vocabulary.words,
        "learning_rate": config.train.learning_rate,
        "batch_size": config.batch.sources,
        "beam_size": config.search.beam_size,
        "pairs": len(pairs),
        "length_ratio": workload.length_ratio,
        "cores": len(os.sched_getaffinity(0)),
        "steps": 1 if quick else 12,
        "search_batch_sizes": [8] if quick else [4, 16, 64],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in files.items():
            text = "".join(" ".join(map(fold, line)) + "\n" for line in lines)
            Path(folder, name).write_text(text, encoding="utf-8")
        Path(folder, "job.json").write_text(json.dumps(job))
        environment = {**os.environ, "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
        command = [python, "-W", "ignore", str(HERE / "peers/opennmt.py"), folder]
        subprocess.run(command, env=environment, stdout=sys.stderr, check=True)
        return json.loads(Path(folder, "peer.json").read_text())


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(function, *arguments).result()
    print(f"{function.__name__}: {result}", file=sys.stderr)
    return result


def table(results: Result) -> str:
    lines = ["| | sentcomp | OpenNMT-py | Ratio |", "|---|--:|--:|--:|"]
    for label, part, key in (
        ("Training pairs a second, independent", "training", "pairs_per_second"),
        ("Training pairs a second, encoder shared", "shared_training", "pairs_per_second"),
        ("Source tokens a timed pair", "training", "source_tokens_per_pair"),
        ("Peak memory in GB, independent", "training", "peak_memory_gb"),
        ("Peak memory in GB, encoder shared", "shared_training", "peak_memory_gb"),
        ("% of matrix-product peak, independent", "training", "percent_of_peak"),
        ("% of matrix-product peak, encoder shared", "shared_training", "percent_of_peak"),
        ("Beam-4 sentences a second", "search", "sentences_per_second"),
        (
            f"The same, generating from {SHORTLIST} words",
            "shortlist_search",
            "sentences_per_second",
        ),
        ("Mean output tokens", "search", "mean_output_tokens"),
        ("Seconds to compile training, not counted above", "training", "compile_seconds"),
        ("Seconds to compile search, not counted above", "search", "compile_seconds"),
    ):
        ours = results[part][key]
        peer = results.get("peer", {}).get(part.rpartition("_")[2], {}).get(key)
        comparison = " | " if peer is None else f"{peer:.1f} | {ours / peer:.2f}"
        lines.append(f"| {label} | {ours:.1f} | {comparison} |")
    peak = f"{results['product_peak'] / 1e9:.0f} GFLOP/s on {results['cores']} cores"
    return "\n".join([*lines, "", f"The peak is {peak}. Our products include padding."])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", help="a Python that has OpenNMT-py 3.5.1")
    parser.add_argument("--data", default="data", help="the folder that holds msr/")
    parser.add_argument("--quick", action="store_true", help="check the script; write nothing")
    args = parser.parse_args()
    tree = settings.read_yaml(HERE / "configs/paper.yaml")
    config = settings.build(OpnetConfig, settings.override(tree, {"data.root": args.data}))
    workload, steps = load_workload(config, args.quick), 2 if args.quick else 48

    results: Result = {"cores": len(os.sched_getaffinity(0)), "jax": jax.__version__}
    if args.peer_python:
        results["peer"] = time_peer(args.peer_python, workload, args.quick)
    results["product_peak"] = in_new_process(product_peak)
    for part, shortlist in (("search", 0), ("shortlist_search", SHORTLIST)):
        results[part] = in_new_process(time_search, workload, shortlist)
    for part, batch in (("training", config.batch), ("shared_training", SHARED_BATCH)):
        results[part] = in_new_process(time_training, workload, batch, steps)
        reached = results[part]["product_operations_per_second"]
        results[part]["percent_of_peak"] = 100 * reached / results["product_peak"]
    if args.quick:
        print(table(results))
    else:
        report("benchmark_opnet", table(results))


if __name__ == "__main__":
    main()
