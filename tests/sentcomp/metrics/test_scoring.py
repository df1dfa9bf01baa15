import math
import subprocess
import sys

import pytest

from sentcomp.corpora import Example
from sentcomp.errors import InputError
from sentcomp.metrics import METRIC_NAMES, evaluate, paired_bootstrap, signature, truncate

QUALITY = [name for name in METRIC_NAMES if "rate" not in name and name != "gr_f1"]


def example(text, *references):
    return Example("1", text, references)


def test_word_metrics_average_over_references_and_ignore_case_and_punctuation():
    scores = evaluate([example("The old bus left early.", "The bus left.", "Bus")], ["BUS, left"])
    assert scores == pytest.approx(
        {"rate": 40, "human_rate": 40, "word_f1": 50 * (4 / 5 + 2 / 3), "bigram_f1": 50 * 2 / 3}
    )


def test_a_full_stop_scores_zero_and_stays_in_the_mean():
    pair = example("The old bus left town early", "The bus left town")
    assert set(evaluate([pair], ["."], QUALITY).values()) == {0}
    assert evaluate([pair, pair], [".", "The bus left town"])["word_f1"] == 50


@pytest.mark.parametrize("text", ["Поезд ушёл со станции утром", "火车早上离开了车站", "ट्रेन गई"])
def test_identical_non_latin_text_gets_full_marks(text):
    scores = evaluate([example(f"Ω {text}", text)], [text], QUALITY)
    assert scores == pytest.approx(dict.fromkeys(QUALITY, 100))


def test_a_decomposed_accent_is_the_same_word():
    assert evaluate([example("a naïve plan", "naïve")], ["nai\u0308ve"])["word_f1"] == 100


def test_the_brevity_penalty_applies_with_unequal_numbers_of_references():
    reference = "a b c d e f g h i j"
    examples = [example("x", reference), example("x", reference, reference + " k")]
    bleu = evaluate(examples, ["a b c d"] * 2, ["bleu"])["bleu"]
    assert bleu == pytest.approx(100 * math.exp(1 - 20 / 8))


def test_rouge_equals_the_library_on_ascii():
    from rouge_score.rouge_scorer import RougeScorer

    names = ["rouge1", "rouge2", "rougeL"]
    reference, output = "The bakers were selling 12 rolls.", "12 rolls: the baker sells"
    expected = RougeScorer(names, use_stemmer=True).score(reference, output)
    scores = evaluate([example("x", reference)], [output], names)
    assert scores == pytest.approx({name: 100 * expected[name].fmeasure for name in names})


def test_sari_on_the_example_of_xu_et_al_equals_hugging_faces_figure():
    pair = example(
        "About 95 species are currently accepted .",
        "About 95 species are currently known .",
        "About 95 species are now accepted .",
        "95 species are now accepted .",
    )
    sari = evaluate([pair], ["About 95 you now get in ."], ["sari"])["sari"]
    assert sari == pytest.approx(26.953601953601954)


def test_gr_f1_counts_labelled_relations():
    import spacy
    from spacy.tokens import Doc

    parses = {
        "Dogs chase cats .": ["nsubj", "ROOT", "dobj", "punct"],
        "dogs chase cats": ["nsubj", "ROOT", "attr"],
    }
    parser = spacy.blank("en")
    parser.tokenizer = lambda text: Doc(
        parser.vocab, text.split(), heads=[1] * len(parses[text]), deps=parses[text]
    )
    pair = example("x", "Dogs chase cats .")
    scores = evaluate([pair], ["dogs chase cats"], ["gr_f1"], parser=parser)
    assert scores["gr_f1"] == pytest.approx(200 / 3)


@pytest.mark.parametrize("metric", ["word_f1", "bleu"])
def test_bootstrap_tells_a_steady_gain_from_noise(metric):
    examples, good, poor = [example("x", "a b c d e")] * 20, "a b c d e", "a b c d x"
    assert paired_bootstrap(examples, [poor] * 20, [good] * 20, metric) < 0.001
    assert paired_bootstrap(examples, [poor, good] * 10, [good, poor] * 10, metric) > 0.9


@pytest.mark.parametrize("rate", [0.3, 0.55, 0.71, 1.0])
def test_truncation_meets_the_rate_even_when_lengths_are_equal(rate):
    examples = [example("One two, three four-five six .", "x")] * 200
    outputs = truncate(examples, rate)
    assert all(examples[0].text.startswith(output) for output in outputs)
    assert evaluate(examples, outputs)["rate"] == pytest.approx(100 * rate, abs=0.1)


def test_the_signature_changes_with_the_data_and_the_metrics():
    one, other = [example("a b", "a")], [example("a b", "b")]
    assert len({signature(one), signature(other), signature(one, ["bleu"])}) == 3


def test_mistakes_are_named():
    with pytest.raises(InputError, match="1 sentences but 2 outputs"):
        evaluate([example("a", "a")], ["a", "b"])
    with pytest.raises(InputError, match="unknown metric 'meteor'"):
        evaluate([example("a", "a")], ["a"], ["meteor"])


def test_importing_metrics_and_corpora_is_light():
    code = "import sys, sentcomp.metrics, sentcomp.corpora; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jax", "spacy", "nltk", "sacrebleu", "tensorflow_datasets"} & set(modules)
