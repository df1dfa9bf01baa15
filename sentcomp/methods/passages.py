"""A passage is what the Operation Network reads at once: a sentence or two."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from opnet_jax.rewriter import Request, Rewrite
from opnet_jax.vocabulary import Vocabulary
from sentcomp.request import Budget
from sentcomp.results import Word
from sentcomp.text.mending import Piece, capitalized, is_enclosing, pair_marks
from sentcomp.text.tokens import Token, count_words, is_stop, sentence_starts

_MAX_TOKENS = 64
_MAX_SENTENCES = 2
_AIM_UNDER_CHARACTERS = 0.93  # aiming a little short lets the model finish its sentence


@dataclass(frozen=True)
class Passage:
    text: str  # the whole source
    tokens: Sequence[Token]
    required: frozenset[int]
    forbidden: frozenset[int]
    lowercase: frozenset[int]  # words that have a capital only because they start a sentence

    def _characters(self) -> list[int]:
        """Each token's length, with a space unless it is a mark attached to the word before."""
        attached = [
            t.is_mark and bool(self.text[t.start - 1 : t.start].strip()) for t in self.tokens
        ]
        return [len(t.text) + (not tight) for t, tight in zip(self.tokens, attached, strict=True)]

    def size(self, unit: str, required_only: bool = False) -> int:
        sizes = (
            [count_words(t.text) for t in self.tokens] if unit == "words" else self._characters()
        )
        return sum(sizes[i] for i in self.required) if required_only else sum(sizes)

    def search(
        self, banned: Collection[str], bonus: float, budget: Budget | None = None
    ) -> Request:
        max_words = max_characters = aim = None
        if budget and budget.unit == "words":
            max_words = aim = budget.amount
        elif budget:
            max_characters = budget.amount
            share = _AIM_UNDER_CHARACTERS * budget.amount / self.size("characters")
            aim = max(int(share * self.size("words")), 1)
        return Request(
            [token.text for token in self.tokens],
            max_words=max_words,
            max_characters=max_characters,
            aim=aim,
            bonus=bonus,
            required=self.required,
            forbidden=self.forbidden,
            banned_words=banned,
            characters=self._characters(),
        )

    def verbatim(self) -> Rewrite:
        return Rewrite([token.text for token in self.tokens], list(range(len(self.tokens))), 0.0)

    def one_word(self) -> Rewrite:
        ranked = (
            (t.is_mark, i in self.forbidden, -len(t.text), i) for i, t in enumerate(self.tokens)
        )
        position = min(ranked)[-1]
        return Rewrite([self.tokens[position].text], [position], 0.0)

    def pieces(self, rewrite: Rewrite | None) -> list[Piece]:
        """The rewrite with the source's case, without stray marks, and with the source's ending."""
        if rewrite is None or not rewrite.tokens:
            return []
        if rewrite.copied_from == list(range(len(self.tokens))):
            return [Piece(token.text, token) for token in self.tokens]
        written = self._without_stray_marks(
            list(zip(rewrite.tokens, rewrite.copied_from, strict=True))
        )
        first_word = next((t.text for t in self.tokens if not t.is_mark), "")
        pieces: list[Piece] = []
        starts_sentence = not first_word[:1].islower()
        for text, position in written:
            if any(map(str.isalnum, text)):
                if position in self.required:
                    pass
                elif starts_sentence:
                    text = capitalized(text)
                elif position in self.lowercase and not (pieces and is_enclosing(pieces[-1].text)):
                    text = text[0].lower() + text[1:]
                starts_sentence = False
            starts_sentence |= text in (".", "!", "?") and not first_word[:1].islower()
            pieces.append(Piece(text, self.tokens[position] if position >= 0 else None))
        ending = next((t for t in reversed(self.tokens) if not is_enclosing(t.text)), None)
        last = next((p.text for p in reversed(pieces) if not is_enclosing(p.text)), ".")
        if ending and ending.is_mark and last[-1] not in ".!?…,;:":
            pieces.append(Piece(ending.text, ending))
        return pieces

    def _without_stray_marks(self, written: list[tuple[str, int]]) -> list[tuple[str, int]]:
        pairs = pair_marks([text for text, _ in written])
        paired = {i for pair in pairs.items() if pair[1] > pair[0] + 1 for i in pair}
        kept: list[tuple[str, int]] = []
        for index, (text, position) in enumerate(written):
            separates = text in ",;:—–--" or is_stop(text)
            if (
                position in self.required
                or not (separates or is_enclosing(text))
                or index in paired
            ):
                kept.append((text, position))
            elif separates and kept and kept[-1][0] in ",;:—–--":
                kept[-1] = (text, position) if is_stop(text) else kept[-1]
            elif separates and kept and not (text == "." and kept[-1][0][-1] in ".!?"):
                kept.append((text, position))
        ends_mid_sentence = self.tokens[-1].text in ",;:" or not self.tokens[-1].is_mark
        unwanted = ",;:—–--" + "." * (ends_mid_sentence and not self.tokens[-1].text.endswith("."))
        if kept and kept[-1][0] in unwanted and kept[-1][1] not in self.required:
            kept.pop()
        return kept

    def operations(self, rewrite: Rewrite | None) -> list[Word]:
        """The output in order, with each deleted token before the next copied one."""
        pieces = self.pieces(rewrite)
        copied = {piece.source for piece in pieces}
        deleted = [token for token in reversed(self.tokens) if token not in copied]
        words = []
        for text, token in pieces:
            while token and deleted and deleted[-1].start < token.start:
                words.append(Word(deleted[-1].text, "deleted", deleted.pop().start))
            words.append(
                Word(token.text, "copied", token.start) if token else Word(text, "generated", None)
            )
        return words + [Word(token.text, "deleted", token.start) for token in reversed(deleted)]


def split_block(
    text: str, tokens: Sequence[Token], keep: set[int], drop: set[int], vocabulary: Vocabulary
) -> list[Passage]:
    """Cuts between sentences, or else after a comma. `keep` and `drop` are offsets."""
    starts = sorted(sentence_starts(tokens))
    cuts = [0]
    while True:
        start = cuts[-1]
        ahead = [i for i in starts if i > start][:_MAX_SENTENCES]
        ends = [i for i in [*ahead, len(tokens)][:_MAX_SENTENCES] if i <= start + _MAX_TOKENS]
        window = range(start + _MAX_TOKENS // 2, min(start + _MAX_TOKENS, len(tokens)))
        ends = ends or [i for i in window if tokens[i - 1].text in ",;:"] or [start + _MAX_TOKENS]
        cuts.append(ends[-1])
        if cuts[-1] == len(tokens):
            break
    common = {
        index
        for start in (0, *starts)
        for index in [next((i for i in range(start, len(tokens)) if not tokens[i].is_mark), start)]
        if vocabulary.words[vocabulary.index(tokens[index].text)]
        == tokens[index].text[0].lower() + tokens[index].text[1:]
    }
    return [
        Passage(
            text,
            tokens[a:b],
            frozenset(i - a for i in range(a, b) if tokens[i].start in keep),
            frozenset(i - a for i in range(a, b) if tokens[i].start in drop),
            frozenset(i - a for i in range(a, b) if i in common),
        )
        for a, b in itertools.pairwise(cuts)
    ]
