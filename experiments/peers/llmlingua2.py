"""Times LLMLingua-2's model on lines of standard input. Needs torch and transformers.

The `llmlingua` package pads to 512 tokens; here batches are sorted and padded to their longest,
which is the model's best case.
"""

import sys
import time

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

MODEL = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"
BATCH = 32


def main() -> None:
    lines = sorted(sys.stdin.read().splitlines(), key=len)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForTokenClassification.from_pretrained(MODEL).eval()

    @torch.inference_mode()
    def score(batch: list[str]) -> None:
        model(**tokenizer(batch, padding=True, return_tensors="pt")).logits.softmax(-1)

    score(lines[:BATCH])
    started = time.perf_counter()
    for start in range(0, len(lines), BATCH):
        score(lines[start : start + BATCH])
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main()
