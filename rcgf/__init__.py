"""Randomized constrained greedy flipping (Yao and Wan, 2017). Other names are internal."""

from rcgf.constraints import Clause, Constraints
from rcgf.parse import Parse
from rcgf.problem import Limit, Problem, Scores, Solution
from rcgf.rules import RuleSet
from rcgf.scorers.arpa import read_arpa, write_arpa
from rcgf.scorers.kneser_ney import KneserNeyConfig, train_trigram_model
from rcgf.scorers.ngrams import LanguageModel
from rcgf.solvers.flipping import FlipConfig, flip, maximize, viterbi
from rcgf.solvers.ilp import IlpConfig, solve_ilp

__all__ = [
    "Clause",
    "Constraints",
    "FlipConfig",
    "IlpConfig",
    "KneserNeyConfig",
    "LanguageModel",
    "Limit",
    "Parse",
    "Problem",
    "RuleSet",
    "Scores",
    "Solution",
    "flip",
    "maximize",
    "read_arpa",
    "solve_ilp",
    "train_trigram_model",
    "viterbi",
    "write_arpa",
]
