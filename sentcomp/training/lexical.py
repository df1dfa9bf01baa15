"""Word vectors and lemmas, from a file or a spaCy pipeline."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from jaxtyping import Float

from sentcomp.errors import InputError
from sentcomp.pipelines import load_pipeline


def load_vectors(source: str, words: Collection[str]) -> dict[str, Float[np.ndarray, " size"]]:
    """Vectors for lower-case `words`, taken from a capitalised spelling where there is no other."""
    spellings = {word: (word, word.title(), word.upper()) for word in words}
    wanted = {spelling for options in spellings.values() for spelling in options}
    if Path(source).is_file():
        from opnet_jax.vectors import read_vectors

        try:
            table = read_vectors(source, wanted)
        except ValueError as error:
            raise InputError(str(error)) from error
    elif source.isidentifier() or Path(source).is_dir():
        vocabulary = load_pipeline(source).vocab
        if not vocabulary.vectors.size:
            raise InputError(f"the pipeline {source} has no word vectors; en_core_web_lg has")
        known = filter(vocabulary.has_vector, wanted)
        table = {spelling: np.asarray(vocabulary.get_vector(spelling)) for spelling in known}
    else:
        raise InputError(f"there is no file of vectors at {source}")
    found = {word: [s for s in options if s in table] for word, options in spellings.items()}
    return {word: table[options[0]] for word, options in found.items() if options}


def load_lemmas(pipeline: str, words: Collection[str]) -> dict[str, str]:
    """Each word is read on its own, which is far quicker than tagging the corpus."""
    ordered = sorted(word for word in words if word.isalpha())
    docs = load_pipeline(pipeline).pipe(ordered, disable=["parser"], batch_size=2000)
    return {word: doc[0].lemma_.lower() for word, doc in zip(ordered, docs, strict=True)}
