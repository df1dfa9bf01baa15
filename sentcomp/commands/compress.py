"""Shorten text: a line out for each line in, from files or standard input."""

import argparse
import contextlib
import functools
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields

from sentcomp import settings
from sentcomp.bulk import formats, streams
from sentcomp.bulk.sharding import Hosts
from sentcomp.compressor import METHODS, Compressor
from sentcomp.errors import InputError, SentenceTooLong
from sentcomp.files import open_output
from sentcomp.hosts import add_host_arguments, join_hosts
from sentcomp.request import Request
from sentcomp.results import Compression

_WARNINGS_SHOWN = 20

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", default=["-"], metavar="FILE", help="default: standard input")

    add = parser.add_argument_group("model").add_argument
    add("--method", choices=METHODS, help="default: rcgf")
    add("--model", metavar="DIR", help="a training run or an exported model; implies the method")
    add("--checkpoint", metavar="best|latest|STEP", help="of a run; default: best")
    add(
        "--set",
        action="append",
        default=[],
        metavar="key=value",
        help="e.g. beam_size=8, restarts=64",
    )
    add("--seed", type=int, default=0, metavar="N")

    add = parser.add_argument_group("length (default: about 70 percent of the words)").add_argument
    add("--ratio", type=float, metavar="R", help="at most ceil(R x words) words in each line")
    add("--max-words", type=int, metavar="N", help="at most N words in each line")
    add("--max-chars", type=int, metavar="N", help="at most N characters in each line")
    add(
        "--mean-ratio",
        type=float,
        metavar="R",
        help="keep this share of words, on average over lines",
    )

    add = parser.add_argument_group("content").add_argument
    add("--keep", action="append", default=[], metavar="PHRASE", help="always keep it; repeatable")
    add("--drop", action="append", default=[], metavar="PHRASE", help="delete it; repeatable")
    add("--n-best", type=int, default=1, metavar="K", help="K outputs, tab-separated in text")

    add = parser.add_argument_group("input and output").add_argument
    add("--pretokenized", action="store_true", help="a line is one sentence, split at spaces")
    add("--document", action="store_true", help="hard-wrapped prose, with one budget for the file")
    add("--column", metavar="NAME", help="the text column or key of CSV, TSV or JSON Lines")
    add("--format", choices=("text", "jsonl", "html"), default="text")
    add("--show-edits", action="store_true", help="show deleted words too, struck through")
    add("-o", "--output", metavar="FILE", help="default: standard output")
    add_host_arguments(parser)


def run(args: argparse.Namespace) -> None:
    options = {field.name: getattr(args, field.name) for field in fields(Request)}
    Request(**options)  # fails before anything is loaded
    if args.show_edits and (args.format != "text" or args.column):
        raise InputError("--show-edits is for plain text; jsonl and html hold the edits already")
    overrides = settings.parse_overrides(args.set)

    @functools.cache  # loaded at the first text, so that a bad file is refused at once
    def compressor() -> Compressor:
        model = args.model or args.method or "rcgf"
        return Compressor.load(
            model, method=args.method, checkpoint=args.checkpoint, settings=overrides
        )

    def compress(items: Sequence[streams.Item]) -> list[Compression]:
        loaded = compressor()
        try:
            return loaded.compress([item.text for item in items], **options)
        except SentenceTooLong as error:
            culprit = next(item for item in items if error.beginning in item.text)
            raise InputError(f"{culprit.place}: {error}") from error

    join_hosts(args)
    hosts = Hosts(joined=args.coordinator is not None)
    if hosts.count > 1 and ("-" in args.files or args.mean_ratio):
        raise InputError("several hosts need the input as files, and cannot share a --mean-ratio")
    notices = _Notices()
    items = streams.read_items(args.files, args.column, args.document)
    chunks = (
        [list(items)] if args.mean_ratio else streams.chunked(items, hosts.count, "-" in args.files)
    )
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(
            open_output(args.output if hosts.is_first else None, args.files)
        )
        writer = formats.make_writer(args.format, output, args.show_edits)
        advance = stack.enter_context(streams.progress(args.files, output))
        for chunk in chunks:
            results = hosts.share(compress, chunk)
            for item, result in zip(chunk, results, strict=True) if hosts.is_first else ():
                writer.write(item, result)
                notices.add(item, result)
            output.flush()
            advance(chunk)
        compressor()  # with no input at all, a wrong model should still be reported
        if hosts.is_first:
            writer.finish()
    notices.summarise()


class _Notices:
    def __init__(self) -> None:
        self._warnings = 0
        self._relaxed: Counter[str] = Counter()

    def add(self, item: streams.Item, result: Compression) -> None:
        self._relaxed.update(result.relaxed)
        for warning in result.warnings:
            self._warnings += 1
            if self._warnings <= _WARNINGS_SHOWN:
                logger.warning("%s: %s", item.place, warning)

    def summarise(self) -> None:
        if (hidden := self._warnings - _WARNINGS_SHOWN) > 0:
            logger.warning("and %d more warnings, which --format jsonl lists", hidden)
        if self._relaxed:
            counts = ", ".join(f"{rule} ({n})" for rule, n in self._relaxed.most_common())
            logger.warning(
                "rules relaxed to meet the request, with the number of lines: %s", counts
            )
