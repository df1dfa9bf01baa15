"""The shipped models on every corpus at the human rate, with truncation at the same length."""

import argparse
from pathlib import Path

from reporting import report, table

from sentcomp import Compressor, metrics
from sentcomp.corpora import read_pairs

CORPORA = {
    "clarke-written": True,
    "clarke-spoken": True,
    "google": False,
    "msr": False,
}  # tokenised


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="data", type=Path)
    parser.add_argument("--split", default="test", choices=("dev", "test"))
    parser.add_argument("--models", nargs="+", default=["rcgf", "opnet"], metavar="MODEL")
    args = parser.parse_args()
    compressors, rows = {model: Compressor.load(model) for model in args.models}, []
    for corpus, pretokenized in CORPORA.items():
        examples = read_pairs(args.data / corpus / f"{args.split}.jsonl")
        texts = [example.text for example in examples]
        human = metrics.evaluate(examples, texts)["human_rate"]
        for model, compressor in compressors.items():
            results = compressor.compress(texts, mean_ratio=human / 100, pretokenized=pretokenized)
            ours = metrics.evaluate(examples, [result.compression for result in results])
            cut = metrics.evaluate(examples, metrics.truncate(examples, ours["rate"] / 100))
            rows.append(
                {"Corpus": corpus, "Model": model, "Human rate": human, "Rate": ours["rate"]}
                | {"Word F1": ours["word_f1"], "Bigram F1": ours["bigram_f1"]}
                | {"Truncation": f"{cut['word_f1']:.1f} / {cut['bigram_f1']:.1f}"}
            )
    report("quality", table(rows))


if __name__ == "__main__":
    main()
