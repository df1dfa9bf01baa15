"""The `sentcomp` command: dispatch, and one-line errors."""

import argparse
import atexit
import gc
import importlib
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from sentcomp.errors import InputError

COMMANDS = {
    "compress": "shorten each line of text",
    "prepare": "download a public corpus, or convert your own pairs",
    "train": "train a model, or resume its run",
    "evaluate": "score outputs against a corpus's references",
    "sweep": "train and compare variants of a config",
    "export": "turn a run into a small model for decoding",
    "rate": "make blind rating sheets, and summarise filled ones",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def _run(argv: Sequence[str]) -> None:
    if argv and argv[0] in COMMANDS:
        # Only the chosen command is imported, which keeps start-up short.
        command = importlib.import_module(f"sentcomp.commands.{argv[0]}")
        parser = _Parser(prog=f"sentcomp {argv[0]}", description=command.__doc__)
        command.add_arguments(parser)
        command.run(parser.parse_intermixed_args(argv[1:]))
        return
    from importlib.metadata import version

    parser = _Parser(prog="sentcomp", description="Make sentences shorter.")
    parser.add_argument("--version", action="version", version=f"sentcomp {version('sentcomp')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(argv)


def _show_notices() -> None:
    for package in ("sentcomp", "opnet_jax", "rcgf"):
        logger = logging.getLogger(package)
        logger.handlers = [logging.StreamHandler()]
        logger.setLevel(logging.INFO)
        logger.propagate = False


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    _show_notices()
    # Importing JAX and spaCy makes a million objects that live to the end. Scanning them for
    # garbage, as they are made and again at exit, is a fifth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        _run(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more at exit, which would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (InputError, OSError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}"
        print("sentcomp:", " ".join(cause.splitlines()), file=sys.stderr)
        return 2
    return 0
