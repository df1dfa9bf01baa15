"""Text in, text out: throughput against LLMLingua-2, start-up time, and how both scale."""

import argparse
import functools
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from reporting import report, table, timed

from sentcomp import Compressor
from sentcomp.corpora import read_pairs

COMPRESS = [sys.executable, "-m", "sentcomp", "compress"]
FLOOR = [sys.executable, "-c", "import jax, sentcomp.pipelines as p; p.load_pipeline()"]
SENTENCE = "The town library, which reopened last week, will lend garden tools to residents.\n"


def run(command: list[str], text: str) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    with tempfile.TemporaryFile() as file:
        file.write(text.encode())
        file.seek(0)
        process = functools.partial(
            subprocess.Popen, command, stdin=file, stdout=subprocess.DEVNULL
        )
        (_, status, usage), seconds = timed(lambda: os.wait4(process().pid, 0))
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return seconds, usage.ru_maxrss / 1024


def throughput(lines: list[str], peer_python: str, lm_disc: str) -> str:
    peer = [peer_python, str(Path(__file__).parent / "peers" / "llmlingua2.py")]
    seconds = {
        "LLMLingua-2's model": float(
            subprocess.check_output(peer, input="\n".join(lines), text=True)
        )
    }
    for name, model in {
        "rcgf": "rcgf",
        "rcgf, LM+Disc": lm_disc,
        "ilp": "ilp",
        "opnet": "opnet",
    }.items():
        compress = functools.partial(Compressor.load(model).compress, lines, pretokenized=True)
        compress()  # compiles
        seconds[name] = timed(compress)[1]
    slowest = next(iter(seconds.values()))
    return table(
        [
            {"System": name, "Sentences a second": len(lines) / own, "Speed / peer": slowest / own}
            for name, own in seconds.items()
        ]
    )


def start_up() -> str:
    run(COMPRESS, SENTENCE)  # fills the compilation cache
    rounds = [(run(FLOOR, "")[0], run(COMPRESS, SENTENCE)[0]) for _ in range(5)]
    floor, ours = map(statistics.median, zip(*rounds, strict=True))
    row = {"Import JAX, load the parser (s)": floor, "Compress one sentence (s)": ours}
    return table([{**row, "Ratio": ours / floor}], ".2f")


def scaling(lines: list[str]) -> str:
    long_sentence = "The depot shipped " + ", ".join(f"crate {i}" for i in range(498)) + " today."
    inputs = {
        "2,000 lines": lines[:2000],
        "20,000 lines": lines[:20000],
        "one sentence of 1,000 words": [long_sentence],
    }
    rows = []
    for name, own in inputs.items():
        if len(own) > 1:
            run(COMPRESS, "\n".join(sorted(own, key=len)[:: -len(own) // 100]))  # compiles
        seconds, memory = run(COMPRESS, "\n".join(own))
        rows.append({"Input": name, "Seconds": seconds, "Peak memory (MB)": round(memory)})
    return table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="data", type=Path)
    parser.add_argument("--peer-python", required=True, help="one with torch and transformers")
    parser.add_argument("--workdir", default="runs/rcgf-paper", help="the LM+Disc run")
    args = parser.parse_args()

    def texts(name: str) -> list[str]:
        return [example.text for example in read_pairs(args.data / name)]

    # The subprocesses go first: a child's peak memory starts from its parent's.
    news = texts("google/train.jsonl")
    sections = [start_up(), scaling(news * (20000 // len(news) + 1))]
    clarke = texts("clarke-written/test.jsonl") + texts("clarke-spoken/test.jsonl")
    report("benchmark_compress", throughput(clarke, args.peer_python, args.workdir), *sections)


if __name__ == "__main__":
    main()
