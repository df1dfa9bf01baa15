import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from sentcomp.cli import main
from sentcomp.training.toy import toy_corpus

SMOKE = str(Path(__file__).parents[3] / "experiments/configs/neural-smoke.yaml")
WIDTH = 32


def write_encoder(folder, seed=0):
    """A one-layer BERT with random weights, laid out as `transformers` saves one."""
    folder.mkdir(exist_ok=True)
    texts = (
        example.text.lower().strip(".").replace(",", "") for example in toy_corpus("toy:train")
    )
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", ",", ".", *sorted({*" ".join(texts).split()})]
    tokenizer = Tokenizer(models.WordPiece({w: i for i, w in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.add_special_tokens(["[SEP]"])
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {"model_type": "bert", "hidden_size": WIDTH, "intermediate_size": WIDTH}
    config |= {"num_hidden_layers": 1, "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config))

    rng, weights = np.random.RandomState(seed), {}  # its stream is frozen, unlike a Generator's
    for name, rows in (("word", len(words)), ("position", 24), ("token_type", 2)):
        weights[f"embeddings.{name}_embeddings.weight"] = rng.randn(rows, WIDTH)
    layer = "encoder.layer.0."
    for name in ("embeddings", f"{layer}attention.output", f"{layer}output"):
        weights[f"{name}.LayerNorm.gamma"] = np.ones(WIDTH)
        weights[f"{name}.LayerNorm.beta"] = np.zeros(WIDTH)
    dense = [f"attention.self.{name}" for name in ("query", "key", "value")]
    for name in (*dense, "attention.output.dense", "intermediate.dense", "output.dense"):
        weights[f"{layer}{name}.weight"] = rng.randn(WIDTH, WIDTH) / 10
        weights[f"{layer}{name}.bias"] = np.zeros(WIDTH)
    arrays = {f"bert.{name}": array.astype(np.float32) for name, array in weights.items()}
    safetensors.numpy.save_file(arrays, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="session")
def make_encoder():
    return write_encoder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def train(encoder):
    def run(folder, *overrides):
        return main(
            ["train", SMOKE, "--workdir", str(folder), f"model.encoder={encoder}", *overrides]
        )

    return run


@pytest.fixture(scope="session")
def trained(train, tmp_path_factory):
    folder = tmp_path_factory.mktemp("neural")
    assert train(folder) == 0
    return folder
