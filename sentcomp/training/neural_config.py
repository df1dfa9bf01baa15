"""The config of a neural scorer."""

from dataclasses import dataclass, field
from typing import Literal

from opnet_jax.training.config import TrainConfig
from sentcomp.neural.config import HEADLINE_RATE, TRIMMING_RATE, ScoringConfig, TaggerConfig
from sentcomp.neural.inputs import LENGTHS
from sentcomp.pipelines import DEFAULT_PIPELINE
from sentcomp.training.data import CorpusFile, DataConfig
from sentcomp.training.rcgf_config import ConstraintsConfig


@dataclass(frozen=True)
class SentenceBatchConfig:
    sources: int = 32
    lengths: tuple[int, ...] = LENGTHS  # to pad to; fewer compile sooner and step more slowly

    def __post_init__(self) -> None:
        if min((self.sources, *self.lengths)) < 1:
            raise ValueError("sources and lengths must be at least 1")


@dataclass(frozen=True)
class TeacherConfig:
    model: str | None = None  # a neural model, whose probabilities are learned beside the pairs
    unlabelled: tuple[CorpusFile, ...] = ()  # files of sentences, or of pairs
    rates: tuple[float, ...] = (HEADLINE_RATE, TRIMMING_RATE)  # each sentence is taught at each

    def __post_init__(self) -> None:
        if bool(self.model) != bool(self.unlabelled):
            raise ValueError("model and unlabelled need each other")
        if not self.rates or not all(0 < rate <= 1 for rate in self.rates):
            raise ValueError("rates must be above 0 and at most 1")


@dataclass(frozen=True)
class NeuralConfig:
    data: DataConfig
    method: Literal["neural"] = "neural"
    seed: int = 0
    init_from: str | None = None  # a run, an exported model, or "neural" for the shipped one
    parser: str = DEFAULT_PIPELINE
    constraints: ConstraintsConfig = field(default_factory=ConstraintsConfig)
    model: TaggerConfig = field(default_factory=TaggerConfig)
    teacher: TeacherConfig = field(default_factory=TeacherConfig)
    batch: SentenceBatchConfig = field(default_factory=SentenceBatchConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
    search: ScoringConfig = field(default_factory=ScoringConfig)

    def __post_init__(self) -> None:
        if self.train.precision != "float32":
            raise ValueError("a neural scorer's precision is set by model.products")
