"""The `data` section of a config, and the examples it names."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sentcomp.corpora import Example, read_pairs
from sentcomp.errors import InputError
from sentcomp.training.toy import TOY_CORPORA, toy_corpus


@dataclasses.dataclass(frozen=True)
class CorpusFile:
    """In a config, a lone string is the `path`."""

    path: str
    references: str | None = None  # the second of two parallel files
    text_column: str | None = None
    reference_column: str | None = None
    alignments: str | None = None  # an outside aligner's `i-j` links, a line for each pair
    pretokenized: bool = False
    limit: int | None = None  # use only this many sources
    repeat: int = 1  # count each source this many times

    def __post_init__(self) -> None:
        if self.repeat < 1 or (self.limit is not None and self.limit < 1):
            raise ValueError("limit and repeat must be at least 1")


@dataclasses.dataclass(frozen=True)
class DataConfig:
    train: tuple[CorpusFile, ...]
    dev: tuple[CorpusFile, ...] = ()
    root: str = "data"  # searched for a relative path that is not in the working directory

    def find(self, path: str) -> Path:
        for candidate in (Path(path).expanduser(), Path(self.root).expanduser() / path):
            if candidate.exists():
                return candidate
        raise InputError(
            f"{path} is neither here nor in {self.root}: run `sentcomp prepare`, or set data.root"
        )

    def load(self, files: Sequence[CorpusFile]) -> list["Corpus"]:
        return [Corpus(file, self.read(file)[: file.limit]) for file in files]

    def read(self, file: CorpusFile, skip_empty: bool = True) -> list[Example]:
        if file.path in TOY_CORPORA:
            return toy_corpus(file.path)
        return read_pairs(
            self.find(file.path),
            self.find(file.references) if file.references else None,
            text_column=file.text_column,
            reference_column=file.reference_column,
            skip_empty=skip_empty,
        )


class Corpus(NamedTuple):
    file: CorpusFile
    examples: list[Example]


def fingerprint(corpora: Sequence[Corpus], extra: bytes = b"") -> str:
    """Depends on the texts alone, not on where or how they are stored."""
    digest = hashlib.sha256(extra)
    for corpus in corpora:
        digest.update(json.dumps([(e.text, e.references) for e in corpus.examples]).encode())
    return digest.hexdigest()[:16]
