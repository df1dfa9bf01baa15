import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import pdist


def test_weights_of_another_architecture_are_refused(random_model):
    with pytest.raises(ValueError, match="coverage_vector"):
        random_model("opnet")[0].build(random_model("pointer_generator")[1])


@pytest.mark.parametrize("dimensions", [6, 40])
def test_pretrained_vectors_keep_their_geometry(dimensions, random_model, vocabulary):
    blueprint, parameters = random_model("opnet")
    words = ["ferry", "monday", "park", "bridge"]
    vectors = np.random.default_rng(0).normal(size=(len(words), dimensions))
    started = blueprint.with_vectors(parameters, dict(zip(words, vectors, strict=True)))
    table, rows = np.asarray(started["embedding"]), list(map(vocabulary.index, words))
    scales = pdist(table[rows]) / pdist(vectors)
    np.testing.assert_allclose(scales, scales[0], rtol=1e-4)
    assert (np.delete(table, rows, 0) == np.delete(parameters["embedding"], rows, 0)).all()


@pytest.mark.parametrize(
    ("vectors", "message"), [({"quay": np.ones(6)}, "no word"), ({"park": np.ones(3)}, "3 dim")]
)
def test_unusable_vectors_are_refused(vectors, message, random_model):
    blueprint, parameters = random_model("opnet")
    with pytest.raises(ValueError, match=message):
        blueprint.with_vectors(parameters, vectors)


def test_importing_the_library_needs_only_the_jax_stack():
    code = "import sys, opnet_jax; print(*{name.split('.')[0] for name in sys.modules})"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"orbax", "grain", "spacy", "tensorflow_datasets", "sentcomp"} & set(imported)
