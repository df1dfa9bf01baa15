import numpy as np
import pytest

from rcgf import Parse
from sentcomp.neural.adapters import Adapted
from sentcomp.neural.config import TaggerConfig
from sentcomp.neural.inputs import Reader, collate
from sentcomp.neural.predictor import Predictor
from sentcomp.neural.pretrained import load_pretrained


def chain(*words):
    """Each word hangs from the one before."""
    n = len(words)
    return Parse(words, ["NN"] * n, ["NOUN"] * n, ["dep"] * n, range(-1, n - 1), [""] * n + ["."])


@pytest.fixture(scope="module")
def pretrained(encoder):
    return load_pretrained(str(encoder))


@pytest.fixture(scope="module")
def predict(pretrained):
    adapted, rng = Adapted(TaggerConfig(rank=2), pretrained.sizes), np.random.default_rng(0)
    weights = {n: rng.standard_normal(s, np.float32) / 8 for n, s in adapted.shapes.items()}
    return Predictor(adapted, pretrained, weights)


def test_words_keep_their_places_and_relations(pretrained):
    reader = Reader(pretrained.tokenizer, 24)
    [window] = reader.windows(chain("The", "old-school", "[SEP]", "\u200b"))
    assert window.places.tolist() == [0, 1, 2, 5, 8, 10]
    assert window.pieces.tolist().count(3) == 1  # the user's "[SEP]" is not the end symbol
    inputs, words = collate([window], [0.7], rows=2, length=16), window.places[1:-1]
    assert inputs.heads[0, words].tolist() == [0, 1, 2, 5]
    assert inputs.relations[0, 5, words].tolist() == [4, 2, 1, 3]
    assert not inputs.present[1].any()


@pytest.mark.parametrize("words", [1, 9, 70])
def test_each_word_has_one_successor_even_across_windows(predict, words):
    [expected] = predict([chain(*["farm"] * words)], [0.7])
    assert expected.kept.shape == (words,)
    assert ((expected.kept > 0) & (expected.kept < 1)).all()
    assert not np.tril(expected.follows).any()
    np.testing.assert_allclose(expected.follows[:-1].sum(1), 1, atol=1e-4)


def test_a_result_depends_on_its_rate_and_not_on_its_batch(predict):
    parse, other = chain("the", "old", "farm"), chain("a", "small", "busy", "club")
    [alone] = predict([parse], [0.7])
    *_, among, shorter = predict([other] * 25 + [parse, parse], [0.5] * 25 + [0.7, 0.4])
    assert np.array_equal(alone.kept, among.kept)
    assert np.array_equal(alone.follows, among.follows)
    assert not np.allclose(alone.kept, shorter.kept)
