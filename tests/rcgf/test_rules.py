import itertools

import numpy as np
import pytest

from rcgf import Parse, RuleSet

JOHN = (
    "John/NNP/nsubj/2 gives/VBZ/ROOT/0 him/PRP/dative/2"
    " the/DT/det/6 correct/JJ/amod/6 answer/NN/dobj/2"
)


@pytest.fixture
def outputs(written_parse, feasible_masks):
    def allowed(text, rules, only=None, **options):
        rules = RuleSet.preset(rules) if isinstance(rules, str) else rules
        if only:
            rules = RuleSet(rule for rule in rules.rules if rule.name == only)
        parse = written_parse(text)
        masks = feasible_masks(rules.constrain(parse, **options))
        return {" ".join(itertools.compress(parse.words, keep)) for keep in masks}

    return allowed


def test_the_papers_example_allows_only_dropping_modifiers(outputs):
    assert outputs(JOHN, "paper") == {
        "John gives him the correct answer",
        "John gives him the answer",
        "John gives him correct answer",
        "John gives him answer",
    }


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("modifier", "red/JJ/amod/2 car/NN/ROOT/0", {"car", "red car"}),
        ("negation", "never/RB/neg/2 go/VB/ROOT/0", {"never go"}),
        ("possessive", "our/PRP$/poss/2 car/NN/ROOT/0", {"our car"}),
        ("subject", "it/PRP/nsubjpass/2 sold/VBN/ROOT/0", {"it sold"}),
        ("object", "sell/VB/ROOT/0 it/PRP/dobj/1", {"sell it"}),
        ("verb", "go/VB/ROOT/0 now/RB/advmod/1", {"go", "go now"}),
        ("pronoun", "see/VB/ROOT/0 her/PRP/dobj/1", {"her", "see her"}),
        ("brackets", "go/VB/ROOT/0 ( now/RB/advmod/1 )", {"go"}),
        (
            "prepositional phrase",
            "in/IN/prep/0 old/JJ/amod/3 towns/NN/pobj/1",
            {"in old", "in towns", "in old towns"},
        ),
        (
            "subordinate clause",
            "go/VB/ROOT/0 if/IN/mark/3 asked/VBN/advcl/1",
            {"go", "if asked", "go if asked"},
        ),
    ],
)
def test_each_of_the_papers_constraints(outputs, rule, text, expected):
    assert outputs(text, "paper", only=rule) == expected


@pytest.mark.parametrize("preset", ["paper", "default"])
def test_a_conjunction_is_kept_exactly_when_both_conjuncts_are(outputs, preset):
    text = "red/JJ/amod/4 and/CC/cc/1 blue/JJ/conj/1 cars/NNS/ROOT/0"
    assert outputs(text, preset) == {"cars", "red cars", "blue cars", "red and blue cars"}


def test_a_list_of_three_never_loses_its_conjunction(outputs):
    text = "figs/NNS/ROOT/0 , plums/NNS/conj/1 and/CC/cc/2 pears/NNS/conj/2"
    assert outputs(text, "default") == {"figs", "figs and pears", "figs plums and pears"}


def test_a_reported_clause_may_stand_alone_unless_the_report_is_denied(outputs):
    said = "Ann/NNP/nsubj/2 said/VBD/ROOT/0 that/IN/mark/5 Bo/NNP/nsubj/5 left/VBD/ccomp/2"
    assert outputs(said, "default") == {"Bo left", "Ann said Bo left", "Ann said that Bo left"}
    assert "Bo left" not in outputs(said.replace("said", "denied"), "default")
    assert "Bo left" not in outputs(said.replace("Ann/NNP", "Nobody/NN"), "default")


def test_keeping_outranks_brackets(outputs):
    assert outputs("( He/PRP/nsubj/2 left/VBD/ROOT/0 )", "paper") == {"He left"}
    text = "Go/VB/ROOT/0 ( with/IN/prep/1 me/PRP/pobj/2 ) ( now/RB/advmod/1 )"
    assert outputs(text, "paper") == {"Go with me"}
    assert outputs(text, "default", keep=[3]) == {"Go now"}


def test_a_user_extends_a_preset(outputs):
    rule = {"kind": "tie", "match": {"words": ["correct"], "head": {"pos": "NOUN"}}}
    rules = RuleSet.from_data({"extends": "paper", "rules": {"mine": rule}})
    assert outputs(JOHN, rules) == {
        "John gives him the correct answer",
        "John gives him correct answer",
    }


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"extends": "nothing"}, "no preset"),
        ({"format_version": 2}, "format_version"),
        ({"rules": {"r": {"kind": "glue", "match": {}}}}, "kind should be"),
        ({"rules": {"r": {"kind": "tie", "match": {"label": "det"}}}}, "no key 'label'"),
        ({"rules": {"r": {"kind": "tie", "match": {"labels": 3}}}}, "rule 'r'"),
        ({"patterns": {"p": "p"}, "rules": {"r": {"kind": "tie", "match": "p"}}}, "no pattern"),
    ],
)
def test_a_bad_rule_set_names_its_fault(data, cause):
    with pytest.raises(ValueError, match=cause):
        RuleSet.from_data(data)


def test_a_cycle_is_not_a_parse():
    with pytest.raises(ValueError, match="tree"):
        Parse(["a", "b"], ["X"] * 2, ["X"] * 2, ["dep"] * 2, [1, 0], [""] * 3)


@pytest.mark.parametrize("preset", ["paper", "default"])
def test_any_tree_has_a_compression_and_steps_forbid_no_feasible_one(
    random_problem, feasible_masks, preset
):
    for seed in range(80):
        constraints = random_problem(seed, 1 + seed % 8, preset).constraints
        witness = [constraints.witness >> i & 1 for i in range(len(constraints.parse))]
        assert constraints.violated(witness) == []
        for keep in feasible_masks(constraints):
            path = np.flatnonzero([True, *keep, True])
            assert constraints.steps[path[:-1], path[1:]].all()
