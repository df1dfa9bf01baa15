"""One contract for every solver, and then what is special to each."""

import functools
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcgf import (
    Constraints,
    FlipConfig,
    IlpConfig,
    Limit,
    Problem,
    RuleSet,
    Scores,
    flip,
    maximize,
    solve_ilp,
    viterbi,
)

PAPER = FlipConfig(restarts=300, starts="random", moves="word")
SOLVERS = {
    "flipping": flip,
    "the paper's flipping": functools.partial(flip, config=PAPER),
    "gibbs": functools.partial(flip, config=FlipConfig(32, "random", annealing_sweeps=10)),
    "glpk": solve_ilp,
    "glpk, unpruned": functools.partial(solve_ilp, config=IlpConfig(prune=False)),
    "highs": functools.partial(solve_ilp, config=IlpConfig(solver="highs")),
}


def fits(problem, keep):
    return problem.limit is None or problem.limit.costs[keep].sum() <= problem.limit.budget


@pytest.mark.parametrize("budget", [None, 6])
@pytest.mark.parametrize("name", SOLVERS)
def test_solvers_equal_brute_force(random_problem, feasible_masks, name, budget):
    problems = [
        random_problem(seed, 1 + seed % 9, ("default", "paper")[seed % 2], budget)
        for seed in range(45)
    ]
    for problem, solution in zip(problems, SOLVERS[name](problems), strict=True):
        masks = [keep for keep in feasible_masks(problem.constraints) if fits(problem, keep)]
        assert solution.feasible == bool(masks)
        if masks:
            assert solution.score == pytest.approx(max(map(problem.scores.total, masks)), abs=1e-4)
            assert problem.constraints.violated(solution.keep) == []
            assert fits(problem, solution.keep)


@given(st.integers(0, 10**6), st.integers(1, 62), st.sampled_from(["default", "paper"]))
def test_every_result_meets_every_constraint(random_problem, seed, n, preset):
    problem = random_problem(seed, n, preset)
    [solution] = flip([problem], seed=seed)
    assert solution.feasible
    assert problem.constraints.violated(solution.keep) == []


@pytest.mark.parametrize("n", [30, 31, 62, 63, 100])
def test_masks_of_several_blocks_reach_the_optimum(random_problem, n):
    problem = random_problem(n, n)
    assert flip([problem])[0].score == pytest.approx(solve_ilp([problem])[0].score, abs=1e-3)


def test_a_budget_too_large_to_count_through_is_met_and_used(random_problem):
    problem = random_problem(0, 60, "none")
    scores = problem.scores + Scores(np.full(60, 5, np.float32))
    [solution] = flip([replace(problem, scores=scores, limit=Limit(np.full(60, 7), 200))])
    assert solution.feasible
    assert solution.keep.sum() == 200 // 7


def test_a_result_does_not_depend_on_its_batch(random_problem):
    problems = [random_problem(seed, 20 + seed % 9, "paper") for seed in range(40)]
    config = replace(PAPER, restarts=2)  # too few to hide a difference behind the optimum
    together = flip(problems, config, seed=3)
    for problem, solution in zip(problems, together, strict=True):
        assert (flip([problem], config, seed=3)[0].keep == solution.keep).all()
    other_seed = flip(problems, config, seed=4)
    assert any(a.score != b.score for a, b in zip(together, other_seed, strict=True))


def test_viterbi_ignores_the_constraints(random_problem, feasible_masks):
    problems = [random_problem(seed, 8) for seed in range(10)]
    for problem, solution in zip(problems, viterbi(problems), strict=True):
        masks = feasible_masks(Constraints(problem.constraints.parse))
        assert solution.score == pytest.approx(max(map(problem.scores.total, masks)), abs=1e-4)


def test_excluding_a_result_gives_the_runner_up(random_problem, feasible_masks):
    problem = random_problem(5, 9, "none")
    ranked = sorted(map(problem.scores.total, feasible_masks(problem.constraints)))
    rest = replace(problem, constraints=problem.constraints.excluding(flip([problem])[0].keep))
    assert solve_ilp([rest])[0].score == pytest.approx(ranked[-2], abs=1e-4)


def test_the_worked_example_drops_the_adjective(written_parse):
    parse = written_parse(
        "John/NNP/nsubj/2 gives/VBZ/ROOT/0 him/PRP/dative/2"
        " the/DT/det/6 correct/JJ/amod/6 answer/NN/dobj/2"
    )
    scores = Scores(np.array([1, 1, -5, 1, -1, 1], np.float32))
    [solution] = flip([Problem(scores, RuleSet.preset("paper").constrain(parse))], PAPER)
    assert solution.keep.tolist() == [True, True, True, True, False, True]


def test_any_jax_function_can_be_the_objective(random_problem, feasible_masks):
    constraints = random_problem(2, 9).constraints

    def objective(keep):
        return jnp.sin((keep * jnp.arange(9) ** 2).sum() / 7)

    best = max(float(objective(keep)) for keep in feasible_masks(constraints))
    assert maximize(objective, constraints).score == pytest.approx(best)


@pytest.mark.parametrize("solver", ["glpk", "highs"])
def test_a_time_limit_is_reported_and_still_gives_a_result(random_problem, solver):
    problem = random_problem(1, 60, "none", budget=30)
    [solution] = solve_ilp([problem], IlpConfig(solver, time_limit=1e-4))
    assert solution.timed_out
    assert solution.feasible
    assert fits(problem, solution.keep)
