"""The shipped models through the Python API, on inputs of the kinds that break other tools."""

import functools
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentcomp import Compressor, InputError
from sentcomp.pipelines import load_pipeline
from sentcomp.text.tokens import count_words

LIBRARY = (
    "The town library, which reopened after a long renovation, will lend garden tools to"
    " residents from early spring."
)
SUPPLIER = (
    "The supplier agreed, after several tense meetings, to refund the deposit within thirty days"
    " of delivery."
)
DEPOT = (
    "The depot said on Monday that pallet QX-4471-B, weighing 1,204.5 kg,"
    " was sold for $3.75 per kg."
)
LINK = "[setup guide](https://example.org/a_b/setup.html?v=2.1#top)"
PUMP = (
    "Operators must NOT restart the pump, and they should never open the valve"
    " while the tank is warm."
)
MOULD = "The inspectors didn't find mould, and no tenant was moved out without written notice."
GRAINS = (
    "Some grains, e.g. millet and rye, cope well with poor soil. Approx. 2.5 tonnes were harvested."
)
ALL = [LIBRARY, SUPPLIER, DEPOT, PUMP, MOULD, GRAINS]

every_method = pytest.mark.parametrize("method", ["rcgf", "neural", "ilp", "opnet"])
every_model = pytest.mark.parametrize("method", ["rcgf", "neural", "opnet"])
under_constraints = pytest.mark.parametrize("method", ["rcgf", "neural"])


@functools.cache
def load(method):
    try:
        return Compressor.load(method)
    except InputError as error:
        if "cannot download the encoder" in str(error):
            pytest.skip(str(error))
        raise


def result(text, method="rcgf", **options):
    return load(method).compress([text], **options)[0]


def short(text, method="rcgf", **options):
    return result(text, method, **options).compression


@every_method
def test_with_no_length_asked_for_about_seven_words_in_ten_stay(method):
    ratios = [r.ratio for r in load(method).compress(ALL)]
    assert 0.55 < sum(ratios) / len(ratios) < 0.9


@every_method
def test_hard_limits_hold_and_are_used(method):
    assert 7 <= count_words(short(LIBRARY, method, ratio=0.5)) <= 9
    assert 1 <= count_words(short(LIBRARY, method, max_words=3)) <= 3
    output = short(LIBRARY, method, max_chars=50)
    assert 30 <= len(output) <= 50
    assert method == "opnet" or set(re.findall(r"\w+", output.lower())) <= set(
        re.findall(r"\w+", LIBRARY.lower())
    )


@every_method
def test_kept_phrases_outrank_the_limit_which_is_reported(method):
    done = result(LIBRARY, method, max_words=2, keep=["town library", "garden tools"])
    assert "town library" in done.compression
    assert "garden tools" in done.compression
    assert count_words(done.compression) <= 7
    assert "limit of 2 words" in done.warnings[0]


@every_method
def test_phrases_are_kept_unbroken_and_dropped(method):
    output = short(SUPPLIER, method, ratio=0.6, keep="within thirty days", drop="DEPOSIT")
    assert "within thirty days" in output
    assert "deposit" not in output
    assert count_words(output) <= 10


@every_method
def test_a_text_that_fits_comes_back_byte_for_byte(method):
    text = "She said,  “It’s fine” — and left (alone) at 5:30 p.m. "
    assert short(text, method, ratio=1) == short(text, method, max_chars=200) == text


@every_method
def test_n_best_is_distinct_ranked_and_within_the_limit(method):
    done = result(SUPPLIER, method, ratio=0.6, n_best=4)
    outputs, scores = zip(*((a.compression, a.score) for a in done.alternatives), strict=True)
    assert len(set(outputs)) == 4
    assert outputs[0] == done.compression
    assert list(scores) == sorted(scores, reverse=True)
    assert all(count_words(output) <= 10 for output in outputs)


@every_model
def test_the_mean_ratio_is_reached_while_lines_vary(method):
    ratios = [r.ratio for r in load(method).compress(ALL, mean_ratio=0.55)]
    assert sum(ratios) / len(ratios) == pytest.approx(0.55, abs=0.05)  # a clause is a big step
    assert len(set(ratios)) > 2


