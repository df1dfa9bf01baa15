"""The command-line options shared by the commands that read a corpus."""

import argparse

from sentcomp.corpora.outputs import read_systems
from sentcomp.corpora.pairs import Example, read_pairs
from sentcomp.errors import InputError


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a corpus in a layout of your own")
    group.add_argument("--references", metavar="FILE", help="a reference for each line of CORPUS")
    group.add_argument("--text-column", metavar="NAME", help="the sources' column or key")
    group.add_argument(
        "--reference-column", metavar="NAME", help="the references' column; commas separate several"
    )


def read_corpus(path: str, args: argparse.Namespace, *, skip_empty: bool) -> list[Example]:
    return read_pairs(
        path,
        args.references,
        text_column=args.text_column,
        reference_column=args.reference_column,
        skip_empty=skip_empty,
    )


def read_corpus_and_systems(
    corpus: str, outputs: list[str], args: argparse.Namespace
) -> tuple[list[Example], dict[str, list[str]]]:
    if [corpus, args.references, *outputs].count("-") > 1:
        raise InputError("only one file can be standard input")
    examples = read_corpus(corpus, args, skip_empty=False)  # the outputs have a line for each row
    return examples, read_systems(outputs, len(examples), args.column)


def seed(text: str) -> int:
    """An argument type."""
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)
