"""`rcgf`, `neural` and `ilp`: parse, score, and delete under constraints."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields

from etils import epath

from rcgf.problem import Problem, Solution
from rcgf.rules import RuleSet
from rcgf.solvers.flipping import FlipConfig, flip
from sentcomp import settings
from sentcomp.errors import InputError, SentenceTooLong
from sentcomp.methods.draft import Draft
from sentcomp.methods.limits import Fitter
from sentcomp.methods.runners_up import add_runners_up
from sentcomp.methods.scoring import LinearScoring, NeuralScoring, Scoring
from sentcomp.methods.selection import Ladder, bonus_for_mean, choose_freely
from sentcomp.pipelines import DEFAULT_PIPELINE, load_pipeline
from sentcomp.request import Request
from sentcomp.results import Compression
from sentcomp.runs.manifest import Manifest
from sentcomp.runs.rcgf import read_rules
from sentcomp.text.layout import Source
from sentcomp.text.parsing import Sentence, parse_lines, read_doc
from sentcomp.text.tokens import sentence_starts

MAX_SENTENCE_WORDS = 2000


@dataclass(frozen=True)
class _Settings(FlipConfig):
    constraints: str | None = None  # a preset or a file, in place of the model's
    without: tuple[str, ...] = ()  # rules or families to leave out
    parser: str | None = None


class Deletion:
    def __init__(
        self,
        folder: epath.Path,
        manifest: Manifest,
        overrides: settings.Tree,
        checkpoint: str | int | None,
        exact: bool,
    ) -> None:
        overrides = dict(overrides)
        self._model: Scoring
        if manifest.method == "neural":
            own = {
                name: overrides.pop(name) for name in NeuralScoring.SETTINGS if name in overrides
            }
            self._model = NeuralScoring(folder, manifest, own, checkpoint)
        elif checkpoint is None:
            self._model = LinearScoring(folder, manifest)
        else:
            raise InputError("a flipping model has no checkpoints to choose from")
        self._ilp = None
        if exact:
            from rcgf.solvers.ilp import IlpConfig, solve_ilp

            own = {f.name: overrides.pop(f.name) for f in fields(IlpConfig) if f.name in overrides}
            self._ilp = functools.partial(solve_ilp, config=settings.build(IlpConfig, own))
        chosen = settings.build(_Settings, overrides)
        self._search = FlipConfig(**{f.name: asdict(chosen)[f.name] for f in fields(FlipConfig)})
        rules = read_rules(chosen.constraints) if chosen.constraints else self._model.rules
        try:
            self._rules = RuleSet.from_data(rules).without(chosen.without)
        except ValueError as error:
            raise InputError(str(error)) from error
        self._parser = chosen.parser or manifest.config.get("parser", DEFAULT_PIPELINE)

    def compress(self, sources: Sequence[Source], request: Request) -> list[Compression]:
        model, parsed = self._model, self._parse(sources, request)
        parses = [[sentence.parse for block in blocks for sentence in block] for blocks in parsed]
        scores = model(parses, [request.share_wanted(source.text) for source in sources])
        drafts = [Draft(*row, request) for row in zip(sources, parsed, scores, strict=True)]

        def search(problems: Sequence[Problem]) -> list[Solution]:
            return flip(problems, self._search, request.seed)

        ladder, solve = Ladder(self._rules), self._ilp or search
        if request.has_limit:
            Fitter(ladder, model.fill_bonus, request.document, search, solve).choose(drafts)
        else:
            bonus, step = 0.0, max(model.fill_bonus / 4, 0.01)
            if request.mean_ratio is not None:
                bonus = bonus_for_mean(drafts, ladder, request.mean_ratio, step, search)
            choose_freely(drafts, ladder, bonus, solve)
        if request.n_best > 1:
            add_runners_up(drafts, request.n_best, solve)
        return [draft.result(self._rules) for draft in drafts]

    def _parse(self, sources: Sequence[Source], request: Request) -> list[list[list[Sentence]]]:
        """Each source's blocks, as sentences."""
        for source in sources:
            _check_sentence_lengths(source, request.pretokenized)
        lines = [
            block.tokens for source in sources if source.doc is None for block in source.blocks
        ]
        parsed = iter(
            parse_lines(load_pipeline(self._parser), lines, request.pretokenized) if lines else ()
        )
        return [
            [next(parsed) if s.doc is None else read_doc(s.doc, block.tokens) for block in s.blocks]
            for s in sources
        ]


def _check_sentence_lengths(source: Source, pretokenized: bool) -> None:
    """Done before parsing, so that the refusal is quick."""
    for (tokens,) in (block for block in source.blocks if len(block.tokens) > MAX_SENTENCE_WORDS):
        starts = {} if pretokenized else sentence_starts(tokens)
        cuts = [0, *(index for index, is_sure in starts.items() if is_sure), len(tokens)]
        for start, end in itertools.pairwise(cuts):
            if (words := sum(not t.is_mark for t in tokens[start:end])) > MAX_SENTENCE_WORDS:
                beginning = source.text[tokens[start].start : tokens[end - 1].end]
                raise SentenceTooLong(beginning, words, MAX_SENTENCE_WORDS)
