"""McDonald's (2006) features over compression bigrams, dropped words and syntax, hashed.

Stored weights are indexed by these hashes: changing an atom or a template needs a new format
version. His phrase-structure features are read off the dependency tree instead.
"""

import functools
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, UInt32

from rcgf.parse import ROOT, Parse
from rcgf.problem import Scores
from rcgf.scorers.significance import Significance, clause_depths

# A template joins atoms. `h.` reads one from the head, `g.` from the head's head, `p.` and `n.`
# from the previous and next word, and `f.` and `l.` from the first and last word of the subtree.
# In a linear model a feature of a dropped word is minus the same feature of a kept one.
_WORD_TEMPLATES = """
    bias; word; tag; label; suffix; rarity+pos; shape+label; place; place+length; depth; clause+pos
    word+label; word+tag; tag+label; label+side; label+size; label+size+side; label+depth
    label+place; label+place+side; label+left; label+right; label+left+right; label+length
    label+h.pos; label+h.tag+tag; label+h.label; label+h.label+side; label+h.label+g.label
    label+h.word; word+h.pos; word+h.label; word+h.word; label+h.word+h.label; label+g.word
    label+distance+side; label+rank+side; label+kids; pos+kids; label+h.kids; word+kids
    label+rarity; label+h.rarity; label+rarity+h.rarity; label+shape+h.shape; label+shape+n.shape
    label+f.word; label+f.tag; label+l.word; label+l.tag; word+l.tag; label+first+last
    label+opens+closes; label+opens+closes+side; label+share; label+last+size; word+first
    p.tag+tag; tag+n.tag; p.tag+tag+n.tag; p.word+word; word+n.word; p.word+tag; tag+n.word
    p.word; n.word; word+n.tag; p.tag+word; p.label+label; label+n.label; word+left; word+right
    quoted+label; bracketed; segment+segments; segment+segments+main; main+segment_size+clause
    phrase; phrase+label; phrase+phrase_word; phrase+phrase_side+phrase_size; top+top_side
    top+top_word; top+top_side+main; path; root_word+top+top_side; repeats+pos; to_end+label
"""
# `i.` and `j.` are a bigram's two kept words; `a.` and `z.` the first and last word it drops.
_BIGRAM_TEMPLATES = """
    gap; joined+i.tag+j.tag; joined+i.label+j.label; joined+i.word; joined+j.word
    joined+i.tag+j.word; joined+i.word+j.tag; joined+i.pos+j.pos+relation
    joined+i.right+j.left; joined+i.pos+a.pos+j.pos; joined+i.pos+z.pos+j.pos
    joined+a.word; joined+z.word; joined+a.tag+z.tag; joined+a.label+i.right+j.left
    joined+i.tag+a.tag; joined+z.tag+j.tag; joined+i.word+j.word; gap+verb+negation
    constituent; constituent+gap; constituent+a.word; constituent+i.pos+j.pos
    constituent+i.right+j.left; joined+relation+j.label; joined+relation+i.label
"""
_PAIR_ATOMS = ("joined", "gap", "relation", "constituent", "verb", "negation")
_GAP_CLASSES = np.array([0, 1, 2, 3, 4, 4, 5, 5, 5, 6, 6, 6, 6, 7], np.uint32)
_NEGATIONS = ("not", "n't", "never")


@functools.lru_cache(maxsize=1 << 17)
def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _mix(values: UInt32[np.ndarray, "*shape"]) -> UInt32[np.ndarray, "*shape"]:
    values = (values ^ values >> 15) * np.uint32(0x2C1B3C6D)
    return values ^ values >> 13


def _templates(text: str) -> list[list[str]]:
    return [t.strip().split("+") for line in text.strip().splitlines() for t in line.split(";")]


def _coefficients(templates: list[list[str]], atoms: Sequence[str]) -> UInt32[np.ndarray, "t a"]:
    """A template's hash is linear in its atoms, so one matrix product computes them all."""
    return np.array(
        [[_hash(f"{t}{atom}") | 1 if atom in t else 0 for atom in atoms] for t in templates],
        np.uint32,
    )


