"""`opnet`: cut a text into passages of the size the model learned, and rewrite each."""

import itertools
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from etils import epath

from opnet_jax import rewriter
from opnet_jax.config import SearchConfig
from sentcomp import settings
from sentcomp.methods.calibration import find_bonus
from sentcomp.methods.passages import Passage, split_block
from sentcomp.request import Request
from sentcomp.results import Alternative, Compression, Word
from sentcomp.runs.manifest import Manifest
from sentcomp.runs.opnet import StoredOpnet
from sentcomp.text.layout import Source
from sentcomp.text.mending import join
from sentcomp.text.tokens import count_words

_TIGHTENINGS = 8


@dataclass
class _Job:
    source: Source
    blocks: list[list[Passage]]
    request: Request
    shortfall: int = 0  # taken off the budget after a result came out too long

    @property
    def passages(self) -> list[Passage]:
        return list(itertools.chain(*self.blocks))

    def searches(self, bonus: float) -> list[rewriter.Request | None]:
        """Each passage gets what its kept phrases need, and its share of the rest by size."""
        budget, passages = self.request.budget(self.source.text), self.passages
        if budget is None:
            return [passage.search(self.request.drop, bonus) for passage in passages]
        layout = budget.measure(self.source.assemble([" "] * len(self.blocks)))
        layout -= 2 * len(self.blocks) * (budget.unit == "characters")
        needed = [passage.size(budget.unit, required_only=True) for passage in passages]
        rest = [p.size(budget.unit) - need for p, need in zip(passages, needed, strict=True)]
        spare = max(budget.amount - layout - self.shortfall - sum(needed), 0)
        # Too thin a share of every passage would be nonsense, so the later ones go instead.
        least = 4 if budget.unit == "words" else 28
        staying = max(spare // least, 1)
        rest = rest[:staying] + [0] * len(rest[staying:])
        edges = [spare * total // max(sum(rest), 1) for total in [0, *itertools.accumulate(rest)]]
        shares = [
            need + b - a for need, (a, b) in zip(needed, itertools.pairwise(edges), strict=True)
        ]
        return [
            passage.search(self.request.drop, bonus, budget._replace(amount=amount))
            if amount
            else None
            for passage, amount in zip(passages, shares, strict=True)
        ]

    def render(self, rewrites: Sequence[rewriter.Rewrite | None]) -> str:
        chosen, text = iter(rewrites), self.source.text
        blocks = [
            [piece for p in block for piece in p.pieces(next(chosen))] for block in self.blocks
        ]
        return self.source.assemble([join(text, b, self.request.pretokenized) for b in blocks])

    def excess(self, rewrites: Sequence[rewriter.Rewrite | None]) -> int:
        budget = self.request.budget(self.source.text)
        return budget.measure(self.render(rewrites)) - budget.amount if budget else 0


Options = list[list[rewriter.Rewrite]]  # for each passage, best first; none if it goes
Search = Callable[[Sequence[_Job], float], list[Options]]  # at a bonus on length


class Rewriting:
    def __init__(
        self,
        folder: epath.Path,
        manifest: Manifest,
        overrides: settings.Tree,
        checkpoint: str | int | None,
    ) -> None:
        self._config = settings.build(SearchConfig, manifest.config["search"] | overrides)
        blueprint, parameters = StoredOpnet.load(folder, manifest, checkpoint)
        self._model, self._vocabulary = blueprint.build(parameters), blueprint.vocabulary

    def compress(self, sources: Sequence[Source], request: Request) -> list[Compression]:
        beam_size = max(self._config.beam_size, 2 * request.n_best * (request.n_best > 1))
        rewrite = rewriter.Rewriter(
            self._model, self._vocabulary, replace(self._config, beam_size=beam_size)
        )
        jobs = []
        for source in sources:
            keep, drop = (set().union(*source.find(p)) for p in (request.keep, request.drop))
            blocks = [
                split_block(source.text, b.tokens, keep, drop, self._vocabulary)
                for b in source.blocks
            ]
            jobs.append(_Job(source, blocks, request))

        def search(jobs: Sequence[_Job], bonus: float = 0.0) -> list[Options]:
            requests = [job.searches(bonus) for job in jobs]
            found = iter(rewrite([r for own in requests for r in own if r]))
            return [[next(found) if r else [] for r in own] for own in requests]

        if request.mean_ratio is None:
            options = search(jobs)
        else:
            options = _at_mean_ratio(jobs, request.mean_ratio, search)
        _tighten(jobs, options, search)
        return [_result(job, own) for job, own in zip(jobs, options, strict=True)]


def _at_mean_ratio(jobs: Sequence[_Job], mean_ratio: float, search: Search) -> list[Options]:
    tried: dict[float, list[Options]] = {}

    def rate_at(bonus: float) -> float:
        tried[bonus] = search(jobs, bonus)
        return statistics.fmean(
            count_words(job.render(_best(own))) / count_words(job.source.text)
            for job, own in zip(jobs, tried[bonus], strict=True)
        )

    return tried[find_bonus(rate_at, mean_ratio, 0.0, 0.2, tolerance=0.003)]


def _tighten(jobs: Sequence[_Job], options: list[Options], search: Search) -> None:
    """Mending can add a character or two, so such a line is searched again in less room."""
    suspects: Iterable[int] = range(len(jobs))
    for _ in range(_TIGHTENINGS):
        suspects = over = {i: n for i in suspects if (n := jobs[i].excess(_best(options[i]))) > 0}
        for index, excess in over.items():
            jobs[index].shortfall += excess
        for index, own in zip(over, search([jobs[i] for i in over], 0.0), strict=True):
            if any(rewrites and rewrites[0].tokens for rewrites in own):
                options[index] = own


def _best(options: Options) -> list[rewriter.Rewrite | None]:
    return [rewrites[0] if rewrites else None for rewrites in options]


def _result(job: _Job, options: Options) -> Compression:
    source, request, best = job.source, job.request, _best(options)
    budget = request.budget(source.text)
    if budget and not budget.missed(source.text) and not any(p.forbidden for p in job.passages):
        best = [passage.verbatim() for passage in job.passages]
    elif not count_words(job.render(best)):  # not one word fits, or all were to be dropped
        best[0] = job.passages[0].one_word()

    def score(choice: Sequence[rewriter.Rewrite | None]) -> float:
        return statistics.fmean(rewrite.score for rewrite in choice if rewrite)

    output = job.render(best)
    distinct = {output: score(best)}
    if request.n_best > 1:
        swaps = [[*best[:i], r, *best[i + 1 :]] for i, own in enumerate(options) for r in own]
        for choice in sorted(swaps, key=score, reverse=True):
            if len(distinct) < request.n_best and job.excess(choice) <= 0:
                distinct.setdefault(job.render(choice), score(choice))
    words: list[Word] = [
        w for p, r in zip(job.passages, best, strict=True) for w in p.operations(r)
    ]
    return Compression(
        source.text,
        output,
        distinct[output],
        (*source.warnings, *(budget.missed(output) if budget else ())),
        words=tuple(words),
        alternatives=tuple(itertools.starmap(Alternative, distinct.items())) * (request.n_best > 1),
    )
