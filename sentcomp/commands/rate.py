"""Human rating. `rate export CORPUS OUTPUTS... --dir DIR` writes a blind, shuffled sheet for
each rater, and their key. `rate summarise KEY SHEET...` gives means, agreement and significance.
"""

import argparse
import dataclasses
import json
import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING

from sentcomp.corpora import options
from sentcomp.errors import InputError
from sentcomp.files import open_output
from sentcomp.files.header import column_key
from sentcomp.ratings.sheets import TEXT_COLUMNS, Key, read_sheet, sample_items, write_sheet

if TYPE_CHECKING:
    from sentcomp.ratings.summary import AspectSummary

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("export", "summarise", "summarize"))
    parser.add_argument("first", metavar="CORPUS|KEY")
    parser.add_argument("files", metavar="OUTPUTS|SHEET", nargs="+")
    add = parser.add_argument_group("export").add_argument
    add("--dir", type=Path, default=Path("ratings"), help="default: %(default)s")
    add("--sentences", type=int, default=30, metavar="N", help="default: %(default)s")
    add("--raters", type=int, default=3, metavar="N", help="default: %(default)s")
    add("--aspects", default="grammaticality,importance", help="default: %(default)s")
    add("--scale", default="1-5", metavar="LOW-HIGH", help="default: %(default)s")
    add("--with-reference", action="store_true", help="have the first reference rated too")
    add("--column", metavar="NAME", help="the outputs' column or key, if they are tables")
    add("--seed", type=options.seed, default=0, metavar="N", help="default: %(default)s")
    add = parser.add_argument_group("summarise").add_argument
    add("--format", choices=("table", "json"), default="table")
    add("-o", "--output", metavar="FILE", help="default: standard output")
    options.add_corpus_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.action == "export":
        _export(args)
    else:
        _summarise(args)


def _export(args: argparse.Namespace) -> None:
    scale = re.fullmatch(r"(\d+)-(\d+)", args.scale)
    if not scale or int(scale[1]) >= int(scale[2]):
        raise InputError(f"--scale is a range such as 1-5, not {args.scale!r}")
    aspects = [aspect.strip() for aspect in args.aspects.split(",")]
    columns = [*TEXT_COLUMNS, *map(column_key, aspects)]
    if len(set(columns)) < len(columns) or not all(aspect[:1].isalpha() for aspect in aspects):
        raise InputError(f"--aspects needs distinct names, none of {', '.join(TEXT_COLUMNS)}")
    if min(args.sentences, args.raters) < 1:
        raise InputError("--sentences and --raters are at least 1")
    if args.output:
        raise InputError("export writes several files; name their folder with --dir")
    key_path = args.dir / "key.json"
    sheets = [args.dir / f"sheet-{rater}.csv" for rater in range(1, args.raters + 1)]
    for path in (key_path, *sheets):
        if path.exists():
            raise InputError(f"{path} exists, and may hold raters' work; choose another --dir")

    examples, systems = options.read_corpus_and_systems(args.first, args.files, args)
    if args.with_reference:
        if not all(example.references for example in examples if example.text):
            raise InputError("--with-reference needs a reference for every sentence")
        systems["(reference)"] = ["".join(example.references[:1]) for example in examples]
    items = sample_items(examples, systems, args.sentences, args.seed)
    key = Key(list(systems), aspects, int(scale[1]), int(scale[2]), items)
    args.dir.mkdir(parents=True, exist_ok=True)
    key.save(key_path)
    for path in sheets:
        write_sheet(path, key, seed=f"{args.seed} {path.name}")
        print(path)
    logger.info("%d rows a sheet; keep %s from the raters", len(items), key_path)


def _summarise(args: argparse.Namespace) -> None:
    from sentcomp.ratings.summary import summarise

    if len({Path(path).resolve() for path in args.files}) < len(args.files):
        raise InputError("a sheet is given twice, which would inflate the agreement")
    key = Key.load(args.first)
    sheets = [read_sheet(path, key) for path in args.files]
    for path, sheet in zip(args.files, sheets, strict=True):
        if missing := len(key.items) * len(key.aspects) - len(sheet):
            logger.warning("%s: %d rating(s) missing", path, missing)
    summary = summarise(key, sheets)
    with open_output(args.output, [args.first, *args.files]) as stream:
        if args.format == "json":
            record = {aspect: dataclasses.asdict(result) for aspect, result in summary.items()}
            print(json.dumps(record, indent=2), file=stream)
        else:
            print(_as_table(summary), file=stream)


def _as_table(summary: dict[str, "AspectSummary"]) -> str:
    from tabulate import tabulate

    rows = [
        [aspect, result.alpha, name, system.sentences, system.mean, system.p_value]
        for aspect, result in summary.items()
        for name, system in result.systems.items()
    ]
    headers = ["aspect", "agreement", "system", "sentences", "mean", "p"]
    table = tabulate(rows, headers, floatfmt=["", ".2f", "", "", ".2f", ".2g"], missingval="-")
    return (
        f"{table}\n\nagreement: Krippendorff's alpha; p: Wilcoxon's test against the first system"
    )
