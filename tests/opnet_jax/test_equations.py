"""The models against the paper's equations, written out in NumPy for one unpadded pair."""

import functools
from collections import defaultdict

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit as sigmoid
from scipy.special import softmax

from opnet_jax import Request, Rewriter, SearchConfig, collate
from opnet_jax.alignment import operations
from opnet_jax.layers import Dropout
from opnet_jax.losses import teacher_force
from opnet_jax.vocabulary import START

ARCHITECTURES = ["opnet", "pointer_generator", "seq2seq"]
close = functools.partial(assert_allclose, rtol=1e-4, atol=1e-5)


def gru(s, x, w, u, b):
    (w_r, w_z, w_n), (u_r, u_z, u_n), (b_r, b_z, b_n) = (np.split(m, 3, -1) for m in (w, u, b))
    r, z = sigmoid(x @ w_r + s @ u_r + b_r), sigmoid(x @ w_z + s @ u_z + b_z)
    return z * s + (1 - z) * np.tanh(x @ w_n + r * (s @ u_n) + b_n)


class Paper:
    """Reads one source. `p` holds the parameters; the other names are the paper's."""

    def __init__(self, blueprint, parameters, source):
        self.config, self.vocabulary = blueprint.config, blueprint.vocabulary
        self.p = {name: value.astype(float) for name, value in parameters.items()}
        self.source, self.size = [word.lower() for word in source], self.config.hidden_size
        forward = self.read("forward", self.source)
        backward = self.read("backward", self.source[::-1])[::-1]
        self.h = np.hstack([forward, backward])
        self.summary = np.hstack([forward[-1], backward[0]])
        self.d = self.delete() if self.config.architecture == "opnet" else None

    def e(self, word):
        return self.p["embedding"][START if word is None else self.vocabulary.index(word)]

    def linear(self, name, x):
        return x @ self.p[f"{name}.kernel"] + self.p[f"{name}.bias"]

    def read(self, direction, words):
        names = ("input.kernel", "recurrent.kernel", "input.bias")
        weights = [self.p[f"encoder.0.{direction}.{name}"] for name in names]
        states = [np.zeros(self.size)]
        for word in words:
            states.append(gru(states[-1], self.e(word), *weights))
        return np.array(states[1:])

    def step(self, name, s, inputs, extra_weights=(), coverage=0):
        p = self.p
        w_a, u = np.split(p[f"{name}.recurrent.kernel"], [self.size], axis=1)
        inside = s @ w_a + self.linear(f"{name}.keys", self.h) + coverage
        alpha = softmax(np.tanh(inside) @ p[f"{name}.attention_vector"])  # Eq. 4, 5
        c = alpha @ self.h  # Eq. 3
        w = np.vstack([p[f"{name}.context.kernel"], p[f"{name}.input.kernel"], *extra_weights])
        return gru(s, np.hstack([c, *inputs]), w, u, p[f"{name}.input.bias"]), alpha, c  # Eq. 2

    def delete(self):
        s, d = np.tanh(self.linear("deleter.gru.start", self.summary)), [0.0]
        for word in self.source:
            inputs = [self.e(word), d[-1]]
            s, _, _ = self.step("deleter.gru", s, inputs, [self.p["deleter.previous"]])  # Eq. 8
            d.append(sigmoid(self.linear("deleter.output", s))[0])  # Eq. 9
        return np.array(d[1:])

    def decode(self, target):
        """Each quantity at every step, the last being the one that ends."""
        p, trace = self.p, defaultdict(list)
        s, covered = np.tanh(self.linear("decoder.start", self.summary)), np.zeros(len(self.h))
        for previous in [None, *target]:
            coverage = np.outer(covered, p.get("decoder.coverage_vector", np.zeros(self.size)))
            s, alpha, c = self.step("decoder", s, [self.e(previous)], coverage=coverage)  # Eq. 10
            both = np.hstack([s, c])
            p_voc = softmax(p["output"] @ self.linear("projection", both) + p["output_bias"])
            g = sigmoid(self.linear("switch", both))[0] if "switch.bias" in p else 1.0  # Eq. 11
            masked = alpha
            if self.d is not None and self.config.delete_mask:
                masked = self.d * alpha / (self.d @ alpha)  # Eq. 12
            final = defaultdict(float)  # Eq. 13
            for word, probability in zip(self.vocabulary.words, p_voc, strict=True):
                final[word.lower()] += g * probability
            for word, probability in zip(self.source, masked, strict=True):
                final[word] += (1 - g) * probability
            overlap = np.minimum(alpha, covered).sum()  # See et al. (2017), Eq. 12
            now = {"s": s, "alpha": alpha, "c": c, "p_voc": p_voc, "g": g, "masked": masked}
            for name, value in {**now, "final": final, "overlap": overlap}.items():
                trace[name].append(value)
            covered = covered + alpha
        return trace

    def losses(self, target, links):
        trace, config, losses = self.decode(target), self.config, defaultdict(list)
        retained, copied_from = operations(self.source, target, links)
        words = [*(word.lower() for word in target), "</s>"]
        for t, (word, position) in enumerate(zip(words, [*copied_from, -1], strict=True)):
            g, final, generates = trace["g"][t], trace["final"][t], position < 0
            p_voc = trace["p_voc"][t][3 if word == "</s>" else self.vocabulary.index(word)]
            if config.architecture == "seq2seq":
                losses["word"].append(-np.log(p_voc))
            elif config.architecture == "opnet" and config.switch_supervision:
                on_word = trace["masked"][t][np.array(self.source) == word].sum()
                losses["switch"].append(-np.log(g if generates else 1 - g))  # Eq. 16
                losses["copy"].append(0 if generates else -np.log(on_word))  # Eq. 17
                losses["generate"].append(-np.log(p_voc) if generates else 0)  # Eq. 18
            else:
                losses["word"].append(-np.log(final.get(word, final["<unk>"])))
        if config.architecture == "pointer_generator":
            losses["coverage"] = trace["overlap"]
        if self.d is not None and config.delete_loss:
            losses["delete"] = -np.log(np.where(retained, self.d, 1 - self.d))  # Eq. 15
        return {name: np.mean(values) for name, values in losses.items()}  # Eq. 19