@every_model
def test_copies_on_one_line_share_its_budget_evenly(method):
    output = short(" ".join([LIBRARY] * 40), method, ratio=0.5)
    sizes = [count_words(sentence) for sentence in output.split(". ")]
    assert len(sizes) == 40 or method == "opnet"
    assert 330 <= sum(sizes) <= 360
    assert sum(sizes[: len(sizes) // 4]) == pytest.approx(sum(sizes[-(len(sizes) // 4) :]), rel=0.1)


@under_constraints
@pytest.mark.parametrize("ratio", [0.2, 0.4, 0.6, 0.8])
def test_codes_numbers_and_links_are_whole_or_gone(method, ratio):
    output = short(DEPOT, method, ratio=ratio)
    for unit, trace in (("QX-4471-B", "QX|4471"), ("1,204.5 kg", "204"), ("$3.75", r"\$|75")):
        assert unit in output or not re.search(trace, output)
    output = short(f"Before you start, please read the {LINK} carefully.", method, ratio=ratio)
    assert LINK in output or not re.search(r"[][()]|setup", output)


@under_constraints
@pytest.mark.parametrize("ratio", [0.1, 0.3, 0.5, 0.6, 0.8])
@pytest.mark.parametrize(
    ("text", "bonds"),
    [
        (PUMP, {"restart": "NOT restart", "open": "never open"}),
        (
            MOULD,
            {
                "find": "didn't find",
                "n't": "didn't find",
                "moved": "no tenant",
                "notice": "without",
            },
        ),
        ("The old ferry no longer stops at the island in winter.", {"stops": "no longer stops"}),
        (
            "Neither the mayor nor the council approved the new plan.",
            {"approved": "neither mayor nor council"},
        ),
        ("You can get a full refund if you return the item within a week.", {"get": "if return"}),
        (
            "The strike hurt hundreds of thousands of workers.",
            {"thousands": "hundreds", "hurt": ""},
        ),
        ("The match will go ahead on Sunday unless it rains heavily.", {"go": "unless rains"}),
    ],
)
def test_negations_and_conditions_stay_with_what_they_govern(method, text, bonds, ratio):
    output = short(text, method, ratio=ratio)
    assert any(word in output.lower() for word in bonds)
    for word, needs in bonds.items():
        if word in output.lower():
            assert all(need in output or need.capitalize() in output for need in needs.split()), (
                output
            )


def test_rules_are_relaxed_only_when_the_limit_needs_it():
    assert result(LIBRARY, max_words=5).relaxed == ()
    tight = result(LIBRARY, max_words=2)
    assert count_words(tight.compression) == 2
    assert tight.relaxed
    assert tight.warnings == ()


def test_dropping_a_negation_is_refused_with_a_warning():
    done = result("The pump is not safe.", drop="not")
    assert "not" in done.compression
    assert "'not' cannot go" in done.warnings[0]


@every_method
def test_other_scripts_survive_or_are_left_alone(method):
    text = "The small café near 東京駅 quietly began selling 抹茶 rolls 👩‍🍳 last week."
    output = short(text, method, ratio=0.7)
    assert {w for w in output.rstrip(".").split() if not w.isascii()} <= set(text.split())
    chinese = result("今天天气很好，我们去公园散步。", method)
    assert chinese.compression == chinese.text
    assert "English" in chinese.warnings[0]


def test_each_sentence_of_a_line_stays_until_the_limit_forbids():
    assert re.fullmatch(r".*cope.*\. .*harvested\.", short(GRAINS, ratio=0.5))
    assert short("Ann left early. Bo stayed late. Cy slept.", max_words=4).count(".") == 2


@every_method
def test_a_sentence_in_brackets_gives_a_line(method):
    assert re.fullmatch(r"\(He left.*\)|He left.*", short("(He left early.)", method))


@under_constraints
def test_a_very_long_sentence_is_compressed_not_truncated(method):
    text = "The depot shipped " + ", ".join(f"crate {i}" for i in range(1, 300)) + " and crate 300."
    output = short(text, method, ratio=0.5)
    assert 250 <= count_words(output) <= 302
    assert max(map(int, re.findall(r"\d+", output))) > 250


def test_an_endless_sentence_is_refused():
    with pytest.raises(InputError, match="2500 words; the limit is 2000"):
        short("word " * 2500)


@every_model
@pytest.mark.parametrize("options", [{}, {"ratio": 0.5}])
def test_a_line_gives_the_same_alone_and_in_a_large_file(method, options):
    among = load(method).compress([*ALL * 20, SUPPLIER, *ALL], **options)[120]
    assert among.compression == short(SUPPLIER, method, **options)


@under_constraints
def test_a_document_keeps_its_layout_and_may_lose_sentences(method):
    wrapped = LIBRARY.replace("renovation, ", "renovation,\n")
    text = f"# News\n\n{wrapped} {SUPPLIER}\n\n```\nkeep  this\n```\n\n- {DEPOT}\n- {MOULD}"
    output = short(text, method, ratio=0.4, document=True, keep=["News", "mould"])
    assert count_words(output) <= math.ceil(0.4 * count_words(text))
    assert output.startswith("# News\n\n")
    assert "\n```\nkeep  this\n```\n" in output
    assert re.search(r"\n- .*didn't find mould", output)


def test_flipping_and_the_ilp_agree():
    for options in ({}, {"ratio": 0.5}, {"max_chars": 60}):
        flipped, exact = (load(method).compress(ALL, **options) for method in ("rcgf", "ilp"))
        assert [r.score for r in flipped] == pytest.approx([r.score for r in exact], abs=1e-3)


def test_opnet_copies_names_exactly_and_does_not_loop():
    text = (
        "Engineers at Zorblatt Quenching unveiled the Flimvexa turbine"
        " at a small trade fair on Tuesday."
    )
    output = short(text, "opnet")
    assert "Flimvexa turbine" in output
    assert "<" not in output
    bell = "The bell rang and rang and rang until the caretaker finally came and switched it off."
    assert short(bell, "opnet").count("rang") <= 3
    assert len(short(bell, "opnet")) <= len(bell)


@every_method
def test_words_account_for_the_source_and_the_output(method):
    done = result(SUPPLIER, method, ratio=0.6)
    own = sorted((w.start, w.text) for w in done.words if w.operation != "generated")
    assert "".join(text for _, text in own) == SUPPLIER.replace(" ", "")
    written = "".join(w.text for w in done.words if w.operation != "deleted")
    assert written.lower() == done.compression.replace(" ", "").lower()


def test_a_parsed_doc_is_not_parsed_again(monkeypatch):
    docs, expected = list(load_pipeline().pipe(ALL)), load("rcgf").compress(ALL)
    monkeypatch.setattr("sentcomp.methods.deletion.parse_lines", None)
    assert load("rcgf").compress(docs[:2]) == expected[:2]
    with pytest.raises(InputError, match="dependency parse"):
        load("rcgf").compress([load_pipeline().make_doc(LIBRARY)])


def test_the_spacy_component():
    import spacy

    nlp = spacy.load(load_pipeline().path, exclude=["ner"])
    nlp.add_pipe("sentcomp", config={"options": {"ratio": 0.5}})
    assert nlp(LIBRARY)._.compression == short(LIBRARY, ratio=0.5)


ODDITIES = 'not no if and ( ) " “ ” , . ? — ; - $ 5 kg % `a b` <b> é 東'
PIECES = [*LIBRARY.split(), *ODDITIES.split(), "  "]


@every_model
@given(st.lists(st.sampled_from(PIECES), max_size=24).map(" ".join), st.integers(1, 31))
def test_any_text_meets_its_limit_or_says_so(method, text, limit):
    for option, measure in (("max_words", count_words), ("max_chars", len)):
        done = result(text, method, **{option: limit})
        assert measure(done.compression) <= limit or done.warnings or not text.strip()
        assert bool(done.compression.strip()) == bool(text.strip())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ratio": 0}, "above 0"),
        ({"ratio": float("nan")}, "above 0"),
        ({"ratio": 0.5, "max_words": 3}, "cannot be combined"),
        ({"max_words": 2.5}, "whole number"),
        ({"keep": " "}, "not empty"),
        ({"keep": "a", "drop": "A"}, "both kept and dropped"),
    ],
)
def test_a_bad_request_names_its_fault(options, cause):
    with pytest.raises(InputError, match=cause):
        short(LIBRARY, **options)
