"""Tiny models with random weights, and a few model-written pairs."""

import functools

import numpy as np
import pytest

from opnet_jax import Aligner, Blueprint, Group, ModelConfig, Vocabulary

# "Zelkova", "quay" and "briskly" are left out: two can only be copied, one is unknown.
WORDS = "the . , a council shut closed old bridge on Monday it was busy and ferry left us park new"
PAIRS = {
    "On Monday , the council closed the old Zelkova bridge .": [
        "The council shut the Zelkova bridge .",
        "bridge closed on Monday",
    ],
    "the ferry left a busy quay": ["the ferry left the quay briskly"],
}
VARIANTS = {
    "opnet": {},
    "pointer_generator": {"architecture": "pointer_generator"},
    "seq2seq": {"architecture": "seq2seq"},
    "ablated": {"delete_mask": False, "delete_loss": False, "switch_supervision": False},
    "sampled": {"sampled_vocabulary": 4, "dropout": 0.0},
    "extended": {
        "encoder_layers": 2,
        "tied_embeddings": True,
        "case_embedding": True,
        "copy_feedback": True,
        "length_signal": True,
    },
}


@pytest.fixture(scope="session")
def vocabulary():
    return Vocabulary(WORDS.split())


@pytest.fixture(scope="session")
def groups():
    return [
        Group(source.split(), [(t.split(), Aligner()(source.split(), t.split())) for t in targets])
        for source, targets in PAIRS.items()
    ]


@pytest.fixture(scope="session")
def random_model(vocabulary):
    """Makes a variant's blueprint and parameters. Biases are random too, so that each matters."""

    @functools.cache
    def blueprint_of(variant):
        config = ModelConfig(embedding_size=6, hidden_size=5, **VARIANTS[variant])
        return Blueprint(config, vocabulary)

    def make(variant, seed=0):
        blueprint, rng = blueprint_of(variant), np.random.default_rng(seed)
        return blueprint, {
            name: rng.normal(0, 0.5, shape).astype(np.float32)
            for name, shape in blueprint.shapes.items()
        }

    return make
