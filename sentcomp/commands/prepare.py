"""Writes DIR/NAME/{train,dev,test}.jsonl from a public corpus or from your own pairs."""

import argparse
import logging
from pathlib import Path

from sentcomp.corpora import options
from sentcomp.corpora.preparation import PUBLIC_CORPORA, build_public, split_pairs, write_corpus
from sentcomp.errors import InputError

logger = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.1
_PUBLIC_OPTIONS = ("from", "mirror", "skip_large")
_OWN_OPTIONS = ("split", "dev", "test", "seed", "references", "text_column", "reference_column")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpora", metavar="CORPUS", nargs="+", help=f"{', '.join(PUBLIC_CORPORA)}, or a file")
    add("--data-dir", type=Path, default=Path("data"), metavar="DIR", help="default: data")
    add("--name", help="the corpus's folder in DIR (default: its own name)")
    add("--force", action="store_true", help="replace splits that exist with other content")
    add = parser.add_argument_group("a public corpus").add_argument
    add("--from", type=Path, metavar="PATH", help="a manual download, or a folder that holds it")
    add("--mirror", metavar="URL", help="download the release's files from under this address")
    add("--skip-large", action="store_true", default=None, help="google without train-large")
    add = parser.add_argument_group("your own pairs").add_argument
    add("--split", choices=("train", "dev", "test"), help="write the whole file as this split")
    add("--dev", type=float, metavar="SHARE", help=f"default: {_HELD_OUT_SHARE}")
    add("--test", type=float, metavar="SHARE", help=f"default: {_HELD_OUT_SHARE}")
    add("--seed", type=options.seed, metavar="N", help="for the split (default: 0)")
    options.add_corpus_options(parser)


def run(args: argparse.Namespace) -> None:
    _check(args)
    for corpus in args.corpora:
        if corpus in PUBLIC_CORPORA:
            _prepare_public(corpus, args)
        else:
            _prepare_own(corpus, args)


def _check(args: argparse.Namespace) -> None:
    own = [corpus for corpus in args.corpora if corpus not in PUBLIC_CORPORA]
    for corpus in own:
        if corpus != "-" and not Path(corpus).exists():
            raise InputError(f"{corpus} is neither a file nor one of {', '.join(PUBLIC_CORPORA)}")
    if len(args.corpora) > 1 and (args.name or args.references):
        raise InputError("--name and --references go with a single corpus")
    if args.split and (args.dev, args.test) != (None, None):
        raise InputError("--split keeps the file whole, so --dev and --test do not apply")
    if args.mirror and not args.mirror.startswith(("http://", "https://")):
        raise InputError("--mirror takes an http or https address; for a local copy, use --from")
    unused = _OWN_OPTIONS * (not own) + _PUBLIC_OPTIONS * (len(own) == len(args.corpora))
    for option in unused:
        if getattr(args, option) is not None:
            raise InputError(f"--{option.replace('_', '-')} does not apply to {args.corpora[0]}")


def _prepare_public(corpus: str, args: argparse.Namespace) -> None:
    settings = {"source": getattr(args, "from"), "mirror": args.mirror}
    if corpus == "google":
        settings["large"] = not args.skip_large
    splits, credit = build_public(corpus, args.data_dir / "downloads", **settings)
    write_corpus(args.data_dir / (args.name or corpus), splits, credit, [], args.force)
    logger.info("%s: %s. %s.", corpus, credit["credit"], credit["terms"])


def _prepare_own(path: str, args: argparse.Namespace) -> None:
    if path == "-" and not args.name:
        raise InputError("pairs on standard input need a --name")
    examples = options.read_corpus(path, args, skip_empty=True)
    if args.split:
        splits = {args.split: examples}
    else:
        dev, test = (_HELD_OUT_SHARE if share is None else share for share in (args.dev, args.test))
        splits = split_pairs(examples, dev, test, args.seed or 0)
    name = args.name or Path(path.removesuffix(".gz")).stem
    inputs = list(filter(None, [path, args.references]))
    write_corpus(args.data_dir / name, splits, {}, inputs, args.force)
