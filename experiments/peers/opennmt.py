"""Times OpenNMT-py's GRU pointer-generator. `benchmark_opnet.py` runs it in the peer's Python.

It reads `job.json` and the token files from the folder it is given, and adds `peer.json`.
Wherever the two systems cannot be matched, the peer gets the cheaper side: its encoder has
`hidden_size` units for both directions together, it has no coverage, and its training batches
are built before the clock starts.
"""

import functools
import io
import itertools
import json
import os
import resource
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from onmt import opts, train_single
from onmt.constants import CorpusTask
from onmt.inputters.dynamic_iterator import build_dynamic_dataset_iter
from onmt.model_builder import build_model
from onmt.trainer import build_trainer
from onmt.translate import GNMTGlobalScorer, Translator
from onmt.utils.optimizers import Optimizer
from onmt.utils.parse import ArgumentParser

_WARM_UP_STEPS = 2


def parse(add_options: Any, settings: dict[str, Any]) -> Any:
    parser = ArgumentParser()
    add_options(parser)
    arguments = []
    for key, value in settings.items():
        arguments += [f"--{key}"] if value is True else [f"--{key}", str(value)]
    return parser.parse_args(arguments)


def training_options(job: dict[str, Any]) -> Any:
    options = parse(
        opts.train_opts,
        {
            "data": json.dumps({"train": {"path_src": "train.src", "path_tgt": "train.tgt"}}),
            "src_vocab": "vocabulary.txt",
            "src_vocab_size": job["vocabulary_size"],
            "vocab_size_multiple": 1,
            "share_vocab": True,
            "share_embeddings": True,
            "encoder_type": "brnn",
            "rnn_type": "GRU",
            "layers": 1,
            "word_vec_size": job["embedding_size"],
            "hidden_size": job["hidden_size"],
            "dropout": job["dropout"],
            "global_attention": "mlp",
            "copy_attn": True,
            "reuse_copy_attn": True,
            "optim": "sgd",
            "learning_rate": job["learning_rate"],
            "batch_size": job["batch_size"],
            "bucket_size": job["pairs"],  # the whole corpus is sorted by length
            "num_workers": 0,
            "seed": 1,
        },
    )
    ArgumentParser.validate_train_opts(options)
    ArgumentParser.update_model_opts(options)
    ArgumentParser.validate_model_opts(options)
    return options


def time_training(job: dict[str, Any], options: Any, vocabularies: Any) -> dict[str, Any]:
    model = build_model(options, options, vocabularies, None, -1)
    trainer = build_trainer(options, -1, model, vocabularies, Optimizer.from_opt(model, options))
    stream = build_dynamic_dataset_iter(options, {}, vocabularies, copy=True)
    epoch = list(itertools.takewhile(lambda item: item[1] == 0, stream))
    # Evenly spaced by length, so that a few batches stand for the epoch.
    epoch.sort(key=lambda item: item[0]["src"].numel() + item[0]["tgt"].numel())
    steps = job["steps"]
    timed = [epoch[int((step + 0.5) * len(epoch) / steps)] for step in range(steps)]
    trainer.train(timed[-_WARM_UP_STEPS:], train_steps=0)
    start = time.perf_counter()
    trainer.train(timed, train_steps=0)
    seconds = time.perf_counter() - start
    pairs = sum(len(batch["src"]) for batch, _ in timed)
    return {
        "pairs_per_second": pairs / seconds,
        "timed_pairs": pairs,
        "source_tokens_per_pair": sum(int(batch["srclen"].sum()) for batch, _ in timed) / pairs,
        "peak_memory_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "vocabulary_size": len(vocabularies["tgt"]),
    }


def time_search(
    job: dict[str, Any], model_options: Any, vocabularies: Any, sources: list[str], batch_size: int
) -> dict[str, Any]:
    Path("search.src").write_text("".join(f"{line}\n" for line in sources), encoding="utf-8")
    options = parse(
        opts.translate_opts,
        {
            "model": "unused",
            "src": "search.src",
            "beam_size": job["beam_size"],
            "batch_size": batch_size,
            "max_length_ratio": 0,
        },
    )
    ArgumentParser.validate_translate_opts(options)
    ArgumentParser._get_all_transform_translate(options)
    # Version 3.5.1 cannot load a pointer-generator's checkpoint, so the model is built in place.
    model = build_model(model_options, model_options, vocabularies, None, -1).eval()
    scorer = GNMTGlobalScorer.from_opt(options)
    translator = Translator.from_opt(
        model, vocabularies, options, model_options, scorer, io.StringIO(), report_score=False
    )
    translate_batch = translator.translate_batch

    def translate_to_length(batch: dict[str, Any], attn_debug: bool) -> Any:
        length = round(job["length_ratio"] * float(batch["srclen"].float().mean()))
        translator.min_length, translator.max_length = length, length + 1  # one step to end
        return translate_batch(batch, attn_debug)

    translator.translate_batch = translate_to_length
    start = time.perf_counter()
    batches = build_dynamic_dataset_iter(
        options, {}, vocabularies, task=CorpusTask.INFER, copy=True
    )
    _, outputs = translator._translate(batches)
    seconds = time.perf_counter() - start
    return {
        "sentences_per_second": len(outputs) / seconds,
        "sentences": len(outputs),
        "mean_output_tokens": sum(len(best.split()) for best, *_ in outputs) / len(outputs),
        "batch_size": batch_size,
    }


def main() -> None:
    os.chdir(sys.argv[1])
    job = json.loads(Path("job.json").read_text())
    torch.set_num_threads(job["cores"])
    options = training_options(job)
    train_single.configure_process(options, -1)
    _, vocabularies, _ = train_single._init_train(options)
    training = time_training(job, options, vocabularies)
    search = functools.partial(time_search, job, options, vocabularies)

    sources = Path("test.src").read_text(encoding="utf-8").splitlines()
    # Sources of middling length batch as tightly as the whole sorted split will.
    by_length = sorted(sources, key=lambda source: len(source.split()))
    trial = by_length[len(sources) // 2 :][: max(job["search_batch_sizes"])]
    search(trial[:4], 4)  # warm-up
    trials = [search(trial, size) for size in job["search_batch_sizes"]]
    best = max(trials, key=lambda result: result["sentences_per_second"])
    results = {
        "versions": {name: version(name) for name in ("OpenNMT-py", "torch")},
        "training": training,
        "search_trials": trials,
        "search": search(sources, best["batch_size"]),
    }
    Path("peer.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
