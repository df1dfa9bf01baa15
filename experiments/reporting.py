"""Where the scripts read corpora and leave their results."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from tabulate import tabulate

RESULTS = Path(__file__).parents[1] / "docs/results"

Result = TypeVar("Result")


def table(rows: Sequence[Mapping[str, object]], digits: str = ".1f") -> str:
    cells = [
        {k: f"{v:{digits}}" if isinstance(v, float) else v for k, v in r.items()} for r in rows
    ]
    return tabulate(cells, headers="keys", tablefmt="github", disable_numparse=True)


def report(name: str, *sections: str) -> None:
    text = "\n\n".join(sections) + "\n"
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.md").write_text(text, encoding="utf-8")
    print(text)


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started
