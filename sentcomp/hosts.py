"""The options that join several hosts through `jax.distributed`."""

import argparse
import re

from sentcomp.errors import InputError


def add_host_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("several hosts (run the same command on each)")
    group.add_argument(
        "--coordinator",
        metavar="HOST:PORT",
        help="host 0's address, or `auto` on a TPU pod or under Slurm",
    )
    group.add_argument("--hosts", type=int, metavar="N", help="how many there are")
    group.add_argument("--host-index", type=int, metavar="I", help="this one's number, from 0")


def join_hosts(args: argparse.Namespace) -> None:
    numbered = args.hosts is not None and args.host_index is not None
    if args.coordinator is None and args.hosts is None and args.host_index is None:
        return
    if args.coordinator != "auto" and not (args.coordinator and numbered):
        raise InputError("--coordinator HOST:PORT, --hosts and --host-index go together")
    if numbered and not 0 <= args.host_index < args.hosts:
        raise InputError("--host-index must be at least 0 and below --hosts")
    if args.coordinator != "auto" and not re.fullmatch(r".+:\d+", args.coordinator):
        raise InputError(f"--coordinator should be HOST:PORT or auto, not {args.coordinator!r}")
    import jax

    # JAX would otherwise take SIGTERM for itself; the trainer saves on it.
    jax.config.update("jax_enable_preemption_service", False)
    try:
        if args.coordinator == "auto":
            jax.distributed.initialize()
        else:
            jax.distributed.initialize(
                args.coordinator,
                args.hosts,
                args.host_index,
                cluster_detection_method="deactivate",
                coordinator_bind_address=args.coordinator,
            )
    except (ValueError, RuntimeError) as error:
        raise InputError(f"could not join the other hosts: {error}") from error
