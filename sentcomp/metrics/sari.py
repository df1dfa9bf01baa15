"""SARI (Xu et al., 2016): how well n-grams are kept, deleted and added."""

from collections import Counter
from statistics import fmean, harmonic_mean

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from sentcomp.corpora import Example
from sentcomp.metrics.metric import Metric, sentence_mean
from sentcomp.metrics.overlap import count_ngrams, words

_tokenize = Tokenizer13a()


def sari() -> Metric:
    return sentence_mean(_sentence_sari, "sari:sentence,uncased,tok-13a,del-precision")


def _sentence_sari(example: Example, output: str) -> float:
    if not words(output) and all(map(words, example.references)):
        return 0.0  # it would otherwise be rewarded for deleting everything
    source, found, *references = (
        _tokenize(text.lower()).split() for text in (example.text, output, *example.references)
    )
    return fmean(_ngram_sari(source, found, references, order) for order in (1, 2, 3, 4))


def _ngram_sari(
    source_tokens: list[str], output_tokens: list[str], references: list[list[str]], order: int
) -> float:
    def pooled(texts: list[list[str]]) -> Counter[tuple[str, ...]]:
        return sum((count_ngrams(tokens, order) for tokens in texts), Counter())

    # Repeating the source and output weighs an n-gram by the share of references that have it.
    source = pooled([source_tokens] * len(references))
    output = pooled([output_tokens] * len(references))
    wanted = pooled(references)

    kept, deleted = source & output, source - output
    well_kept, well_deleted = kept & wanted, deleted - wanted
    keep_precision = _share(sum(well_kept[gram] / kept[gram] for gram in kept), len(kept))
    keep_recall = _share(well_kept.total(), (source & wanted).total())
    delete_precision = _share(
        sum(well_deleted[gram] / deleted[gram] for gram in deleted), len(deleted)
    )

    added, wanted_additions = output.keys() - source.keys(), wanted.keys() - source.keys()
    well_added = len(added & wanted_additions)
    add_f1 = _share(2 * well_added, len(added) + len(wanted_additions))
    return fmean([harmonic_mean([keep_precision, keep_recall]), delete_precision, add_f1])


def _share(part: float, whole: float) -> float:
    """0/0 is 1, so that an output equal to its reference gets full marks."""
    return part / whole if whole else 1.0
