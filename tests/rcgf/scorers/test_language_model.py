import math
import random
from collections import Counter

import numpy as np
import pytest

from rcgf import KneserNeyConfig, LanguageModel, read_arpa, train_trigram_model, write_arpa

ARPA = """\\data\\
ngram 1=4
ngram 2=2
ngram 3=2

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.7\ta\t-0.25
-0.9\tb\t-0.125

\\2-grams:
-0.2\t<s> a\t-0.3
-0.4\ta b

\\3-grams:
-0.1\t<s> a b
-0.6\tb a a

\\end\\
"""


@pytest.fixture(scope="module")
def sentences():
    rng, words = random.Random(0), [f"w{chr(97 + i % 26)}{chr(97 + i // 26)}" for i in range(150)]
    weights = [1 / (rank + 1) ** 1.5 for rank in range(150)]
    return [rng.choices(words, weights, k=rng.randint(1, 9)) for _ in range(600)]


def next_word(model, history, word):
    """P(word | two words), read from the score tables."""
    scores = model.scores([*history, word], reach=1)
    last_backoff = (
        scores.bigram[2, 3] - model_without_trigrams(model).scores([*history, word], 1).bigram[2, 3]
    )
    own_backoff = (
        scores.bigram[1, 2] - model_without_trigrams(model).scores([*history, word], 1).bigram[1, 2]
    )
    return math.exp(scores.bigram[2, 3] - last_backoff + own_backoff + scores.trigram[2, 0, 0])


def model_without_trigrams(model):
    return LanguageModel(model.words, model.levels[:2])


def test_kneser_ney_equals_its_definition(sentences):
    padded = [["<s>", *sentence, "</s>"] for sentence in sentences]
    trigrams = Counter(tuple(s[i : i + 3]) for s in padded for i in range(len(s) - 2))
    bigrams = Counter(g[1:] for g in trigrams) + Counter(tuple(s[:2]) for s in padded)
    unigrams = Counter(g[1:] for g in bigrams)

    def probability(ngram):
        if not ngram:
            return 1 / (len(unigrams) + 1)
        counts = (unigrams, bigrams, trigrams)[len(ngram) - 1]
        n = Counter(counts.values())
        y = n[1] / (n[1] + 2 * n[2])
        discount = [0] + [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
        followers = [count for other, count in counts.items() if other[:-1] == ngram[:-1]]
        if not followers:
            return probability(ngram[1:])
        own = counts[ngram] - discount[min(counts[ngram], 3)]
        spare = sum(discount[min(count, 3)] for count in followers)
        return (own + spare * probability(ngram[1:])) / sum(followers)

    model = train_trigram_model(sentences)
    for sentence in [*sentences[:4], sentences[5][::-1], ["waa", "unseen", "wba"]]:
        words = ("<s>", *sentence, "</s>")
        ngrams = [words[max(i - 2, 0) : i + 1] for i in range(1, len(words))]
        expected = sum(math.log(probability(ngram)) for ngram in ngrams)
        assert model.log_probability(sentence) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("config", [KneserNeyConfig(), KneserNeyConfig(40, 2, 3)])
def test_distributions_sum_to_one_with_and_without_pruning(sentences, config):
    model = train_trigram_model(sentences, config)
    for history in (["waa", "waa"], ["wba", "wca"], ["unseen", "waa"]):
        assert sum(next_word(model, history, w) for w in model.words) == pytest.approx(1, abs=1e-4)


def test_tables_add_up_to_the_compressions_log_probability(sentences):
    model, rng = train_trigram_model(sentences), np.random.default_rng(0)
    words = np.array([*sentences[0], "unseen", *sentences[1], *sentences[2]])
    scores = model.scores(words.tolist(), reach=len(words))
    for keep in rng.random((30, len(words))) < 0.5:
        assert scores.total(keep) == pytest.approx(model.log_probability(words[keep]), abs=1e-3)


@pytest.mark.parametrize("text", [ARPA, ARPA.replace("\t", " ").replace("\n", "  \n")])
def test_arpa_back_off_with_tabs_or_spaces(text):
    model = read_arpa(text.splitlines())
    assert model.log_probability(["a", "b"]) / math.log(10) == pytest.approx(-0.2 - 0.1 - 1.125)
    # "b a a" is listed although its context is not, and an unknown word costs 100.
    expected = (-0.5 - 0.9) + (-0.125 - 0.7) - 0.6 + (-0.25 - 100) - 1
    assert model.log_probability(["b", "a", "a", "z"]) / math.log(10) == pytest.approx(expected)


def test_a_model_survives_arpa_and_arrays(sentences):
    model = train_trigram_model(sentences, KneserNeyConfig(100, 2, 2))
    for copy in (read_arpa(write_arpa(model)), LanguageModel.from_arrays(model.to_arrays())):
        for sentence in sentences[:20]:
            assert copy.log_probability(sentence) == pytest.approx(
                model.log_probability(sentence), abs=1e-4
            )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ARPA[:-7], "no .end"),
        (ARPA.replace("-0.4\ta b", "-0.4\ta"), "line 14"),
        (ARPA.replace("ngram 2=2", "ngram 2=3"), "promises"),
        (ARPA.replace("-0.4\ta b", "-0.4\ta c"), "not a 1-gram"),
    ],
)
def test_a_bad_arpa_file_names_its_fault(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_arpa(text.splitlines())
