"""Words in [square brackets] are deleted; what remains must read well."""

import re

import numpy as np
import pytest

from sentcomp.pipelines import load_pipeline
from sentcomp.text.mending import join
from sentcomp.text.parsing import parse_lines
from sentcomp.text.seams import cut
from sentcomp.text.tokens import tokenize


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("The library, [which is new], will open.", "The library will open."),
        ("The library, which is [very] new, will open.", "The library, which is new, will open."),
        (
            "The library, which opened [in May], will close.",
            "The library, which opened, will close.",
        ),
        ("[On Monday], the shop closed [early].", "The shop closed."),
        ("After the storm [in May], the shop closed.", "After the storm, the shop closed."),
        ("We sell figs, [plums], [and] [pears].", "We sell figs."),
        ("We sell figs, [plums], and pears.", "We sell figs and pears."),
        ("We sell figs, [ripe] plums and pears.", "We sell figs, plums and pears."),
        ("She ate a [big] apple and an [old] pear.", "She ate an apple and a pear."),
        ('"We are [very] happy," [the coach said].', '"We are happy."'),
        ("[The coach said]: “We won [easily].”", "“We won.”"),
        ('He called it "[truly] great" [today].', 'He called it "great".'),
        ("The fee ([about ten euros]) rose.", "The fee rose."),
        ("The plan—[a bold one]—failed.", "The plan failed."),
        ("They left [at 5 p.m.]", "They left."),
        ("They moved to the U.S. [last year].", "They moved to the U.S."),
        ("Did  they\tleave [early]?", "Did  they\tleave?"),
        ("It rained. A [large] elm fell.", "It rained. An elm fell."),
        ("[Yesterday] iPhones sold out.", "iPhones sold out."),
    ],
)
def test_seams_are_mended(marked, expected):
    text = re.sub(r"[][]", "", marked)
    gone = {
        offset - 2 * index - 1
        for index, match in enumerate(re.finditer(r"\[.*?\]", marked))
        for offset in range(match.start() + 1, match.end() - 1)
    }
    [sentences] = parse_lines(load_pipeline(), [tokenize(text)], pretokenized=False)
    keeps = [np.array([word.start not in gone for word in s.words]) for s in sentences]
    assert join(text, cut(sentences, keeps), pretokenized=False) == expected