@jax.jit
def forward(model, batch):
    encoding = model.encode(batch.sources, Dropout())
    output = teacher_force(model, batch, encoding, Dropout())
    features = model.features(encoding, output, Dropout())
    logits = model.vocabulary_logits(features, model.output_weights(None, slice(None)))
    log_g, log_not_g = model.log_switch(features)
    return encoding, {
        "s": output.hidden,
        "alpha": jax.numpy.exp(output.log_attention),
        "c": features[..., model.config.hidden_size :],
        "p_voc": jax.nn.softmax(logits),
        "g": jax.numpy.exp(log_g),
        "not_g": jax.numpy.exp(log_not_g),
        "masked": jax.numpy.exp(model.log_copy(encoding, output.log_attention)),
    }


@pytest.fixture
def batch(groups, vocabulary):
    return collate(groups, vocabulary, count=3, rows=2)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_encoder_and_equations_2_to_12(architecture, random_model, groups, batch):
    blueprint, parameters = random_model(architecture)
    encoding, ours = jax.device_get(forward(blueprint.build(parameters), batch))
    for i, (source, targets) in enumerate(groups):
        paper = Paper(blueprint, parameters, source)
        close(encoding.states[i, : len(source)], paper.h)
        if architecture == "opnet":
            close(sigmoid(encoding.keep_logits[i, : len(source)]), paper.d)
        for j, (target, _) in enumerate(targets):
            trace = paper.decode(target)
            for name in ("alpha", "c", "s", "p_voc", "g", "masked"):
                found = ours[name][: len(target) + 1, i, j]
                found = found[:, : len(source)] if name in ("alpha", "masked") else found
                close(found, trace[name], err_msg=name)


@pytest.mark.parametrize("variant", [*ARCHITECTURES, "ablated"])
def test_losses_of_equations_13_and_15_to_19(variant, random_model, groups, batch):
    blueprint, parameters = random_model(variant)
    total, parts = jax.jit(blueprint.loss)(parameters, batch, None)
    pairs = [
        Paper(blueprint, parameters, source).losses(target, links)
        for source, targets in groups
        for target, links in targets
    ]
    expected = {name: np.mean([pair[name] for pair in pairs]) for name in pairs[0]}
    assert parts.keys() == expected.keys()
    for name in parts:
        close(parts[name], expected[name], err_msg=name)
    close(total, sum(expected.values()))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_final_distribution_sums_to_one(architecture, random_model, groups, batch):
    blueprint, parameters = random_model(architecture)
    _, ours = jax.device_get(forward(blueprint.build(parameters), batch))
    on_words = (ours["masked"] * batch.sources.present[:, None]).sum(-1)
    total = ours["g"] * ours["p_voc"].sum(-1) + ours["not_g"] * on_words
    close(total[:, : len(groups)], 1)


@pytest.mark.parametrize("architecture", ["opnet", "seq2seq"])
def test_a_beam_of_one_takes_the_likeliest_word_of_equations_7_and_14(architecture, random_model):
    source = ["the", "ferry", "left", "the", "busy", "quay"]
    for seed in range(6):
        blueprint, parameters = random_model(architecture, seed)
        rewriter = Rewriter(blueprint.build(parameters), blueprint.vocabulary, SearchConfig(1))
        ((rewrite,),) = rewriter([Request(source)])
        first = Paper(blueprint, parameters, source).decode([])["final"][0]
        writable = [word for word in first if not word.startswith("<")]
        assert rewrite.tokens[0].lower() == max(writable, key=first.get)
