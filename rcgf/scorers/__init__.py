"""Scorers turn a sentence into score tables, which add."""
