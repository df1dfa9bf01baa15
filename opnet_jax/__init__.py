"""The Operation Network (Yu et al., 2018) and its two baselines, over plain tokens.

The trainer is in `opnet_jax.training`, apart, so that decoding does not import Orbax.
"""

from opnet_jax.alignment import Aligner
from opnet_jax.batch import Group, collate
from opnet_jax.config import ModelConfig, SearchConfig
from opnet_jax.rewriter import Request, Rewrite, Rewriter
from opnet_jax.vocabulary import Vocabulary, VocabularyConfig
from opnet_jax.weights import Blueprint

__all__ = [
    "Aligner",
    "Blueprint",
    "Group",
    "ModelConfig",
    "Request",
    "Rewrite",
    "Rewriter",
    "SearchConfig",
    "Vocabulary",
    "VocabularyConfig",
    "collate",
]
