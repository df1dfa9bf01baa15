"""Finds a pretrained encoder on the Hugging Face Hub or in a folder, and reads it."""

import json
import logging
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from jaxtyping import Float
from tokenizers import Tokenizer

from sentcomp.errors import InputError
from sentcomp.neural.encoder import EncoderSizes

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_MODEL_TYPES = ("bert", "roberta", "xlm-roberta")
_DENSE = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "expand": "intermediate.dense",
    "shrink": "output.dense",
}
_NORMS = {"attention_norm": "attention.output.LayerNorm", "output_norm": "output.LayerNorm"}

Weights = dict[str, Float[np.ndarray, "..."]]

logger = logging.getLogger(__name__)


class Identity(NamedTuple):
    """Adapters fit only the very weights that they were trained on."""

    revision: str | None  # on the Hub
    checksum: int


class Pretrained(NamedTuple):
    sizes: EncoderSizes
    weights: Weights  # named as in `Encoder`
    tokenizer: Tokenizer
    identity: Identity


def load_pretrained(name: str, expected: Identity | None = None) -> Pretrained:
    folder, revision = Path(name).expanduser(), None
    if not folder.is_dir():
        folder = _from_hub(name, expected.revision if expected else None)
        revision = folder.name
    if missing := [file for file in _FILES if not (folder / file).is_file()]:
        raise InputError(f"the encoder in {folder} lacks {', '.join(missing)}")
    stored = (folder / "model.safetensors").read_bytes()
    identity = Identity(revision, zlib.crc32(stored))
    if expected and expected.checksum != identity.checksum:
        raise InputError(f"the encoder in {folder} is not the one that this model was trained on")
    try:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        _check_architecture(name, config)
        weights = _renamed(safetensors.numpy.load(stored), config)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        sizes = EncoderSizes(
            len(weights["pieces"]),
            len(weights["positions"]),
            config["hidden_size"],
            config["intermediate_size"],
            config["num_hidden_layers"],
            config["num_attention_heads"],
            config.get("layer_norm_eps", 1e-12),
        )
    except InputError:
        raise
    except Exception as error:  # `tokenizers` raises the base class
        raise InputError(f"the encoder in {folder} is damaged ({error!r})") from error
    return Pretrained(sizes, weights, tokenizer, expected or identity)


def _from_hub(name: str, revision: str | None) -> Path:
    """The folder of the cached snapshot, which is named after its revision."""
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise InputError(f"the encoder {name} is neither a folder nor a name on the Hub")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = [try_to_load_from_cache(name, file, revision=revision) for file in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    logger.info("downloading the encoder %s (needed once)", name)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs each retry
    try:
        for file in _FILES:
            folder = Path(hf_hub_download(name, file, revision=revision)).parent
    except Exception as error:  # the client's kinds vary with its HTTP library
        raise InputError(
            f"cannot download the encoder {name} ({type(error).__name__}): you are offline, or the"
            f" Hub has no such model with {', '.join(_FILES)}. `--method rcgf` needs no encoder"
        ) from error
    return folder


def _check_architecture(name: str, config: Mapping[str, Any]) -> None:
    usual = {"hidden_act": "gelu", "position_embedding_type": "absolute"}
    if config.get("model_type") not in _MODEL_TYPES:
        raise InputError(f"{name} is a {config.get('model_type')}, not {' or '.join(_MODEL_TYPES)}")
    for key, value in usual.items():
        if config.get(key, value) != value:
            raise InputError(f"{name} has {key} {config[key]}, and only {value} is supported")


def _renamed(stored: Weights, config: Mapping[str, Any]) -> Weights:
    """From the names and layouts of the `transformers` library."""
    plain = {}
    for name, array in stored.items():
        name = re.sub(r"^(bert|roberta)\.", "", name)
        plain[name.replace(".gamma", ".weight").replace(".beta", ".bias")] = array
    # RoBERTa counts positions from after its padding index. All text is of token type 0.
    first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    positions = plain["embeddings.position_embeddings.weight"][first:]
    weights = {
        "pieces": plain["embeddings.word_embeddings.weight"],
        "positions": positions + plain["embeddings.token_type_embeddings.weight"][0],
    }
    norms = {"norm": "embeddings.LayerNorm"}
    for layer in range(config["num_hidden_layers"]):
        ours, theirs = f"layers.{layer}.", f"encoder.layer.{layer}."
        norms |= {ours + own: theirs + other for own, other in _NORMS.items()}
        for own, other in _DENSE.items():
            weights[f"{ours}{own}.kernel"] = plain[f"{theirs}{other}.weight"].T
            weights[f"{ours}{own}.bias"] = plain[f"{theirs}{other}.bias"]
    for own, other in norms.items():
        weights |= {f"{own}.scale": plain[f"{other}.weight"], f"{own}.bias": plain[f"{other}.bias"]}
    return {name: np.ascontiguousarray(array, np.float32) for name, array in weights.items()}
