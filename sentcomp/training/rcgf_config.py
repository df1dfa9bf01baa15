"""The config of a flipping model."""

from dataclasses import dataclass, field
from typing import Any, Literal

from rcgf.rules import RuleSet
from rcgf.scorers.kneser_ney import KneserNeyConfig
from sentcomp.errors import InputError
from sentcomp.pipelines import DEFAULT_PIPELINE
from sentcomp.runs.rcgf import read_rules
from sentcomp.training.data import CorpusFile, DataConfig


@dataclass(frozen=True)
class ConstraintsConfig:
    rules: str = "default"  # a preset or a file
    without: tuple[str, ...] = ()  # rules or families to leave out

    def resolved(self) -> dict[str, Any]:
        """The rules as data that stands alone."""
        data = read_rules(self.rules)
        try:
            kept = RuleSet.from_data(data).without(self.without).rules
        except ValueError as error:
            raise InputError(f"constraints.without: {error}") from error
        return data | {"rules": {rule.name: data["rules"][rule.name] for rule in kept}}


@dataclass(frozen=True)
class LanguageModelConfig(KneserNeyConfig):
    text: tuple[str, ...] = ()  # besides the training pairs: files of sentences, or of pairs
    arpa: str | None = None  # use this model instead of training one
    reach: int = 16  # a trigram that skips this many words backs off to its bigram

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.reach <= 128:
            raise ValueError("reach must be between 1 and 128")


@dataclass(frozen=True)
class PerceptronConfig:
    epochs: int = 5
    rate: float = 1.0
    bits: int = 20  # there are 2 ** bits weights

    def __post_init__(self) -> None:
        if self.epochs < 1 or self.rate <= 0 or not 8 <= self.bits <= 26:
            raise ValueError("epochs and rate must be above 0, and bits between 8 and 26")


@dataclass(frozen=True)
class LogisticConfig(PerceptronConfig):
    epochs: int = 3
    rate: float = 0.03
    extra_data: tuple[CorpusFile, ...] = ()  # pairs in another style, learned first
    extra_weight: float = 0.4  # the factor on what was learned from them
    teacher: str | None = None  # a neural model, whose probabilities are learned next
    unlabelled: tuple[CorpusFile, ...] = ()  # for the teacher: files of sentences, or of pairs

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.teacher) != bool(self.unlabelled):
            raise ValueError("teacher and unlabelled need each other")


@dataclass(frozen=True)
class RcgfConfig:
    data: DataConfig
    method: Literal["rcgf"] = "rcgf"
    seed: int = 0
    init_from: str | None = None  # reuse its language model and counts, and start from its weights
    parser: str = DEFAULT_PIPELINE
    constraints: ConstraintsConfig = field(default_factory=ConstraintsConfig)
    scorers: tuple[Literal["lm", "significance", "perceptron", "logistic"], ...] = (
        "lm",
        "significance",
        "perceptron",
    )
    language_model: LanguageModelConfig = field(default_factory=LanguageModelConfig)
    perceptron: PerceptronConfig = field(default_factory=PerceptronConfig)
    logistic: LogisticConfig = field(default_factory=LogisticConfig)
    default_ratio: float = 0.7  # the mean share of words kept when no length is asked for

    def __post_init__(self) -> None:
        if not self.scorers or not self.data.dev:
            raise ValueError(
                "scorers must name at least one, and data.dev the pairs to tune them on"
            )
        if not 0 < self.default_ratio < 1:
            raise ValueError("default_ratio must be between 0 and 1")
