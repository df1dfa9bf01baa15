"""Runs LLMLingua-2's model on lines of standard input. Needs torch and transformers.

It prints JSON: the seconds taken, and each space-separated word's probability of being kept, which
is the mean over its pieces. The `llmlingua` package pads to 512 tokens; here batches are sorted and
padded to their longest, which is the model's best case.
"""

import json
import statistics
import sys
import time

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

MODEL = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"
BATCH = 32


def main() -> None:
    lines = [line.split() for line in sys.stdin.read().split("\n")]
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForTokenClassification.from_pretrained(MODEL).eval()
    order = sorted(range(len(lines)), key=lambda index: len(" ".join(lines[index])))
    pieces: list[list[list[float]]] = [[[] for _ in words] for words in lines]

    @torch.inference_mode()
    def score(indices: list[int]) -> list[list[tuple[int | None, float]]]:
        batch = [lines[index] for index in indices]
        inputs = tokenizer(batch, is_split_into_words=True, padding=True, return_tensors="pt")
        kept = model(**inputs).logits.softmax(-1)[..., 1].tolist()
        return [list(zip(inputs.word_ids(i), row, strict=True)) for i, row in enumerate(kept)]

    score(order[:BATCH])
    started = time.perf_counter()
    for start in range(0, len(lines), BATCH):
        indices = order[start : start + BATCH]
        for index, row in zip(indices, score(indices), strict=True):
            for word, probability in row:
                if word is not None:
                    pieces[index][word].append(probability)
    seconds = time.perf_counter() - started
    kept = [[statistics.fmean(own or [0]) for own in words] for words in pieces]
    json.dump({"seconds": seconds, "kept": kept}, sys.stdout)


if __name__ == "__main__":
    main()
