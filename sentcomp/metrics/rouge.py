"""ROUGE F1 (Lin, 2004) through `rouge-score`, with a tokenizer that keeps every script."""

import functools
import re
from importlib.metadata import version
from statistics import fmean

from nltk.stem.porter import PorterStemmer
from rouge_score.rouge_scorer import RougeScorer

from sentcomp.corpora import Example
from sentcomp.metrics.metric import Metric, sentence_mean

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters: each is a token
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


class _UnicodeTokenizer:
    """Equal to the library's stemming tokenizer on ASCII. That one drops all other letters."""

    def __init__(self) -> None:
        self._stem = functools.cache(PorterStemmer().stem)

    def tokenize(self, text: str) -> list[str]:
        tokens = _TOKEN.findall(text.lower())
        return [self._stem(token) if len(token) > 3 else token for token in tokens]


def rouge(variant: str) -> Metric:
    tokenizer = _UnicodeTokenizer()
    scorer = RougeScorer([variant], tokenizer=tokenizer)

    def f1(output: str, reference: str) -> float:
        if tokenizer.tokenize(output) == tokenizer.tokenize(reference):
            return 1.0  # also where the text is too short to have a bigram
        return scorer.score(reference, output)[variant].fmeasure

    def score(example: Example, output: str) -> float:
        return fmean(f1(output, reference) for reference in example.references)

    return sentence_mean(score, f"rouge:f1,porter,mean-ref,rouge-score-{version('rouge-score')}")
