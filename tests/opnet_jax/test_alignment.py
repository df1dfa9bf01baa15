from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opnet_jax import Aligner, Group, collate
from opnet_jax.alignment import operations, parse_links
from opnet_jax.vocabulary import END, UNKNOWN

sentences = st.lists(st.sampled_from(["the", "The", "old", "bridge", "shut", "."]), max_size=9)
VECTORS = {"closed": [1, 0], "shut": [0.9, 0.2], "sold": [0, 1], "of": [1, 1], "in": [1, 1]}


@pytest.mark.parametrize(
    ("source", "target", "links"),
    [
        ("the council closed the bridge", "The bridge", "3-0 4-1"),  # the twin in the same phrase
        ("on Monday it was sold", "it was sold Monday", "2-0 3-1 4-2 1-3"),  # moved
        ("closed closing", "closes", "1-0"),  # a lemma
        ("sold and closed", "shut", "2-0"),  # a vector
        ("shut and closing", "closed", "2-0"),  # a lemma comes before a vector
        ("sold", "shut", ""),  # too far apart
        ("of", "in", ""),  # too short to trust
    ],
)
def test_aligner(source, target, links):
    lemmas = {"closing": "close", "closes": "close"}
    if source.startswith("shut"):
        lemmas["closed"] = "close"
    aligner = Aligner(lemmas, {word: np.array(vector) for word, vector in VECTORS.items()})
    assert aligner(source.split(), target.split()) == parse_links(links)


@given(sentences, sentences)
def test_links_are_one_to_one_and_cover_all_common_words(source, target):
    links = Aligner()(source, target)
    assert len({i for i, _ in links}) == len({j for _, j in links}) == len(links)
    assert all(source[i].lower() == target[j].lower() for i, j in links)
    common = Counter(map(str.lower, source)) & Counter(map(str.lower, target))
    assert len(links) == common.total()


def test_labels_of_section_5_1():
    source = ["the", "council", "closed", "the", "old", "bridge"]
    target = ["Council", "shut", "the", "bridge"]
    retained, copied_from = operations(source, target, parse_links("1-0 2-1 3-2"))
    assert retained == [True, True, True, True, False, True]  # in the target, or aligned
    assert copied_from == [1, -1, 3, -1]  # aligned and identical


@pytest.mark.parametrize("line", ["1", "1-2-3", "a-1", "-1-2", "0-0 1-"])
def test_malformed_links_are_refused(line):
    with pytest.raises(ValueError, match="links like 3-2"):
        parse_links(line)


def test_a_batch_numbers_unknown_source_words_after_the_vocabulary(groups, vocabulary):
    batch = collate(groups, vocabulary, count=2, rows=2)
    quay = len(vocabulary) + 5
    assert batch.sources.words[1, 5] == quay
    assert batch.targets.words[1, 0, 4:7].tolist() == [quay, UNKNOWN, END]
    assert batch.targets.copied_from[1, 0, :7].tolist() == [0, 1, 2, -1, 5, -1, -1]
    assert batch.targets.present.sum(-1).tolist() == [[8, 5], [7, 0]]


@pytest.mark.parametrize("length", [0, 13, 14, 200])
def test_a_batch_has_room_for_any_target_and_all_its_generate_steps(length, vocabulary):
    batch = collate([Group(["ferry"], [(["park"] * length, frozenset())])], vocabulary, 1, 1)
    assert batch.targets.words[0, 0, length] == END
    assert batch.generate_capacity >= length + 1
