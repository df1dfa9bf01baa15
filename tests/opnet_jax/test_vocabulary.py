import pytest
from etils import epath

from opnet_jax import Vocabulary, VocabularyConfig
from opnet_jax.vocabulary import END, PAD, UNKNOWN

PAIRS = [
    ("The ferry to Oslo left the quay".split(), "The Oslo ferry sailed".split()),  # noqa: SIM905
    ("the café’s <unk> ferry".split(), "the ferry sailed".split()),  # noqa: SIM905
]


def test_words_are_ranked_by_frequency_and_keep_their_usual_case():
    vocabulary = Vocabulary.build(PAIRS, VocabularyConfig(words=7))
    assert vocabulary.words[END + 1 :] == ("the", "ferry", "Oslo")
    assert vocabulary.index("OSLO") == 6
    assert vocabulary.pieces("quay") == (UNKNOWN,)


def test_text_never_names_a_special_symbol():
    vocabulary = Vocabulary.build(PAIRS, VocabularyConfig())
    assert {vocabulary.index(symbol) for symbol in vocabulary.words[: END + 1]} == {UNKNOWN}
    assert vocabulary.index("café's") == vocabulary.index("Café’s") > END


def test_with_subwords_introduced_words_come_first():
    vocabulary = Vocabulary.build(PAIRS, VocabularyConfig(words=5, subwords=400))
    assert vocabulary.words[END + 1 :] == ("sailed",)


@pytest.mark.parametrize("word", ["Zürich", "渡", "🚢", "</s>", "x" * 300])
def test_byte_fallback_spells_any_word(word):
    vocabulary = Vocabulary.build(PAIRS, VocabularyConfig(subwords=400))
    pieces = vocabulary.pieces(word)
    assert len(pieces) == vocabulary.pieces_per_word and pieces[0] != PAD
    assert all(piece == PAD or END < piece < vocabulary.piece_count for piece in pieces)
    assert pieces != vocabulary.pieces("船")


@pytest.mark.parametrize("subwords", [0, 400])
def test_save_and_load(subwords, tmp_path):
    saved = Vocabulary.build(PAIRS, VocabularyConfig(subwords=subwords))
    saved.save(epath.Path(tmp_path))
    loaded = Vocabulary.load(epath.Path(tmp_path))
    assert loaded.words == saved.words
    assert loaded.word_pieces.tolist() == saved.word_pieces.tolist()
    assert loaded.pieces("ferries") == saved.pieces("ferries")
