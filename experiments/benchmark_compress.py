"""The `compress` command's start-up time, and how its time and memory grow with the input."""

import argparse
import functools
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from reporting import report, table, timed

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
    news = [example.text for example in read_pairs(parser.parse_args().data / "google/train.jsonl")]
    report("benchmark_compress", start_up(), scaling(news * (20000 // len(news) + 1)))


if __name__ == "__main__":
    main()
