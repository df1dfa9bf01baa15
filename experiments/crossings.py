"""The papers crossed: `d` as a scorer for flipping, and flipping's mask in place of `d`."""

import argparse
import functools
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np
from jaxtyping import Float
from reporting import report, table

from opnet_jax import Request, Rewriter, SearchConfig
from opnet_jax.batch import encode_sources, padded_length
from opnet_jax.layers import Dropout
from rcgf import Problem, RuleSet, Scores, flip
from sentcomp import Compression, Compressor, metrics, settings
from sentcomp.corpora import Example, read_pairs
from sentcomp.methods.calibration import find_bonus
from sentcomp.pipelines import DEFAULT_PIPELINE
from sentcomp.runs.manifest import Manifest, find_model
from sentcomp.runs.opnet import StoredOpnet
from sentcomp.text.tokens import count_words, tokenize
from sentcomp.training.rcgf_data import parse_texts

CORPORA = {"msr": False, "clarke-written": True}  # tokenised
_BATCH = 64


class Crossings:
    def __init__(self) -> None:
        folder = find_model("opnet")
        manifest = Manifest.read(folder)
        blueprint, parameters = StoredOpnet.load(folder, manifest)
        self._model, self._vocabulary = blueprint.build(parameters), blueprint.vocabulary
        self._search = settings.build(SearchConfig, manifest.config["search"])

    def _d(self, texts: Sequence[str]) -> list[dict[int, float]]:
        """Each token's probability of being kept, by its offset."""
        lines = list(map(tokenize, texts))
        length, rows = padded_length(max(map(len, lines))), []
        encode = jax.jit(lambda model, sources: model.encode(sources, Dropout()).keep_logits)
        for start in range(0, len(lines), _BATCH):
            words = [[token.text for token in line] for line in lines[start : start + _BATCH]]
            sources = encode_sources(words, self._vocabulary, _BATCH, length)
            rows += jax.nn.sigmoid(encode(self._model, sources)).tolist()
        return [
            {token.start: d for token, d in zip(line, row, strict=False)}
            for line, row in zip(lines, rows, strict=False)
        ]

    def flip_on_d(
        self, texts: Sequence[str], pretokenized: bool, rules: RuleSet, rate: float
    ) -> list[str]:
        lines = list(parse_texts(texts, DEFAULT_PIPELINE, pretokenized))
        scores: list[Float[np.ndarray, " words"]] = [
            np.array([d[word.start] for word in sentence.words], np.float32)
            for line, d in zip(lines, self._d(texts), strict=True)
            for sentence in line
        ]
        constraints = [rules.constrain(sentence.parse) for line in lines for sentence in line]

        def outputs(bonus: float) -> list[str]:
            pairs = zip(scores, constraints, strict=True)
            found = iter(flip([Problem(Scores(d + bonus), own) for d, own in pairs]))
            return [
                " ".join(word for s in line for word in np.array(s.parse.words)[next(found).keep])
                for line in lines
            ]

        def rate_at(bonus: float) -> float:
            pairs = zip(outputs(bonus), texts, strict=True)
            return float(np.mean([count_words(a) / max(count_words(b), 1) for a, b in pairs]))

        return outputs(find_bonus(rate_at, rate, -0.5, 0.1))

    def rewrite_under(self, flipped: Sequence[Compression]) -> list[str]:
        requests = []
        for result in flipped:
            kept = {word.start for word in result.words if word.operation == "copied"}
            tokens = tokenize(result.text)
            requests.append(
                Request([t.text for t in tokens], mask=[t.start in kept for t in tokens])
            )
        rewrites = Rewriter(self._model, self._vocabulary, self._search)(requests)
        return [" ".join(best.tokens) for best, *_ in rewrites]


def compare(examples: Sequence[Example], pretokenized: bool, corpus: str) -> str:
    texts, crossings, outputs = [example.text for example in examples], Crossings(), {}
    rate = metrics.evaluate(examples, texts)["human_rate"] / 100
    for model in ("opnet", "rcgf", "neural"):
        compress = functools.partial(
            Compressor.load(model).compress, texts, pretokenized=pretokenized
        )
        results = compress(mean_ratio=rate)
        outputs[f"`{model}`"] = [result.compression for result in results]
        if model == "opnet":
            for name, preset in (("`d` alone", "none"), ("Flipping with `d` as scores", "default")):
                outputs[name] = crossings.flip_on_d(
                    texts, pretokenized, RuleSet.preset(preset), rate
                )
        else:
            # The decoder skips some words of the mask, so the mask is lengthened by as much.
            reached = metrics.evaluate(examples, crossings.rewrite_under(results))["rate"] / 100
            longer = compress(mean_ratio=2 * rate - reached)
            outputs[f"`opnet` with `{model}`'s mask as `d`"] = crossings.rewrite_under(longer)
    outputs["Truncation"] = metrics.truncate(examples, rate)
    titles = {"rate": "Rate", "word_f1": "Word F1", "bigram_f1": "Bigram F1"}
    scores = {name: metrics.evaluate(examples, lines) for name, lines in outputs.items()}
    return table(
        [{corpus: n} | {t: s[key] for key, t in titles.items()} for n, s in scores.items()]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="data", type=Path)
    parser.add_argument("--split", default="test", choices=("dev", "test"))
    args = parser.parse_args()
    tables = [
        compare(read_pairs(args.data / corpus / f"{args.split}.jsonl"), pretokenized, corpus)
        for corpus, pretokenized in CORPORA.items()
    ]
    report("crossings", *tables)


if __name__ == "__main__":
    main()
