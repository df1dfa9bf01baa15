"""The spaCy component `sentcomp`, which sets `doc._.compression` from the Doc's own parse."""

from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from sentcomp.compressor import Compressor


class CompressionComponent:
    def __init__(self, compressor: Compressor, options: dict[str, Any]) -> None:
        self._compressor, self._options = compressor, options
        compressor.compress([], **options)  # reports a bad option now
        for name in ("compression", "compression_warnings"):
            Doc.set_extension(name, default=None, force=True)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            results = self._compressor.compress(batch, **self._options)
            for doc, result in zip(batch, results, strict=True):
                # Plain values, so that the Doc can still be serialised.
                doc._.compression, doc._.compression_warnings = result.compression, result.warnings
                yield doc


@Language.factory(
    "sentcomp",
    default_config={"model": "rcgf", "options": {}},
    requires=["token.dep", "token.tag", "token.pos"],
    assigns=["doc._.compression", "doc._.compression_warnings"],
)
def make_component(
    nlp: Language, name: str, model: str, options: dict[str, Any]
) -> CompressionComponent:
    """`options` are the keywords of `Compressor.compress`."""
    return CompressionComponent(Compressor.load(model), options)
