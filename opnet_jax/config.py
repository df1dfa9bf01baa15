"""What to build, and how to search."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ModelConfig:
    """The defaults are Section 5.3's."""

    architecture: Literal["opnet", "pointer_generator", "seq2seq"] = "opnet"
    embedding_size: int = 300
    hidden_size: int = 256
    dropout: float = 0.5
    sampled_vocabulary: int = 4096  # words in the training softmax; 0 for all of them

    # Switches for ablating the Operation Network.
    delete_mask: bool = True  # Eq. 12
    delete_loss: bool = True  # Eq. 15
    switch_supervision: bool = True  # Eq. 16 to 18; without it, the likelihood of Eq. 13

    # Beyond the paper.
    encoder_layers: int = 1
    tied_embeddings: bool = False
    case_embedding: bool = False
    copy_feedback: bool = False  # tell the decoder which position it copied last
    length_signal: bool = False  # tell the decoder how many words remain
    length_jitter: float = 0.0  # its error in training, as a share of the target's length

    def __post_init__(self) -> None:
        for name in ("embedding_size", "hidden_size", "encoder_layers"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 1")
        if not 0 <= self.dropout < 1:
            raise ValueError("dropout must be at least 0 and below 1")
        if min(self.sampled_vocabulary, self.length_jitter) < 0:
            raise ValueError("sampled_vocabulary and length_jitter must not be negative")
        if self.copy_feedback and not self.copies:
            raise ValueError("copy_feedback needs an architecture that copies")

    @property
    def copies(self) -> bool:
        return self.architecture != "seq2seq"

    @property
    def deletes(self) -> bool:
        return self.architecture == "opnet"

    @property
    def covers(self) -> bool:
        return self.architecture == "pointer_generator"

    @property
    def supervises_switch(self) -> bool:
        return self.architecture == "opnet" and self.switch_supervision


@dataclass(frozen=True)
class SearchConfig:
    beam_size: int = 4
    generate_bonus: float = 0.0  # added to the log-probability of an output's first new word
    keep_weight: float = 0.0  # times `d` - 0.7, added to the log-probability of a copied word
    shortlist: int = 0  # generate only the vocabulary's first so many words; 0 for all

    def __post_init__(self) -> None:
        if self.shortlist and self.shortlist < 8:
            raise ValueError("shortlist must be 0, or at least 8")
        if not 1 <= self.beam_size <= 256:
            raise ValueError("beam_size must be between 1 and 256")
