"""A sweep's table and plot: each variant's mean and standard deviation over its seeds."""

import io
import json
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from etils import epath

from sentcomp.runs.manifest import write_whole
from sentcomp.sweeps.job import FORMAT_VERSION, Result
from sentcomp.sweeps.plan import Job


class Spread(NamedTuple):
    mean: float
    deviation: float | None  # one seed has none

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else None)

    def __str__(self) -> str:
        return f"{self.mean:.1f}" + ("" if self.deviation is None else f" ± {self.deviation:.1f}")


def write_report(jobs: Sequence[Job], results: Mapping[str, Result], workdir: epath.Path) -> str:
    """Writes results.md, results.json and results.png, and returns the table.

    `results` holds the finished jobs, by name.
    """
    variants: dict[str, list[Result | None]] = {}
    for job in jobs:
        variants.setdefault(job.variant, []).append(results.get(job.name))
    table = _table(variants, next(iter(results.values())))
    runs = [
        {"variant": job.variant, "seed": job.seed, **results[job.name]._asdict()}
        for job in jobs
        if job.name in results
    ]
    unfinished = [job.name for job in jobs if job.name not in results]
    record = {"format_version": FORMAT_VERSION, "runs": runs, "unfinished": unfinished}
    write_whole(workdir / "results.md", table)
    write_whole(workdir / "results.json", json.dumps(record, indent=2) + "\n")
    write_whole(workdir / "results.png", _plot(variants, jobs[0].evaluation.metrics[0]))
    return table


def _table(variants: Mapping[str, Sequence[Result | None]], example: Result) -> str:
    metrics = list(example.scores)
    rows = [["variant", "seeds", *metrics]]
    for name, runs in variants.items():
        if not (done := list(filter(None, runs))):
            rows.append([name, f"0 of {len(runs)}", *["-"] * len(metrics)])
            continue
        count = str(len(done)) + (f" of {len(runs)}" if len(done) < len(runs) else "")
        rows.append([name, count])
        for metric in metrics:
            own = Spread.of([run.scores[metric] for run in done])
            truncation = statistics.fmean(run.truncation[metric] for run in done)
            rows[-1].append(f"{own} ({truncation:.1f})")
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
    legend = "Mean ± standard deviation over seeds; in brackets, truncation at the same rate."
    return "\n".join([*lines, "", legend, f"`{example.signature}`", ""])


def _plot(variants: Mapping[str, Sequence[Result | None]], metric: str) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 1.4 + 0.35 * len(variants)), layout="constrained")
    axes = figure.subplots()
    marks: dict[str, Any] = {}
    for row, runs in enumerate(variants.values()):
        if done := list(filter(None, runs)):
            scores = [run.scores[metric] for run in done]
            truncation = statistics.fmean(run.truncation[metric] for run in done)
            mean, deviation = Spread.of(scores)
            marks = {
                "mean ± standard deviation": axes.errorbar(
                    mean, row, xerr=deviation, fmt="o", color="C0", capsize=3
                ),
                "one seed": axes.scatter(scores, [row] * len(scores), marker="|", color="black"),
                "truncation": axes.scatter(truncation, row, marker="x", color="C1"),
            }
    axes.set(xlabel=f"{metric} at the human rate", ylim=(len(variants) - 0.5, -0.5))
    axes.set_yticks(range(len(variants)), list(variants))
    axes.grid(axis="x", alpha=0.3)
    figure.legend(marks.values(), marks, loc="outside upper center", ncols=3, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=150)
    return image.getvalue()
