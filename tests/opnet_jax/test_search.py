"""The guarantees of decoding, which must hold for any weights."""

import itertools
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from opnet_jax import Group, Request, Rewriter, SearchConfig, collate
from opnet_jax.batch import count_words
from opnet_jax.layers import Dropout
from opnet_jax.losses import teacher_force
from opnet_jax.model import Model
from opnet_jax.vocabulary import END, fold

SOURCE = ["On", "Monday", ",", "the", "council", "closed", "the", "old", "Zelkova", "bridge", "."]
every_model = pytest.mark.parametrize("variant", ["extended", "pointer_generator", "seq2seq"])


def rewriter_of(blueprint, parameters):
    return Rewriter(blueprint.build(parameters), blueprint.vocabulary, SearchConfig())


def random_requests(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        tokens = rng.choices([*SOURCE, "<unk>", "quay", "—"], k=rng.randint(1, 16))
        required, forbidden = (
            {i for i in range(len(tokens)) if rng.random() < share}
            for share in rng.choices([0, 0, 0.3, 0.9], k=2)
        )
        yield Request(
            tokens,
            max_words=rng.choice([None, rng.randint(0, 10)]),
            max_characters=rng.choice([None, rng.randint(0, 6), rng.randint(0, 60)]),
            bonus=rng.choice([0, -3, 3]),
            required=required,
            forbidden=forbidden - required,
            banned_words=rng.sample(["shut", "ferry", "unheard"], k=rng.randint(0, 2)),
        )


def check_guarantees(request, rewrite, vocabulary):
    tokens, positions = rewrite.tokens, rewrite.copied_from
    assert len(tokens) == len(positions) <= len(request.tokens)
    copied = [position for position in positions if position >= 0]
    assert len(copied) == len(set(copied))
    assert not set(copied) & set(request.forbidden)

    words = list(map(fold, tokens))
    unwanted = {*request.banned_words, *(fold(request.tokens[i]) for i in request.forbidden)}
    for t, (token, position) in enumerate(zip(tokens, positions, strict=True)):
        if position >= 0:
            assert token == request.tokens[position]
            continue
        assert vocabulary.index(token) > END and words[t] not in unwanted
        if t:
            assert words[t] != words[t - 1]
            assert (words[t - 1], words[t]) not in itertools.pairwise(words[:t])

    required = sorted(request.required)
    assert [position for position in positions if position in required] == required
    for first, second in itertools.pairwise(required):
        if second == first + 1:
            assert positions.index(second) == positions.index(first) + 1
    for limit, cost in (
        (request.max_words, count_words),
        (request.max_characters, lambda token: len(token) + 1),
    ):
        if limit is not None:
            owed = sum(cost(request.tokens[i]) for i in required)
            assert sum(map(cost, tokens)) <= max(limit, owed)


@every_model
def test_every_request_gets_rewrites_that_keep_every_guarantee(variant, random_model, vocabulary):
    for seed, never_ends in itertools.product(range(3), (False, True)):
        blueprint, parameters = random_model(variant, seed)
        parameters["output_bias"][END] -= 50 * never_ends
        requests = list(random_requests(seed, 96))
        for request, rewrites in zip(
            requests, rewriter_of(blueprint, parameters)(requests), strict=True
        ):
            assert rewrites, request
            scores = [rewrite.score for rewrite in rewrites]
            assert scores == sorted(scores, reverse=True)
            for rewrite in rewrites:
                check_guarantees(request, rewrite, vocabulary)


@every_model
def test_a_model_that_wants_to_end_at_once_still_writes_a_word(variant, random_model):
    blueprint, parameters = random_model(variant)
    parameters["output_bias"][END] = 50
    (rewrites,) = rewriter_of(blueprint, parameters)([Request(SOURCE)])
    assert rewrites and all(any(map(count_words, rewrite.tokens)) for rewrite in rewrites)


@every_model
def test_a_result_does_not_depend_on_its_batch(variant, random_model):
    rewriter, requests = rewriter_of(*random_model(variant)), list(random_requests(7, 20))
    assert rewriter(requests) == [rewriter([request])[0] for request in requests]


def test_search_ends_when_only_a_forbidden_word_would_fit(random_model):
    request = Request(["a", "bridge"], max_characters=2, forbidden=[0], banned_words=[".", ","])
    (rewrites,) = rewriter_of(*random_model("extended"))([request])
    assert [rewrite.tokens for rewrite in rewrites] == [[]]


def test_a_required_word_that_the_model_cannot_write_leaves_scores_comparable(random_model):
    request = Request(SOURCE, required=[SOURCE.index("Zelkova")])
    (rewrites,) = rewriter_of(*random_model("seq2seq"))([request])
    assert len({rewrite.score for rewrite in rewrites}) == 4
    assert rewrites[-1].score > -100


def test_a_word_with_d_of_zero_is_never_copied_unless_required(random_model, monkeypatch):
    encode = Model.encode

    def delete_all_but_the_second_word(model, sources, dropout):
        encoding = encode(model, sources, dropout)
        only_second = jnp.full_like(encoding.keep_logits, -jnp.inf).at[:, 1].set(0)
        return encoding._replace(keep_logits=only_second)

    monkeypatch.setattr(Model, "encode", delete_all_but_the_second_word)
    blueprint, parameters = random_model("opnet")
    parameters["switch.bias"][:] = -20  # it copies whenever it can
    # No other test uses this beam size, so the patched encoder's compilation is not reused.
    rewriter = Rewriter(blueprint.build(parameters), blueprint.vocabulary, SearchConfig(3))
    banned = blueprint.vocabulary.words
    free, forced = rewriter([Request(SOURCE, banned_words=banned, required=r) for r in ([], [4])])
    assert [rewrite.copied_from for rewrite in free] == [[1]]
    assert {position for rewrite in forced for position in rewrite.copied_from} == {1, 4}


@jax.jit
def teacher_forced_terms(model, batch, word_pieces):
    """The two terms of Eq. 13."""
    encoding = model.encode(batch.sources, Dropout())
    output = teacher_force(model, batch, encoding, Dropout())
    features = model.features(encoding, output, Dropout())
    logits = model.vocabulary_logits(features, model.output_weights(word_pieces, slice(None)))
    generate, copy = (jnp.exp(x)[..., None] for x in model.log_switch(features))
    copying = jnp.exp(model.log_copy(encoding, output.log_attention))
    return generate * jax.nn.softmax(logits), copy * copying


@every_model
def test_scores_agree_with_teacher_forcing(variant, random_model, vocabulary):
    aim = 6
    for seed in range(3):
        blueprint, parameters = random_model(variant, seed)
        (rewrites,) = rewriter_of(blueprint, parameters)([Request(SOURCE, aim=aim)])
        targets = [
            (r.tokens, frozenset((i, j) for j, i in enumerate(r.copied_from) if i >= 0))
            for r in rewrites
        ]
        batch = collate([Group(SOURCE, targets)], vocabulary, count=1, rows=4)
        batch = batch.replace(generate_capacity=0)  # unused here, and a change would recompile
        counts = batch.targets.word_counts
        counts[..., -1] += aim - counts.sum(-1)  # count down from the aim, as search does
        generating, copying = jax.device_get(
            teacher_forced_terms(blueprint.build(parameters), batch, vocabulary.word_pieces)
        )
        for row, rewrite in enumerate(rewrites):
            probabilities = []
            for t, word in enumerate(batch.targets.words[0, row, : len(rewrite.tokens) + 1]):
                (positions,) = np.nonzero(batch.sources.words[0] == word)
                used_up = set(positions) <= set(rewrite.copied_from[:t])
                by_copying = 0 if used_up else copying[t, 0, row, positions].sum()
                by_generating = generating[t, 0, row, word] if word < len(vocabulary) else 0
                probabilities.append(by_copying + by_generating)
            assert rewrite.score == pytest.approx(np.log(probabilities).mean(), abs=1e-4)


@pytest.mark.parametrize(
    "fields",
    [{"tokens": []}, {"required": [11]}, {"forbidden": [-1]}, {"characters": [1]}],
    ids=lambda fields: next(iter(fields)),
)
def test_a_malformed_request_is_refused(fields):
    with pytest.raises(ValueError, match="token"):
        Request(**{"tokens": SOURCE, **fields})


def test_a_mask_stands_in_for_d_and_a_shortlist_bounds_what_is_generated(random_model):
    blueprint, parameters = random_model("extended")
    config = SearchConfig(shortlist=8, generate_bonus=50)
    rewriter = Rewriter(blueprint.build(parameters), blueprint.vocabulary, config)
    [rewrites] = rewriter([Request(SOURCE[4:], mask=[i % 2 == 0 for i in range(7)])])
    written = [pair for r in rewrites for pair in zip(r.tokens, r.copied_from, strict=True)]
    assert {position for _, position in written} <= {-1, 0, 2, 4, 6}
    generated = {blueprint.vocabulary.index(token) for token, position in written if position < 0}
    assert generated and max(generated) < 8
