"""Turn a run into a small model for decoding, without its optimiser state, logs or checkpoints."""

import argparse


def _checkpoint(text: str) -> str | int:
    if text.isdecimal():
        return int(text)
    if text not in ("best", "latest"):
        raise argparse.ArgumentTypeError(f"expected best, latest or a step, not {text!r}")
    return text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN_DIR", help="local, or gs://")
    add("model", metavar="MODEL_DIR", help="a new or empty folder; local, or gs://")
    add("--checkpoint", type=_checkpoint, metavar="best|latest|STEP", help="default: best")
    add(
        "--precision",
        choices=("float16", "float32"),
        default="float16",
        help="of a network's stored weights (default: float16)",
    )


def run(args: argparse.Namespace) -> None:
    from sentcomp.runs.export import export

    export(args.run, args.model, args.checkpoint, args.precision)
