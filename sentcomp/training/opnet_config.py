"""The config of an Operation Network, a Pointer-Generator or a Seq2Seq model."""

from dataclasses import dataclass, field
from typing import Literal

from opnet_jax.config import ModelConfig, SearchConfig
from opnet_jax.training.config import TrainConfig
from opnet_jax.vocabulary import VocabularyConfig
from sentcomp.training.data import CorpusFile, DataConfig


@dataclass(frozen=True)
class BatchConfig:
    sources: int = 32
    references: int = 1  # above 1, a source's references come together and share its encoding
    max_tokens: int = 96  # longer pairs are skipped

    def __post_init__(self) -> None:
        if min(self.sources, self.references, self.max_tokens) < 1:
            raise ValueError("sources, references and max_tokens must be at least 1")


@dataclass(frozen=True)
class AlignerConfig:
    lemmas: str | None = None  # a spaCy pipeline
    vectors: str | None = None  # a spaCy pipeline or a file
    min_similarity: float = 0.65


@dataclass(frozen=True)
class OpnetConfig:
    data: DataConfig
    method: Literal["opnet"] = "opnet"
    seed: int = 0
    init_from: str | None = None  # a run, an exported model, or "opnet" for the shipped one
    embeddings: str | None = None  # a spaCy pipeline or a file
    vocabulary: VocabularyConfig = field(default_factory=VocabularyConfig)
    vocabulary_data: tuple[CorpusFile, ...] = ()  # if not data.train: for later fine-tuning
    aligner: AlignerConfig = field(default_factory=AlignerConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    batch: BatchConfig = field(default_factory=BatchConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
    search: SearchConfig = field(default_factory=SearchConfig)
