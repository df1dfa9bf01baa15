"""Train the model that a YAML config describes. Running the same command again resumes it."""

import argparse

from sentcomp import settings
from sentcomp.allocator import keep_freed_memory
from sentcomp.hosts import add_host_arguments, join_hosts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG")
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="e.g. train.steps=500")
    parser.add_argument("--workdir", required=True, metavar="DIR", help="local, or gs://")
    add_host_arguments(parser)


def run(args: argparse.Namespace) -> None:
    keep_freed_memory()
    overrides = settings.parse_overrides(args.overrides)
    tree = settings.override(settings.read_yaml(args.config), overrides)
    join_hosts(args)

    from opnet_jax.training.loop import Interrupted
    from sentcomp.training.dispatch import train

    try:
        train(tree, args.workdir)
    except Interrupted as interruption:
        raise SystemExit(128 + interruption.signal_number) from None
