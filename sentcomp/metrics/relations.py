"""GR-F1 (Riezler et al., 2003): F1 over the grammatical relations of output and reference."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from sentcomp.corpora import Example
from sentcomp.metrics.metric import Metric, Statistics, mean_percentage
from sentcomp.metrics.overlap import multiset_f1, words

Relations = Counter[tuple[str, str, str]]


def relations(doc: Doc) -> Relations:
    """The (head word, label, dependent) triples of a parse, without punctuation."""
    return Counter(
        ("" if token.head == token else token.head.lower_, token.dep_, token.lower_)
        for token in doc
        if words(token.text)
    )


def gr_f1(parser: Language) -> Metric:
    parsed: dict[str, Relations] = {}  # systems share the references, and often their outputs

    def statistics(examples: Sequence[Example], outputs: Sequence[str]) -> Statistics:
        texts = [*outputs, *(text for example in examples for text in example.references)]
        new = [text for text in dict.fromkeys(texts) if text not in parsed]
        docs = parser.pipe(" ".join(text.split()) for text in new)
        parsed.update(zip(new, map(relations, docs), strict=True))
        scores = [
            fmean(multiset_f1(parsed[output], parsed[text]) for text in example.references)
            for example, output in zip(examples, outputs, strict=True)
        ]
        return np.column_stack([scores, np.ones(len(scores))])

    name = "{lang}_{name}-{version}".format(**parser.meta)
    return Metric(statistics, mean_percentage, f"gr:{name},no-punct,mean-ref")
