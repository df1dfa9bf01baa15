"""Solvers take a list of `Problem`s and return a `Solution` for each."""
