"""Blind human rating, behind `sentcomp rate`."""

__all__: list[str] = []
