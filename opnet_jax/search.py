"""Eq. 13 and 14 under beam search, with hard limits and with no way to loop."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree

from opnet_jax import decoders, recurrence
from opnet_jax.batch import Sources
from opnet_jax.beam import Finished, beam_search
from opnet_jax.layers import Dropout
from opnet_jax.model import History, Model
from opnet_jax.vocabulary import END, PAD, START

_USUAL_SHARE = 0.7  # of words that people keep
_SPARE_CANDIDATES = 2  # generated words proposed beyond the beam size, in case some are forbidden
# A required word that the model rules out would score LOG_ZERO, which drowns every later step.
_LOWEST_REQUIRED_SCORE = -100.0
_TIE = 1e-4  # the relative gap within which two log-probabilities count as equal


class Lexicon(NamedTuple):
    pieces: Int[Array, "vocabulary pieces"]
    sizes: Int[Array, "vocabulary 2"]  # words, characters


class Bonuses(NamedTuple):
    """Those of `SearchConfig`. They are traced, so trying another value compiles nothing."""

    generate: float
    keep: float


class Controls(NamedTuple):
    limits: Int[Array, "sources 2"]  # words, characters
    sizes: Int[Array, "sources length 2"]
    aim: Int[Array, " sources"]  # words to aim for; 0 leaves it to the delete decoder
    bonus: Float[Array, " sources"]  # raises or lowers the length that the model chooses
    required: Bool[Array, "sources length"]  # must be copied; a run of them stays unbroken
    forbidden: Bool[Array, "sources length"]
    banned: Bool[Array, "sources shortlist"]  # may not be generated, nor may any word past these
    keep_logits: Float[Array, "sources length"]  # in place of the delete decoder's, unless NaN


class Written(NamedTuple):
    words: Int[Array, "sources beam time"]  # in V', padded with PAD
    copied_from: Int[Array, "sources beam time"]  # -1 for a generated word


class _Hypothesis(NamedTuple):
    decoder: decoders.State
    written: Written
    steps: Int[Array, "sources beam"]
    pieces: Int[Array, "sources beam pieces"]
    was_copied: Bool[Array, "sources beam"]
    last_copied: Int[Array, "sources beam"]
    used: Bool[Array, "sources beam length"]
    size: Int[Array, "sources beam 2"]
    has_new_word: Bool[Array, "sources beam"]


class _Candidates(NamedTuple):
    """END, then the word at each source position, then the likeliest other words."""

    words: Int[Array, "sources beam candidates"]
    copied_from: Int[Array, "sources beam candidates"]
    sizes: Int[Array, "sources beam candidates 2"]


class _Searcher:
    """One batch's constants, and the two callbacks of `beam_search`."""

    def __init__(
        self,
        model: Model,
        sources: Sources,
        controls: Controls,
        lexicon: Lexicon,
        bonuses: Bonuses,
        beam_size: int,
    ) -> None:
        self.model, self.sources, self.controls = model, sources, controls
        self.lexicon, self.bonuses, self.beam_size = lexicon, bonuses, beam_size
        self.encoding = own = model.encode(sources, Dropout())
        if own.keep_logits is not None:
            given = controls.keep_logits
            chosen = jnp.where(jnp.isnan(given), own.keep_logits, given)
            self.encoding = own._replace(keep_logits=chosen)
        self.matrices, self.memory, self.first_state = model.decoder.begin(
            self.encoding.states,
            self.encoding.summary,
            sources.present,
            beam_size,
            Dropout(),
        )
        self.output_weights = model.output_weights(lexicon.pieces, slice(controls.banned.shape[1]))
        self.same_word = sources.words[:, :, None] == sources.words[:, None, :]
        self.earlier_twins = jnp.triu(self.same_word, 1).astype(jnp.float32)
        self.length = sources.words.shape[1]

        keep_logits = self.encoding.keep_logits
        if keep_logits is None:
            keep_logits = jnp.full(sources.words.shape, jax.scipy.special.logit(_USUAL_SHARE))
        self.keep = jax.nn.sigmoid(keep_logits)
        deleted = (self.keep == 0) & model.config.delete_mask
        self.copyable = sources.present & ~controls.forbidden & (controls.required | ~deleted)
        expected = jax.nn.sigmoid(keep_logits + controls.bonus[:, None]) * sources.word_counts
        aim = jnp.where(controls.aim > 0, controls.aim, jnp.round(expected.sum(-1)).astype(int))
        self.aim = jnp.clip(aim, 1, controls.limits[:, 0])

    def start(self) -> _Hypothesis:
        rows = self.first_state.hidden.shape[:2]
        blank = jnp.full((*rows, self.length + 1), PAD)
        return _Hypothesis(
            self.first_state,
            Written(blank, jnp.full_like(blank, -1)),
            jnp.zeros(rows, int),
            self.lexicon.pieces[jnp.full(rows, START)],
            jnp.zeros(rows, bool),
            jnp.full(rows, -1),
            jnp.zeros((*rows, self.length), bool),
            jnp.zeros((*rows, 2), int),
            jnp.zeros(rows, bool),
        )

    def distributions(
        self, now: _Hypothesis
    ) -> tuple[
        decoders.State,
        Float[Array, "sources beam vocabulary"],
        Float[Array, "sources beam 1"],
        Float[Array, "sources beam length"],
    ]:
        """The next state, and the two terms of Eq. 13: logits with their offset, and copying."""
        model = self.model
        remaining = self.aim[:, None] - now.size[..., 0]
        history = History(now.pieces, now.was_copied, now.last_copied, remaining)
        feed = model.feed(self.sources, self.encoding, _add_time(history), Dropout())
        state, output = decoders.step(
            self.memory,
            now.decoder,
            jax.tree.map(lambda x: x[0], feed),
            recurrence.multiplier(self.matrices),
        )
        features = model.features(self.encoding, _add_time(output), Dropout())[0]
        log_generate, log_copy_mode = model.log_switch(features)
        logits = model.vocabulary_logits(features, self.output_weights)
        offset = log_generate - jax.nn.logsumexp(logits, axis=-1)
        log_copy = model.log_copy(self.encoding, output.log_attention[None])[0]
        return state, logits, offset[..., None], log_copy_mode[..., None] + log_copy

    def propose(
        self, now: _Hypothesis
    ) -> tuple[Float[Array, "sources beam candidates"], tuple[_Hypothesis, _Candidates]]:
        controls = self.controls
        state, logits, offset, log_copy = self.distributions(now)
        owed = controls.required[:, None] & ~now.used
        due = jnp.where(owed.any(-1), owed.argmax(-1), self.length)[..., None]

        source_scores, copied_from = self._source_words(now, logits, offset, log_copy, due)
        count = min(self.beam_size + _SPARE_CANDIDATES, logits.shape[-1])
        not_new = jax.vmap(lambda banned, words: banned.at[words].set(True, mode="drop"))(
            controls.banned, self.sources.words
        )
        new_logits, new_words = _top(jnp.where(not_new[:, None], -jnp.inf, logits), count)
        scores = jnp.concatenate(
            [
                logits[..., END, None] + offset,
                source_scores,
                new_logits + offset + self._first_new_word_bonus(now, new_words),
            ],
            axis=-1,
        )
        end = jnp.zeros_like(due)
        source_words = jnp.broadcast_to(self.sources.words[:, None], copied_from.shape)
        source_sizes = jnp.broadcast_to(controls.sizes[:, None], (*copied_from.shape, 2))
        candidates = _Candidates(
            jnp.concatenate([end + END, source_words, new_words], axis=2),
            jnp.concatenate([end - 1, copied_from, jnp.full_like(new_words, -1)], axis=2),
            jnp.concatenate(
                [jnp.stack([end, end], -1), source_sizes, self.lexicon.sizes[new_words]], axis=2
            ),
        )
        scores += controls.bonus[:, None, None] * candidates.sizes[..., 0]
        allowed = self._allowed(now, candidates, scores > -jnp.inf, owed, due)
        return jnp.where(allowed, scores, -jnp.inf), (now._replace(decoder=state), candidates)

    def _first_new_word_bonus(
        self, now: _Hypothesis, words: Int[Array, "sources beam count"]
    ) -> Float[Array, "sources beam count"]:
        """Paid once, because a bonus on every new word buys strings of nonsense."""
        return self.bonuses.generate * ~now.has_new_word[..., None] * self.lexicon.sizes[words, 0]

    def _source_words(
        self,
        now: _Hypothesis,
        logits: Float[Array, "sources beam vocabulary"],
        offset: Float[Array, "sources beam 1"],
        log_copy: Float[Array, "sources beam length"],
        due: Int[Array, "sources beam 1"],
    ) -> tuple[Float[Array, "sources beam length"], Int[Array, "sources beam length"]]:
        """Eq. 13 for the source's words, each credited to its likeliest open position."""
        words, positions = self.sources.words, jnp.arange(self.length)
        is_open = self.copyable[:, None] & ~now.used
        is_open &= positions <= due  # a required word cannot be skipped
        if not self.model.config.copies:
            is_open &= positions == due

        def on_twins(where: Bool[Array, "sources beam length"]) -> Array:
            own = jnp.where(where, log_copy, -jnp.inf)
            return jnp.where(self.same_word[:, None], own[:, :, None], -jnp.inf)

        best = on_twins(is_open).max(-1)
        # Eq. 17 does not tell a word's positions apart, so attention on a used one counts too.
        on_word = jax.nn.logsumexp(on_twins(is_open | now.used), -1)
        by_copying = jnp.where(best > -jnp.inf, on_word, -jnp.inf)
        # The first of the best positions. On a CPU, `argmax` would take a sixth of the search.
        # A GPU may compute `log_copy` twice with different rounding, so equality will not do.
        is_best = (is_open & (log_copy >= best - _TIE * (1 - best))) | (best == -jnp.inf)
        is_likeliest = is_best & (is_best @ self.earlier_twins == 0)
        banned = jnp.take_along_axis(self.controls.banned, words, -1, mode="fill", fill_value=True)
        by_generating = jnp.take_along_axis(logits, words[:, None], -1, mode="clip") + offset
        by_generating = jnp.where(banned[:, None], -jnp.inf, by_generating)

        copies = (by_copying >= by_generating) | (positions == due)
        scores = jnp.logaddexp(by_copying, by_generating)
        scores = jnp.where(positions == due, jnp.maximum(scores, _LOWEST_REQUIRED_SCORE), scores)
        scores += copies * self.bonuses.keep * (self.keep[:, None] - _USUAL_SHARE)
        credited = is_likeliest | (positions == due)
        return jnp.where(credited, scores, -jnp.inf), jnp.where(copies, positions, -1)

    def _allowed(
        self,
        now: _Hypothesis,
        candidates: _Candidates,
        possible: Bool[Array, "sources beam candidates"],
        owed: Bool[Array, "sources beam length"],
        due: Int[Array, "sources beam 1"],
    ) -> Bool[Array, "sources beam candidates"]:
        controls, written = self.controls, now.written.words
        reserved = (owed[..., None] * controls.sizes[:, None]).sum(2)
        room = controls.limits[:, None] - now.size - reserved
        fits = (candidates.sizes <= room[:, :, None]).all(-1)
        fits &= (now.steps + owed.sum(-1) < self.sources.present.sum(-1)[:, None])[..., None]

        # A position is copied once, and a generated word repeats no word or bigram: so no loops.
        last = jnp.take_along_axis(written, jnp.maximum(now.steps - 1, 0)[..., None], axis=-1)
        followers = jnp.where(written[..., :-1] == last, written[..., 1:], PAD)
        repeats = (candidates.words[..., None] == followers[:, :, None]).any(-1)
        repeats |= candidates.words == last
        allowed = possible & fits & ~(repeats & (candidates.copied_from < 0))

        # Ending needs a word written, unless none fits.
        could_write = (allowed & (candidates.sizes[..., 0] > 0)).any(-1)
        may_end = ~owed.any(-1) & ((now.size[..., 0] > 0) | ~could_write)
        allowed = allowed.at[..., 0].set(may_end)

        continues = controls.required & jnp.pad(controls.required, ((0, 0), (1, 0)))[:, :-1]
        in_phrase = jnp.take_along_axis(continues, due[..., 0], -1, mode="fill", fill_value=False)
        return (allowed & ~in_phrase[..., None]) | (candidates.copied_from == due)

    def advance(
        self, work: tuple[_Hypothesis, _Candidates], choices: Int[Array, "sources beam"]
    ) -> _Hypothesis:
        now, candidates = work
        pick = jax.vmap(jax.vmap(lambda options, choice: options[choice]))
        word, position, size = (pick(field, choices) for field in candidates)
        slot = (jnp.arange(self.length + 1) == now.steps[..., None]) & (word != END)[..., None]
        was_copied = position >= 0
        source_pieces = jax.vmap(lambda pieces, at: pieces[at])(self.sources.pieces, position)
        own_pieces = self.lexicon.pieces.at[word].get(mode="clip")
        return _Hypothesis(
            now.decoder,
            Written(
                jnp.where(slot, word[..., None], now.written.words),
                jnp.where(slot, position[..., None], now.written.copied_from),
            ),
            now.steps + 1,
            jnp.where(was_copied[..., None], source_pieces, own_pieces),
            was_copied,
            jnp.where(was_copied, position, now.last_copied),
            now.used | (jnp.arange(self.length) == position[..., None]),
            now.size + size,
            now.has_new_word | ((choices > self.length) & (size[..., 0] > 0)),
        )


@jax.jit(static_argnames="beam_size")
def search(
    model: Model,
    sources: Sources,
    controls: Controls,
    lexicon: Lexicon,
    bonuses: Bonuses,
    beam_size: int,
) -> Finished:
    """The best hypotheses of each source, whose records are `Written`."""
    searcher = _Searcher(model, sources, controls, lexicon, bonuses, beam_size)
    return beam_search(
        searcher.start(),
        searcher.propose,
        searcher.advance,
        record=lambda hypothesis: hypothesis.written,
        active=sources.present[:, 0],
        max_steps=searcher.length + 1,
    )


def _top(
    logits: Float[Array, "sources beam vocabulary"], count: int
) -> tuple[Float[Array, "sources beam count"], Int[Array, "sources beam count"]]:
    # XLA's fast CPU kernel only takes matrices.
    values, words = jax.lax.top_k(logits.reshape(-1, logits.shape[-1]), count)
    return values.reshape(*logits.shape[:2], count), words.reshape(*logits.shape[:2], count)


def _add_time(tree: PyTree) -> PyTree:
    return jax.tree.map(lambda x: x[None], tree)