_WORDS, _BIGRAMS = _templates(_WORD_TEMPLATES), _templates(_BIGRAM_TEMPLATES)
_WORD_ATOMS = sorted({atom for template in _WORDS for atom in template})
_LEFT_ATOMS, _RIGHT_ATOMS = (
    sorted({atom for template in _BIGRAMS for atom in template if atom[:2] in sides})
    for sides in (("i.", "a."), ("j.", "z."))
)
_WORD_MATRIX = _coefficients(_WORDS, _WORD_ATOMS)
_LEFT_MATRIX, _RIGHT_MATRIX, _PAIR_MATRIX = (
    _coefficients(_BIGRAMS, atoms) for atoms in (_LEFT_ATOMS, _RIGHT_ATOMS, _PAIR_ATOMS)
)


class Features(NamedTuple):
    """Weight indices: of each word, and of each pair of positions in order."""

    words: Int[np.ndarray, "templates words"]
    bigrams: Int[np.ndarray, "bigram_templates bigrams"]
    sources: Int[np.ndarray, " bigrams"]
    targets: Int[np.ndarray, " bigrams"]

    def scores(self, weights: Float[np.ndarray, " size"]) -> Scores:
        size = self.words.shape[1] + 2
        bigram = np.zeros((size, size), np.float32)
        bigram[self.sources, self.targets] = weights.take(self.bigrams).sum(0)
        return Scores(weights.take(self.words).sum(0), bigram)


def extract(parse: Parse, significance: Significance, bits: int) -> Features:
    """Indices into a weight vector of `2 ** bits` entries."""
    atoms, n = _atoms(parse, significance), len(parse)
    here = np.arange(n + 2)
    head = np.array([0, *(h + 1 for h in parse.heads), 0])
    first = np.array([0, *((s & -s).bit_length() for s in parse.subtrees), n + 1])
    last = np.array([0, *(s.bit_length() for s in parse.subtrees), n + 1])
    previous, following = np.maximum(here - 1, 0), np.minimum(here + 1, n + 1)
    views = {"h": head, "g": head[head], "f": first, "l": last, "": here, "i": here, "j": here}
    views |= {"p": previous, "z": previous, "n": following, "a": following}

    def read(names: Sequence[str]) -> UInt32[np.ndarray, "atoms positions"]:
        parts = (name.rpartition(".") for name in names)
        return np.stack([atoms[atom][views[view]] for view, _, atom in parts])

    i, j = np.triu_indices(n + 2, 1)
    constituent = np.zeros((n + 2, n + 2), np.uint32)  # the label of a subtree dropped exactly
    constituent[first[1:-1] - 1, last[1:-1] + 1] = atoms["label"][1:-1]
    verbs = np.cumsum([0, *(pos == "VERB" for pos in parse.pos), 0])
    negations = np.cumsum([0, *(form.endswith(_NEGATIONS) for form in parse.forms), 0])
    pair = (
        j == i + 1,
        _GAP_CLASSES[np.minimum(j - i - 1, len(_GAP_CLASSES) - 1)],
        (head[j] == i) + 2 * (head[i] == j) + 4 * (head[i] == head[j]),
        constituent[i, j],
        verbs[j - 1] > verbs[i],
        negations[j - 1] > negations[i],
    )
    bigrams = _PAIR_MATRIX @ _mix(np.array(pair, np.uint32) + 1)
    bigrams += (_LEFT_MATRIX @ read(_LEFT_ATOMS)).take(i, axis=1)
    bigrams += (_RIGHT_MATRIX @ read(_RIGHT_ATOMS)).take(j, axis=1)
    words = (_WORD_MATRIX @ read(_WORD_ATOMS))[:, 1:-1]
    word_slots, bigram_slots = ((_mix(x) >> 32 - bits).view(np.int32) for x in (words, bigrams))
    return Features(word_slots, bigram_slots, i, j)


