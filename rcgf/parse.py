"""A sentence as the method sees it: words in a dependency tree, with punctuation between them."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

ROOT = -1


def members(bits: int) -> Iterator[int]:
    """The positions in a set of words, which this package holds as the bits of an integer."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def as_bits(positions: Sequence[int]) -> int:
    return sum(1 << position for position in set(positions))


@dataclass(frozen=True)
class Parse:
    """Labels and tags are those of spaCy's English pipelines."""

    words: Sequence[str]
    tags: Sequence[str]  # Penn Treebank
    pos: Sequence[str]  # Universal Dependencies
    labels: Sequence[str]
    heads: Sequence[int]  # ROOT for a root
    gaps: Sequence[str]  # the punctuation before each word, and last that after the final one

    def __post_init__(self) -> None:
        n = len(self.words)
        lengths = {len(self.tags), len(self.pos), len(self.labels), len(self.heads)}
        if n == 0 or lengths != {n} or len(self.gaps) != n + 1:
            raise ValueError("a parse needs n > 0 words, tags, labels and heads, and n + 1 gaps")
        if not all(ROOT <= head < n for head in self.heads) or len(self.top_down) != n:
            raise ValueError("the heads do not form a tree")

    def __len__(self) -> int:
        return len(self.words)

    @functools.cached_property
    def forms(self) -> list[str]:
        return ["".join(word.split()).lower().replace("’", "'") for word in self.words]

    @functools.cached_property
    def children(self) -> list[list[int]]:
        """Each word's dependents, and at index ROOT the roots."""
        children: list[list[int]] = [[] for _ in range(len(self) + 1)]
        for word, head in enumerate(self.heads):
            children[head].append(word)
        return children

    @functools.cached_property
    def top_down(self) -> list[int]:
        """The preorder in which Algorithm 1 visits the words."""
        order, stack = [], self.children[ROOT][::-1]
        while stack:
            order.append(stack.pop())
            stack += reversed(self.children[order[-1]])
        return order

    @functools.cached_property
    def subtrees(self) -> list[int]:
        """Each word with its descendants, as bits."""
        subtrees = [1 << word for word in range(len(self))]
        for word in reversed(self.top_down):
            if self.heads[word] != ROOT:
                subtrees[self.heads[word]] |= subtrees[word]
        return subtrees

    @functools.cached_property
    def brackets(self) -> list[range]:
        """The words of each outermost pair of brackets."""
        spans, opened = [], []
        for position, gap in enumerate(self.gaps):
            for character in gap:
                if character in "([":
                    opened.append(position)
                elif character in ")]" and opened:
                    start = opened.pop()
                    if not opened and start < position:
                        spans.append(range(start, position))
        return spans
