"""The config of a neural scorer."""

from dataclasses import dataclass, field
from typing import Literal

from opnet_jax.training.config import TrainConfig
from sentcomp.neural.config import ScoringConfig, TaggerConfig
from sentcomp.pipelines import DEFAULT_PIPELINE
from sentcomp.training.data import DataConfig
from sentcomp.training.rcgf_config import ConstraintsConfig


@dataclass(frozen=True)
class SentenceBatchConfig:
    sources: int = 32

    def __post_init__(self) -> None:
        if self.sources < 1:
            raise ValueError("sources must be at least 1")


@dataclass(frozen=True)
class NeuralConfig:
    data: DataConfig
    method: Literal["neural"] = "neural"
    seed: int = 0
    init_from: str | None = None  # a run, an exported model, or "neural" for the shipped one
    parser: str = DEFAULT_PIPELINE
    constraints: ConstraintsConfig = field(default_factory=ConstraintsConfig)
    model: TaggerConfig = field(default_factory=TaggerConfig)
    batch: SentenceBatchConfig = field(default_factory=SentenceBatchConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
    search: ScoringConfig = field(default_factory=ScoringConfig)

    def __post_init__(self) -> None:
        if self.train.precision != "float32":
            raise ValueError("a neural scorer's precision is set by model.products")