def _atoms(parse: Parse, significance: Significance) -> dict[str, UInt32[np.ndarray, " positions"]]:
    """Each atom's hash at the start, at every word and at the end."""
    n, forms, labels, heads = len(parse), parse.forms, parse.labels, parse.heads
    gaps = [gap.replace("``", '"').replace("''", '"').translate(_QUOTES) for gap in parse.gaps]
    counts = [significance.count(form) for form in forms]
    sizes = [subtree.bit_count() for subtree in parse.subtrees]
    firsts = [(subtree & -subtree).bit_length() - 1 for subtree in parse.subtrees]
    lasts = [subtree.bit_length() - 1 for subtree in parse.subtrees]

    # Above a word, `phrase` is the nearest optional constituent and `top` the root's child.
    depth, phrase, top = [0] * n, list(range(n)), list(range(n))
    for word in parse.top_down:
        if (head := heads[word]) != ROOT:
            depth[word] = depth[head] + 1
            phrase[word] = word if labels[word] in _OPTIONAL else phrase[head]
            top[word] = top[head] if depth[word] > 1 else word
    segment = np.cumsum([0, *(bool(gap.strip('"')) for gap in gaps[1:-1])]).tolist()
    root, bracketed = parse.top_down[0], {word for span in parse.brackets for word in span}
    segment_sizes = np.bincount(segment).tolist()
    side = [word < head for word, head in enumerate(heads)]

    texts = {
        "word": [f if f.isalpha() else f.translate(_DIGITS) for f in forms],
        "suffix": [form[-3:] for form in forms],
        "tag": parse.tags,
        "pos": parse.pos,
        "label": labels,
        "left": gaps[:-1],
        "right": gaps[1:],
        "opens": [gaps[word] for word in firsts],
        "closes": [gaps[word + 1] for word in lasts],
        "kids": [" ".join(sorted({labels[c] for c in parse.children[w]})) for w in range(n)],
        "phrase": [labels[word] for word in phrase],
        "phrase_word": [forms[firsts[word]] for word in phrase],
        "top": [labels[word] for word in top],
        "top_word": [forms[firsts[word]] for word in top],
        "root_word": [forms[root]] * n,
        "path": [f"{labels[top[w]]} {labels[phrase[w]]} {min(depth[w], 6)}" for w in range(n)],
    }
    numbers = {
        "bias": [0] * n,
        "shape": [w[0].isupper() + 2 * w.isupper() + 4 * ("-" in w) for w in parse.words],
        "rarity": [count.bit_length() // 2 for count in counts],
        "place": [8 * word // n for word in range(n)],
        "to_end": [(n - 1 - word).bit_length() for word in range(n)],
        "length": [min(n // 8, 6)] * n,
        "depth": [min(d, 9) for d in depth],
        "clause": [min(d, 4) for d in clause_depths(parse)],
        "side": side,
        "size": [size.bit_length() for size in sizes],
        "share": [6 * size // n for size in sizes],
        "distance": [abs(word - head).bit_length() for word, head in enumerate(heads)],
        "rank": _ranks(parse),
        "first": [word == 0 for word in firsts],
        "last": [word == n - 1 for word in lasts],
        "quoted": np.cumsum([gap.count('"') for gap in gaps[:-1]]) % 2,
        "bracketed": [word in bracketed for word in range(n)],
        "segment": [min(s, 4) for s in segment],
        "segments": [min(segment[-1], 4)] * n,
        "segment_size": [segment_sizes[s].bit_length() for s in segment],
        "main": [(s > segment[root]) + 2 * (s < segment[root]) for s in segment],
        "phrase_side": [side[word] for word in phrase],
        "phrase_size": [sizes[word].bit_length() for word in phrase],
        "top_side": [side[word] for word in top],
        "repeats": [form in forms[max(word - 50, 0) : word] for word, form in enumerate(forms)],
    }
    table = np.empty((len(texts) + len(numbers), n + 2), np.uint32)
    table[:, 0], table[:, -1] = _hash("<s>"), _hash("</s>")
    table[:, 1:-1] = [*([*map(_hash, column)] for column in texts.values()), *numbers.values()]
    return dict(zip((*texts, *numbers), _mix(table + 1), strict=True))


def _ranks(parse: Parse) -> list[int]:
    """How many siblings stand between a word and its head, up to 3."""
    ranks = [0] * len(parse)
    for head, children in enumerate(parse.children[:ROOT]):
        before = sum(child < head for child in children)
        for order, child in enumerate(children):
            ranks[child] = min(before - 1 - order if child < head else order - before, 3)
    return ranks


_QUOTES = str.maketrans("“”‘’`'", '""""""')
_DIGITS = str.maketrans("123456789", "000000000")
_OPTIONAL = frozenset(
    ("prep", "agent", "advcl", "relcl", "acl", "appos", "conj", "ccomp", "npadvmod", "parataxis")
)
