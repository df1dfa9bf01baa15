"""The words a model can generate, and the pieces by which it reads any word.

Models always copy and generate whole words. Subwords only spell a word's embedding, which removes
unknown inputs without making half a word a possible output.
"""

import functools
import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import sentencepiece
from etils import epath
from jaxtyping import Int

PAD, UNKNOWN, START, END = range(4)
_SPECIALS = ("<pad>", "<unk>", "<s>", "</s>")
_PIECES_PER_WORD = 4
_WORDS_FILE, _SUBWORDS_FILE = "vocabulary.json", "subwords.model"


def fold(word: str) -> str:
    """Spellings that fold alike are one word to the model."""
    return "".join(word.split()).lower().replace("’", "'")


@dataclass(frozen=True)
class VocabularyConfig:
    words: int = 20000  # how many the model can generate
    subwords: int = 0  # SentencePiece pieces for reading; 0 reads whole words

    def __post_init__(self) -> None:
        if self.words <= len(_SPECIALS):
            raise ValueError(f"words must be more than {len(_SPECIALS)}")
        if self.subwords and self.subwords < 400:
            raise ValueError("subwords must be 0, or at least 400 to leave room for the bytes")


class Vocabulary:
    def __init__(self, words: Sequence[str], subword_model: bytes | None = None) -> None:
        """`words` are in their usual case, most frequent first."""
        self.words = (*_SPECIALS, *words)
        self._ids = {fold(word): index for index, word in enumerate(words, len(_SPECIALS))}
        self._subword_model = subword_model
        self._subwords = subword_model and sentencepiece.SentencePieceProcessor(
            model_proto=subword_model
        )
        self.pieces = functools.lru_cache(maxsize=1 << 17)(self._pieces)

    def __len__(self) -> int:
        return len(self.words)

    def index(self, word: str) -> int:
        return self._ids.get(fold(word), UNKNOWN)

    @property
    def piece_count(self) -> int:
        return len(self._subwords) if self._subwords else len(self)

    @property
    def pieces_per_word(self) -> int:
        return _PIECES_PER_WORD if self._subwords else 1

    def _pieces(self, word: str) -> tuple[int, ...]:
        if not self._subwords:
            return (self.index(word),)
        pieces = self._subwords.encode(fold(word)) or [UNKNOWN]
        if len(pieces) > _PIECES_PER_WORD:
            pieces[_PIECES_PER_WORD - 1 : -1] = []  # the ending tells most about the word's class
        return (*pieces, *[PAD] * (_PIECES_PER_WORD - len(pieces)))

    @functools.cached_property
    def word_pieces(self) -> Int[np.ndarray, "vocabulary pieces"]:
        table = np.array([self.pieces(word) for word in self.words], np.int32)
        table[: len(_SPECIALS)] = PAD
        table[: len(_SPECIALS), 0] = range(len(_SPECIALS))
        return table

    def embedded_words(self) -> dict[str, int]:
        """The embedding rows that stand for a whole word, for loading pretrained vectors."""
        if not self._subwords:
            return dict(self._ids)
        pieces = map(self._subwords.id_to_piece, range(self.piece_count))
        return {piece[1:]: row for row, piece in enumerate(pieces) if piece.startswith("▁")}

    def save(self, folder: epath.Path) -> None:
        words = json.dumps(self.words[len(_SPECIALS) :], ensure_ascii=False, indent=0)
        (folder / _WORDS_FILE).write_text(words)
        if self._subword_model:
            (folder / _SUBWORDS_FILE).write_bytes(self._subword_model)

    @classmethod
    def load(cls, folder: epath.Path) -> "Vocabulary":
        subwords = folder / _SUBWORDS_FILE
        words = json.loads((folder / _WORDS_FILE).read_text())
        return cls(words, subwords.read_bytes() if subwords.exists() else None)

    @classmethod
    def build(
        cls, pairs: Iterable[tuple[Sequence[str], Sequence[str]]], config: VocabularyConfig
    ) -> "Vocabulary":
        """Builds from (source, target) token lists.

        With subwords the word list serves only for generating, so it ranks words by how often a
        target introduces them.
        """
        seen: Counter[str] = Counter()
        introduced: Counter[str] = Counter()
        mid_sentence: Counter[str] = Counter()
        for source, target in pairs:
            folded_source, folded_target = list(map(fold, source)), list(map(fold, target))
            seen.update(folded_source + folded_target)
            introduced.update(sorted(set(folded_target).difference(folded_source)))
            if target and not target[0].islower():  # lower-cased corpora say nothing about case
                mid_sentence.update(target[1:])
        spelling = {
            fold(word): "".join(word.split()) for word, _ in reversed(mid_sentence.most_common())
        }
        ranked = [word for word, _ in seen.most_common() if word not in _SPECIALS]
        if config.subwords:
            ranked.sort(key=lambda word: -introduced[word])
        words = [spelling.get(word, word) for word in ranked[: config.words - len(_SPECIALS)]]
        return cls(words, _train_subwords(seen, config.subwords) if config.subwords else None)


def _train_subwords(counts: Counter[str], size: int) -> bytes:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in counts.items()),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        byte_fallback=True,
        normalization_rule_name="identity",
        pad_id=PAD,
        unk_id=UNKNOWN,
        bos_id=START,
        eos_id=END,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()
