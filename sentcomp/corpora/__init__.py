"""Sentences with their reference compressions."""

from sentcomp.corpora.pairs import Example, read_pairs

__all__ = ["Example", "read_pairs"]
