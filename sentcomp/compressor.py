"""The Python API."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

from sentcomp.cache import cache_compilations
from sentcomp.errors import InputError
from sentcomp.request import Request
from sentcomp.results import Alternative, Compression
from sentcomp.text.layout import Source

if TYPE_CHECKING:
    from spacy.tokens import Doc

# Each method with the kinds of model that it can use, its own shipped one first.
METHODS = {"rcgf": ["rcgf"], "ilp": ["rcgf", "neural"], "opnet": ["opnet"], "neural": ["neural"]}
_TEXTS_AT_ONCE = 256  # bounds the memory that score tables take
_MEAN_RATIO_TOLERANCE = 0.02

logger = logging.getLogger(__name__)


class _Method(Protocol):
    def compress(self, sources: Sequence[Source], request: Request) -> list[Compression]: ...


class Compressor:
    """Shortens English text. Make one with `Compressor.load`."""

    def __init__(self, method: _Method) -> None:
        self._method = method

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] = "rcgf",
        *,
        method: str | None = None,
        checkpoint: str | int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> "Compressor":
        """Loads "rcgf", "ilp", "opnet" or "neural" as shipped, or a run or an exported model.

        `method="ilp"` solves any deletion model exactly. `checkpoint` is "best", "latest"
        or a step. `settings` are those of `--set`, such as `{"beam_size": 8}`.
        """
        from sentcomp.runs.manifest import Manifest, find_model

        if isinstance(model, str) and model in METHODS:
            model, method = METHODS[model][0], method or model
        if method not in (None, *METHODS):
            raise InputError(f"the method should be one of {', '.join(METHODS)}, not {method!r}")
        if isinstance(checkpoint, str) and checkpoint not in ("best", "latest"):
            if not checkpoint.isdecimal():
                raise InputError(f"a checkpoint is best, latest or a step, not {checkpoint!r}")
            checkpoint = int(checkpoint)
        folder = find_model(model)
        manifest = Manifest.read(folder)
        if manifest.method not in METHODS.get(method or manifest.method, ()):
            raise InputError(
                f"{model} is a model for {manifest.method},"
                f" which {method or 'this release'} cannot use"
            )
        cache_compilations()
        if manifest.method == "opnet":
            from sentcomp.methods.rewriting import Rewriting

            return cls(Rewriting(folder, manifest, dict(settings or {}), checkpoint))
        from sentcomp.methods.deletion import Deletion

        return cls(Deletion(folder, manifest, dict(settings or {}), checkpoint, method == "ilp"))

    def compress(
        self,
        texts: "Iterable[str | Doc]",
        *,
        ratio: float | None = None,
        max_words: int | None = None,
        max_chars: int | None = None,
        mean_ratio: float | None = None,
        keep: str | Iterable[str] = (),
        drop: str | Iterable[str] = (),
        n_best: int = 1,
        seed: int = 0,
        pretokenized: bool = False,
        document: bool = False,
    ) -> list[Compression]:
        """One result for each text; a parsed spaCy `Doc` is not parsed again.

        `ratio`, `max_words` and `max_chars` are hard limits on each text, and one that fits already
        is left alone. `mean_ratio` is the mean share of words kept. With `document`, each text is
        hard-wrapped prose, from which whole sentences may go.
        """
        if isinstance(texts, str) or _is_doc(texts):
            raise InputError("compress takes a list of texts; put a single one in brackets")
        phrases = [(p,) if isinstance(p, str) else tuple(p) for p in (keep, drop)]
        request = Request(
            ratio,
            max_words,
            max_chars,
            mean_ratio,
            phrases[0],
            phrases[1],
            n_best,
            seed,
            pretokenized,
            document,
        )
        sources = [_read(text, document) for text in texts]
        prose = [source for source in sources if source.blocks]
        if mean_ratio == 1 and not request.drop:
            request = replace(request, mean_ratio=None, ratio=1)
        size = max(len(prose), 1) if request.mean_ratio else _TEXTS_AT_ONCE
        done = [
            result
            for start in range(0, len(prose), size)
            for result in self._method.compress(prose[start : start + size], request)
        ]
        if mean_ratio and done:
            reached = sum(result.ratio for result in done) / len(done)
            if abs(reached - mean_ratio) > _MEAN_RATIO_TOLERANCE:
                logger.warning("the nearest mean ratio to %g is %.2f", mean_ratio, reached)
        results = iter(done)
        return [next(results) if s.blocks else _unchanged(s, request) for s in sources]


def _is_doc(value: object) -> bool:
    return hasattr(value, "has_annotation")


def _read(text: Any, document: bool) -> Source:
    if _is_doc(text):
        return Source.read(text.text, document, text)
    if not isinstance(text, str):
        raise InputError(f"expected text or a spaCy Doc, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"the text is not valid Unicode at character {error.start}") from error
    return Source.read(text, document)


def _unchanged(source: Source, request: Request) -> Compression:
    text, budget = source.text, request.budget(source.text)
    missed = budget.missed(text) if budget and text.strip() else []
    alternatives = (Alternative(text, 0.0),) if request.n_best > 1 else ()
    return Compression(text, text, 0.0, (*source.warnings, *missed), alternatives=alternatives)
