"""A sweep file, and the jobs it describes."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sentcomp import settings
from sentcomp.metrics.registry import METRIC_NAMES
from sentcomp.training.data import CorpusFile


@dataclass(frozen=True)
class Evaluation:
    corpus: CorpusFile  # looked for as the base config's data is
    metrics: tuple[str, ...] = ("word_f1", "bigram_f1", "rougeL", "bleu")  # the first is plotted
    settings: dict[str, Any] = field(default_factory=dict)  # as `sentcomp compress --set`

    def __post_init__(self) -> None:
        if not self.metrics or not set(self.metrics) <= set(METRIC_NAMES):
            raise ValueError(f"metrics should be some of {', '.join(METRIC_NAMES)}")


@dataclass(frozen=True)
class Job:
    variant: str
    seed: int
    config: dict[str, Any]
    evaluation: Evaluation

    @property
    def name(self) -> str:
        """Also the run's folder within the sweep's."""
        return f"{self.variant}/seed-{self.seed}"


@dataclass(frozen=True)
class Sweep:
    base: str  # a config, relative to the sweep file
    variants: dict[str, Any]  # each one's name and overrides
    evaluate: Evaluation
    seeds: tuple[int, ...] = (0,)
    overrides: dict[str, Any] = field(default_factory=dict)  # for every variant
    slurm: dict[str, Any] = field(default_factory=dict)  # submitit's SlurmExecutor parameters

    def __post_init__(self) -> None:
        if not self.variants:
            raise ValueError("variants should name at least one variant")
        for name, overrides in self.variants.items():
            if not isinstance(name, str) or not re.fullmatch(r"\w[\w.+=-]*", name):
                raise ValueError(f"the variant name {name!r} is not fit to name a folder")
            if not isinstance(overrides, dict | None):
                raise ValueError(f"variants.{name} should hold `key: value` overrides")
        if not self.seeds or len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds should list at least one seed, and none twice")

    def jobs(self, folder: Path, overrides: settings.Tree) -> list[Job]:
        """Seed by seed, so that a sweep stopped early has tried every variant.

        A variant's own overrides come last: nothing set for all runs can undo an ablation.
        """
        base = settings.read_yaml(folder / self.base)
        base = settings.override(base, settings.flatten(self.overrides))
        base = settings.override(base, overrides)
        return [
            Job(
                name,
                seed,
                settings.override(base, {**settings.flatten(own or {}), "seed": seed}),
                self.evaluate,
            )
            for seed in self.seeds
            for name, own in self.variants.items()
        ]
