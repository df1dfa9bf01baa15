"""Scores systems' outputs against a corpus's references.

Each system is shown beside truncation at its own length, and tested against the first system.
"""

import argparse
import dataclasses
import json
import logging
from typing import TYPE_CHECKING

from sentcomp.corpora import options
from sentcomp.errors import InputError
from sentcomp.files import open_output

if TYPE_CHECKING:
    from sentcomp.metrics.comparison import Comparison, Scores

logger = logging.getLogger(__name__)

_DEFAULT_METRICS = "rate,human_rate,word_f1,bigram_f1,rouge1,rouge2,rougeL,bleu,sari"
_COMPARABLE_RATE_GAP = 1.0  # percentage points


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help="sources and references: JSON Lines, CSV or TSV")
    add("outputs", metavar="OUTPUTS", nargs="+", help="a system's output for each sentence")
    add("--metrics", metavar="A,B", default=_DEFAULT_METRICS, help="default: %(default)s")
    add("--gr-f1", action="store_true", help="also score grammatical relations, which parses")
    add("--parser", metavar="PIPELINE", help="spaCy pipeline for GR-F1 (default: en_core_web_md)")
    add("--column", metavar="NAME", help="the outputs' column or key, if they are tables")
    add("--no-truncation", action="store_true", help="leave out the truncation baselines")
    add("--seed", type=options.seed, default=0, metavar="N", help="for the bootstrap (default: 0)")
    add("--format", choices=("table", "json"), default="table")
    add("-o", "--output", metavar="FILE", help="default: standard output")
    options.add_corpus_options(parser)


def run(args: argparse.Namespace) -> None:
    from sentcomp.metrics.comparison import compare
    from sentcomp.metrics.registry import build_metrics

    names = args.metrics.replace(",", " ").split() + ["gr_f1"] * bool(args.gr_f1 or args.parser)
    if not names:
        raise InputError("--metrics names no metric")
    examples, systems = options.read_corpus_and_systems(args.corpus, args.outputs, args)
    inputs = list(filter(None, [args.corpus, args.references, *args.outputs]))
    with open_output(args.output, inputs) as stream:
        parser = None
        if args.parser:
            from sentcomp.pipelines import load_pipeline

            parser = load_pipeline(args.parser)
        metrics = build_metrics(names, parser)
        comparison = compare(
            examples, systems, metrics, with_truncation=not args.no_truncation, seed=args.seed
        )
        if args.format == "json":
            print(json.dumps(dataclasses.asdict(comparison), indent=2), file=stream)
        else:
            print(_as_table(comparison), file=stream)
    rates = [system.scores.get("rate", 0.0) for system in comparison.systems]
    if (gap := max(rates) - min(rates)) > _COMPARABLE_RATE_GAP:
        logger.warning("the rates differ by %.1f points, and length alone moves every score", gap)


def _as_table(comparison: "Comparison") -> str:
    from tabulate import tabulate

    rows = []
    for system in comparison.systems:
        rows.append([system.name, *_cells(system)])
        if system.truncation:
            rows.append(["└ truncation", *_cells(system.truncation)])
    headers = ["system", *comparison.systems[0].scores]
    lines = [tabulate(rows, headers, disable_numparse=True), ""]
    against = ["a system against the first"] * (len(comparison.systems) > 1)
    against += ["truncation against its system"] * bool(comparison.systems[0].truncation)
    if against:
        lines.append(f"* p < 0.05, ** p < 0.01: {', '.join(against)}")
    return "\n".join([*lines, comparison.signature])


def _cells(result: "Scores") -> list[str]:
    cells = []
    for name, score in result.scores.items():
        p_value = result.p_values.get(name, 1.0)
        cells.append(f"{score:.1f}" + "*" * ((p_value < 0.05) + (p_value < 0.01)))
    return cells
