"""Problems to padded arrays. A problem's shape depends on it alone, never on its batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, UInt32

from rcgf.constraints import Constraints
from rcgf.parse import members
from rcgf.problem import Problem
from rcgf.solvers.bitmasks import BLOCK, Tables

_LENGTHS = (32, 64)
_LEVELS = (32, 128)
_MIN_CLAUSES = 4
PRICED = 0  # in place of a number of levels: the budget is too large to count through


class Shape(NamedTuple):
    length: int
    reach: int
    clauses: int
    levels: int  # of cost that the best path counts through; 1 without a limit

    @classmethod
    def of(cls, problem: Problem) -> "Shape":
        size, trigram, limit = len(problem) + 2, problem.scores.trigram, problem.limit
        length = next((n for n in _LENGTHS if n >= size), _power_of_two(size))
        clauses = max(_MIN_CLAUSES, length // 8)
        while clauses < len(problem.constraints.general):
            clauses *= 4
        levels = 1 if limit is None else next((n for n in _LEVELS if n > limit.budget), PRICED)
        return cls(length, 0 if trigram is None else trigram.shape[1], clauses, levels)


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


def pack_problems(problems: Sequence[Problem], shape: Shape, count: int, subtrees: bool) -> Tables:
    """Stacks `count` problems; those beyond the given ones have nothing to search."""
    length, reach, blocks = shape.length, shape.reach, shape.length // BLOCK
    move_slots = length * (1 + subtrees)
    steps = np.full((count, length, length), -np.inf, np.float32)
    trigram = np.zeros((count, length, reach + 1, reach + 1), np.float32)
    costs = np.zeros((count, length), np.int32)
    end, budget, move_count = np.zeros((3, count), np.int32)
    sets: list[int] = []
    for row, problem in enumerate(problems):
        size, constraints = len(problem) + 2, problem.constraints
        np.copyto(steps[row, :size, :size], problem.scores.steps(), where=constraints.steps)
        if reach:
            trigram[row, 1 : size - 1, :reach, :reach] = problem.scores.trigram[1:-1]  # type: ignore[index]
        if problem.limit:
            costs[row, 1 : size - 1], budget[row] = problem.limit.costs, problem.limit.budget
        moves = _moves(constraints, subtrees)
        end[row], move_count[row] = size - 1, len(moves) // 3
        sets += _fixed_sets(constraints, shape) + _padded(moves, 3 * move_slots)
    sizes = [1, 1, 1, length, shape.clauses, shape.clauses, shape.clauses, 3 * move_slots]
    masks = _to_blocks(_padded(sets, count * sum(sizes)), blocks).reshape(count, -1, blocks)
    required, allowed, witness, *clauses, moves_ = np.split(masks, np.cumsum(sizes[:-1]), axis=1)
    fixed = (required[:, 0], allowed[:, 0], witness[:, 0])
    move_table = moves_.reshape(count, move_slots, 3, blocks)
    return Tables._make(
        (steps, trigram, end, costs, budget, *fixed, *clauses, move_table, move_count)
    )


def _fixed_sets(constraints: Constraints, shape: Shape) -> list[int]:
    """Word `i` is bit `i + 1` on the device."""
    n = len(constraints.parse)
    ends = 1 | 1 << n + 1
    allowed = (1 << n) - 1 & ~constraints.dropped
    general = constraints.general
    remedies = [
        constraints.needs[next(members(options))] if (options := conclusion & allowed) else 0
        for _, conclusion in general
    ]
    return [
        *(bits << 1 | ends for bits in (constraints.required, allowed, constraints.witness)),
        *_padded([0, *(bits << 1 for bits in constraints.needs)], shape.length),
        *_padded([premise << 1 for premise, _ in general], shape.clauses),
        # A padding clause concludes the start, which is always there.
        *_padded([conclusion << 1 for _, conclusion in general], shape.clauses, 1),
        *_padded([bits << 1 for bits in remedies], shape.clauses),
    ]


def _moves(constraints: Constraints, subtrees: bool) -> list[int]:
    """Top-down, each free word's flip with its closure. Tied words share one move."""
    parse, needs, needed_by = constraints.parse, constraints.needs, constraints.needed_by
    on, off = list(needs), list(needed_by)
    if subtrees:
        for word in reversed(parse.top_down):
            for child in parse.children[word]:
                on[word] |= 0 if constraints.dropped >> child & 1 else on[child]
                off[word] |= off[child]
    moves: list[int] = []
    seen = constraints.required | constraints.dropped
    for word in parse.top_down:
        if not seen >> word & 1:
            seen |= needs[word] & needed_by[word]
            moves += (2 << word, needs[word] << 1, needed_by[word] << 1)
            if on[word] != needs[word] or off[word] != needed_by[word]:
                moves += (2 << word, on[word] << 1, off[word] << 1)
    return moves


def _padded(values: list[int], size: int, filler: int = 0) -> list[int]:
    return values + [filler] * (size - len(values))


def _to_blocks(sets: list[int], blocks: int) -> UInt32[np.ndarray, " sets*blocks"]:
    if blocks <= 2:
        return np.array(sets, f"<u{4 * blocks}").view("<u4")
    return np.frombuffer(b"".join(bits.to_bytes(4 * blocks, "little") for bits in sets), "<u4")


def unpack_masks(masks: UInt32[np.ndarray, "count blocks"]) -> Bool[np.ndarray, "count positions"]:
    """The keep bits from the first word on."""
    as_bytes = np.ascontiguousarray(masks).view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, bitorder="little")[..., 1:].astype(bool)
