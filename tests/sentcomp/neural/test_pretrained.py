import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from opnet_jax.layers import Dropout
from opnet_jax.products import product_for
from opnet_jax.weights import Layout
from sentcomp import InputError
from sentcomp.neural.config import DEFAULT_ENCODER
from sentcomp.neural.encoder import Encoder
from sentcomp.neural.pretrained import load_pretrained

EXPECTED = Path(__file__).parents[2] / "fixtures/minilm-states.json"


@pytest.mark.usefixtures("needs_hub")
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.03)])
def test_the_encoder_matches_the_transformers_library(precision, tolerance):
    sizes, weights, tokenizer, _ = load_pretrained(DEFAULT_ENCODER)
    encoder = Layout(lambda rngs: Encoder(sizes, rngs)).build(weights)
    sentences = json.loads(EXPECTED.read_text())["sentences"]
    tokenizer.enable_padding()
    pieces = np.array([e.ids for e in tokenizer.encode_batch([s["text"] for s in sentences])])
    states = encoder(encoder.embed(pieces), pieces > 0, product_for(precision), Dropout())
    for row, sentence in enumerate(sentences):
        length = len(sentence["pieces"])
        assert pieces[row, :length].tolist() == sentence["pieces"]
        np.testing.assert_allclose(states[row, :length, ::64], sentence["states"], atol=tolerance)


def test_offline_the_command_says_so_and_names_rcgf(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "sentcomp", "compress", "--method", "neural"],
        input="The old bridge will finally reopen in May.\n",
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "offline" in done.stderr.splitlines()[-1]
    assert "--method rcgf" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("tokenizer.json", None, "lacks tokenizer.json"),
        ("tokenizer.json", "{", "damaged"),
        ("model.safetensors", "cut off", "damaged"),
        ("config.json", '{"model_type": "t5"}', "is a t5, not bert"),
        ("config.json", '{"model_type": "bert", "hidden_act": "relu"}', "only gelu"),
        ("config.json", '{"model_type": "bert", "num_hidden_layers": 1}', "damaged"),
    ],
)
def test_an_unusable_encoder_is_refused_with_its_fault(
    make_encoder, tmp_path, file, content, cause
):
    path = make_encoder(tmp_path) / file
    path.write_text(content) if content else path.unlink()
    with pytest.raises(InputError, match=cause):
        load_pretrained(str(tmp_path))


def test_a_missing_folder_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(InputError, match="neither a folder nor a name"):
        load_pretrained(str(tmp_path / "gone"))
