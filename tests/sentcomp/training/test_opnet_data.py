import itertools

import pytest

from opnet_jax.alignment import Aligner
from sentcomp import settings
from sentcomp.errors import InputError
from sentcomp.training.batches import Batches
from sentcomp.training.lexical import load_vectors
from sentcomp.training.opnet_config import OpnetConfig
from sentcomp.training.opnet_data import aligned_groups

SOURCES = "Well, they bought it\nIts other side is empty\nIt rained hard\n"
TARGETS = "they purchased it\n\nIt poured\n"


def links(folder, alignments, **file):
    for name, text in {"long": SOURCES, "short": TARGETS, "links": alignments}.items():
        (folder / f"{name}.txt").write_text(text)
    file |= {"path": "long.txt", "references": "short.txt", "alignments": "links.txt"}
    config = settings.build(OpnetConfig, {"data": {"train": file, "root": str(folder)}})
    groups = aligned_groups(config.data.load(config.data.train), Aligner(), config)
    return [set(group.targets[0][1]) for group in groups]


@pytest.mark.parametrize("empty_pair", ["\n", ""])
def test_outside_links_follow_their_pairs_and_count_words(tmp_path, empty_pair):
    alignments = f"1-0 2-1 3-2\n{empty_pair}0-0 1-1 2-1\n"
    expected = [{(2, 0), (3, 1), (4, 2)}, {(0, 0), (1, 1), (2, 1)}]  # "Well," is two tokens
    assert links(tmp_path, alignments) == expected
    assert links(tmp_path, alignments, limit=2) == expected


@pytest.mark.parametrize(
    ("alignments", "message"),
    [
        ("0-0\n", "links.txt has 1 lines for 2 pairs"),
        ("0-0\n\n0-9\n", "links.txt, line 3: a link points past the end"),
        ("0:0\n\n0-0\n", "links.txt, line 1: "),
    ],
)
def test_bad_outside_links_are_reported(tmp_path, alignments, message):
    with pytest.raises(InputError, match=message):
        links(tmp_path, alignments)


def test_batches_resume_at_any_position_and_never_mix_buckets():
    batches = Batches(range(30), bucket=lambda item: item % 3 == 0, collate=tuple, size=5)

    def take(seed, start, count):
        return list(itertools.islice(batches.shuffled(seed, start), count))

    whole = take(0, 0, 20)
    assert take(0, 13, 7) == whole[13:]
    assert take(1, 0, 20) != whole
    assert all(len({item % 3 == 0 for item in batch}) == 1 for batch in whole)
    assert sorted(itertools.chain(*whole[:6])) == list(range(30))


def test_vectors_fall_back_to_a_capitalised_spelling(tmp_path):
    (tmp_path / "vectors.txt").write_text("3 2\nParis 1 2\nThe 3 4\nthe 5 6\n")
    vectors = load_vectors(str(tmp_path / "vectors.txt"), ["paris", "the", "absent"])
    assert {word: list(x) for word, x in vectors.items()} == {"paris": [1, 2], "the": [5, 6]}
    with pytest.raises(InputError, match="no file of vectors"):
        load_vectors(str(tmp_path / "absent.txt"), ["the"])
