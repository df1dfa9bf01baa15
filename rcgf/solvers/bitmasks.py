"""A compression on the device: its keep bits in 32-bit blocks, with the start and the end set."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, UInt32

Mask = UInt32[Array, " blocks"]
BLOCK = 32


class Tables(NamedTuple):
    """One problem, padded to its bucket's length."""

    steps: Float[Array, "length length"]  # -inf where `Constraints.steps` forbids one
    trigram: Float[Array, "length reach+1 reach+1"]  # the last row and column are 0: too far
    end: Int[Array, ""]
    costs: Int[Array, " length"]
    budget: Int[Array, ""]
    required: Mask
    allowed: Mask
    witness: Mask
    needs: UInt32[Array, "length blocks"]
    premises: UInt32[Array, "clauses blocks"]
    conclusions: UInt32[Array, "clauses blocks"]
    remedies: UInt32[Array, "clauses blocks"]  # keeping these satisfies the clause
    moves: UInt32[Array, "moves 3 blocks"]  # the word tested, what it adds, what it removes
    move_count: Int[Array, ""]


def unpack(mask: Mask, length: int) -> Bool[Array, " length"]:
    bits = mask[:, None] >> jnp.arange(min(BLOCK, length), dtype=jnp.uint32) & 1
    return bits.ravel()[:length].astype(bool)


def pack(keep: Bool[Array, " length"]) -> Mask:
    bits = jnp.pad(keep, (0, -len(keep) % BLOCK)).reshape(-1, BLOCK).astype(jnp.uint32)
    return (bits << jnp.arange(BLOCK, dtype=jnp.uint32)).sum(-1, dtype=jnp.uint32)


def union(masks: UInt32[Array, "masks blocks"], where: Bool[Array, " masks"]) -> Mask:
    return jnp.bitwise_or.reduce(jnp.where(where[:, None], masks, 0), axis=0)


def broken_clauses(tables: Tables, mask: Mask) -> Bool[Array, " clauses"]:
    return (((tables.premises & ~mask) | (tables.conclusions & mask)) == 0).all(-1)


def remedy(tables: Tables, mask: Mask) -> Mask:
    return mask | union(tables.remedies, broken_clauses(tables, mask))


def is_valid(tables: Tables, mask: Mask) -> Bool[Array, ""]:
    """For a mask that is closed under `needs`, as every move leaves it."""
    fixed = ((tables.required & ~mask) | (mask & ~tables.allowed)) == 0
    return fixed.all() & ~broken_clauses(tables, mask).any()


def table_score(tables: Tables, mask: Mask) -> Float[Array, ""]:
    """Eq. 1. Counting leading zeros finds each word's kept neighbours without a scan."""
    length, reach = len(tables.steps), tables.trigram.shape[-1] - 1
    bit = jnp.arange(min(BLOCK, length), dtype=jnp.uint32)
    base = BLOCK * jnp.arange(len(mask))

    def highest(bits: Array, base: Array) -> Array:
        return jnp.where(bits == 0, 0, base + BLOCK - 1 - jax.lax.clz(bits).astype(int))

    def lowest(bits: Array, base: Array) -> Array:
        return jnp.where(bits == 0, length + reach, highest(bits & -bits, base))

    previous = highest(mask[:, None] & (1 << bit) - 1, base[:, None])
    following = lowest(mask[:, None] & ~((2 << bit) - 1), base[:, None])
    if len(mask) > 1:
        earlier = base[:, None] > base
        previous = jnp.maximum(previous, (earlier * highest(mask, base)).max(-1, keepdims=True))
        later = jnp.where(earlier.T, lowest(mask, base), length + reach)
        following = jnp.minimum(following, later.min(-1, keepdims=True))
    here = jnp.arange(length)
    previous, following = previous.ravel()[:length], following.ravel()[:length]
    terms = _gather(tables.steps, previous * length + here)
    if reach:
        before, after = (
            jnp.clip(here - previous - 1, 0, reach),
            jnp.minimum(following - here - 1, reach),
        )
        terms += _gather(tables.trigram, (here * (reach + 1) + before) * (reach + 1) + after)
    return jnp.where(unpack(mask, length) & (here > 0), terms, 0).sum()


def _gather(table: Array, flat_index: Int[Array, " length"]) -> Float[Array, " length"]:
    return table.ravel().at[flat_index].get(mode="promise_in_bounds", wrap_negative_indices=False)
