import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentcomp.text.mending import article_before, capitalized, pair_marks
from sentcomp.text.tokens import sentence_starts, tokenize


@given(st.text(alphabet="ab1 .,'\"()[]<>/`*_—-’“”{}\t") | st.text())
def test_tokens_cover_the_text_in_order(text):
    tokens = tokenize(text)
    assert all(token.text == text[token.start : token.end] != "" for token in tokens)
    assert "".join("".join(token.text.split()) for token in tokens) == "".join(text.split())


@pytest.mark.parametrize(
    "unit",
    [
        "QX-4471-B",
        "1,204.5",
        "-$3.75",
        "didn't",
        "did n't",
        "e.g.",
        "ann@example.org",
        "https://example.org/a_(b)?c=1#d",
        "[setup guide](https://example.org/a_b.html)",
        "`make  test`",
        '<a href="x">two words</a>',
        "{{ user name }}",
        "**very bold**",
        "f(x, y)",
        "workers'",
        "👩‍🍳",
    ],
)
def test_a_unit_stays_whole_between_marks(unit):
    assert [token.text for token in tokenize(f'See ("{unit}"), ok.')] == [
        "See",
        "(",
        '"',
        unit,
        '"',
        ")",
        ",",
        "ok",
        ".",
    ]


def test_sentences_start_after_stops_but_not_after_titles():
    tokens = tokenize('Mr. Lee left. "Why?" she asked. Acme Inc. Won it.')
    starts = {tokens[index].text: sure for index, sure in sentence_starts(tokens).items()}
    assert starts == {'"': True, "Acme": True, "Won": None}


@pytest.mark.parametrize(
    "phrase",
    [
        "an apple",
        "a union",
        "an hour",
        "a European",
        "an MP",
        "a UN",
        "an 18",
        "a 180",
        "an unusual",
        "a one-off",
        "a NATO",
    ],
)
def test_the_article_follows_the_sound(phrase):
    article, word = phrase.split()
    assert article_before("a", word) == article_before("an", word) == article


def test_only_plain_words_get_a_capital():
    words = ["élan", "well-known", "iPhone", "x86", "example.org"]
    assert list(map(capitalized, words)) == ["Élan", "Well-known", "iPhone", "x86", "example.org"]


def test_marks_pair_when_nested_and_not_when_stray():
    assert pair_marks(["“", "(", "a", ")", "”", ")", '"']) == {0: 4, 1: 3}
