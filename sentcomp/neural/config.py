"""What to build on a pretrained encoder."""

from dataclasses import dataclass

from opnet_jax.products import Precision

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# The rate signal moves between two learned vectors: a headline's style, and light trimming.
HEADLINE_RATE, TRIMMING_RATE = 0.42, 0.7


@dataclass(frozen=True)
class TaggerConfig:
    encoder: str = DEFAULT_ENCODER  # a name on the Hugging Face Hub, or a folder
    rank: int = 64  # of each matrix's adapter
    head_size: int = 256
    dropout: float = 0.1
    syntax: bool = True  # the encoder also sees the parse
    products: Precision = "auto"  # the operands of the encoder's matrix products

    def __post_init__(self) -> None:
        if min(self.rank, self.head_size) < 1:
            raise ValueError("rank and head_size must be at least 1")
        if not 0 <= self.dropout < 1:
            raise ValueError("dropout must be at least 0 and below 1")


@dataclass(frozen=True)
class ScoringConfig:
    bigram_worth: float = 0.2  # of a bigram shared with a person's compression, against a word
    threshold: float = 0.7  # what a word has to earn to stay, when no length is asked for

    def __post_init__(self) -> None:
        if min(self.bigram_worth, self.threshold) < 0:
            raise ValueError("bigram_worth and threshold must not be negative")
