import math
import zlib

import numpy as np
import pytest

from rcgf import Problem, RuleSet, Scores, flip
from rcgf.scorers import features, learning
from rcgf.scorers.expectation import Expectation
from rcgf.scorers.significance import Significance, document_counts

COUNTS = Significance({"ann": 10, "said": 100, "dogs": 5}, topic_total=1000)
SAID = (
    "Ann/NNP/nsubj/2 said/VBD/ROOT/0 dogs/NNS/nsubj/4"
    " chase/VBP/ccomp/2 big/JJ/amod/6 dogs/NNS/dobj/4"
)


def test_significance_is_equation_13(written_parse):
    parse = written_parse(SAID)
    dogs = 2 * math.log(200)
    expected = [math.log(100) / 2, math.log(10) / 2, dogs, math.log(1000), 0, dogs]
    assert COUNTS.scores(parse, document_counts([parse])).word == pytest.approx(expected)


def test_the_first_adagrad_step_moves_each_weight_by_the_rate(written_parse):
    parse = written_parse("red/JJ/amod/2 car/NN/ROOT/0")
    found = features.extract(parse, COUNTS, 20)
    instance = learning.Instance(
        found, RuleSet.preset("default").constrain(parse), np.ones(2, bool)
    )
    weights = learning.train_perceptron([instance], np.zeros(1 << 20), epochs=1, rate=0.5, seed=0)
    assert set(np.round(weights, 4).tolist()) == {-0.5, 0, 0.5}
    assert (weights[found.words[:, 0]] == 0.5).all()  # "red" was wrongly dropped


def test_an_infeasible_reference_becomes_its_nearest_feasible_mask(written_parse):
    parse = written_parse(SAID)
    reference = np.array([0, 0, 0, 1, 0, 1], bool)
    instance = learning.Instance(None, RuleSet.preset("default").constrain(parse), reference)
    assert learning.closest_feasible([instance])[0].tolist() == [0, 0, 1, 1, 0, 1]


@pytest.mark.parametrize("learner", ["perceptron", "logistic"])
def test_a_learner_generalises_a_deletion_habit(random_problem, learner):
    instances = []
    for seed in range(90):
        constraints = random_problem(seed, 12, "none").constraints
        keep = np.array([tag not in ("JJ", "RB") for tag in constraints.parse.tags])
        instances.append(
            learning.Instance(features.extract(constraints.parse, COUNTS, 16), constraints, keep)
        )
    if learner == "perceptron":
        weights = learning.train_perceptron(instances[:70], np.zeros(1 << 16), 3, rate=1, seed=0)
    else:
        lessons = [learning.Lesson(i.features, Expectation.certain(i.reference)) for i in instances]
        weights = learning.train_logistic(lessons[:70] * 3, np.zeros(1 << 16), rate=0.1)
    agreement = []
    for found, constraints, reference, _ in instances[70:]:
        scores = found.scores(weights)
        if learner == "logistic":
            scores = Expectation.from_logits(scores).overlap(0.25)
            scores += Scores(np.full(12, -0.7, np.float32))
        agreement.append((flip([Problem(scores, constraints)])[0].keep == reference).mean())
    assert np.mean(agreement) > 0.95


def test_the_logistic_learner_matches_a_teachers_probabilities(written_parse):
    found, rng = features.extract(written_parse(SAID), COUNTS, 16), np.random.default_rng(0)
    teacher = Expectation.from_logits(Scores(rng.normal(size=6), rng.normal(size=(8, 8))))
    lessons = [learning.Lesson(found, teacher)] * 300
    weights = learning.train_logistic(lessons, np.zeros(1 << 16), rate=0.05)
    student = Expectation.from_logits(found.scores(weights))
    assert student.kept == pytest.approx(teacher.kept, abs=0.03)
    assert student.follows == pytest.approx(teacher.follows, abs=0.05)


def test_chained_expectations_are_those_of_the_whole():
    keep = np.array([1, 0, 1, 0, 0, 1, 1], bool)
    parts = [Expectation.certain(part) for part in np.split(keep, [2, 4])]
    whole = Expectation.chained(parts)
    assert np.array_equal(whole.overlap(1).bigram, Expectation.certain(keep).follows)
    assert whole.overlap(1).total(keep) == 4 + 5


def test_feature_hashes_stay_those_that_stored_weights_were_learned_with(written_parse):
    found = features.extract(written_parse(SAID), COUNTS, 20)
    assert zlib.crc32(found.words.tobytes() + found.bigrams.tobytes()) == 4082726563
