"""Synthetic pairs from model-written templates, so that a smoke test needs no outside data."""

import random

from sentcomp.corpora import Example

TOY_CORPORA = {"toy:train": 600, "toy:dev": 48}

_ADJECTIVES = ("local", "small", "new", "busy", "regional", "old", "northern", "quiet")
_AGENTS = ("council", "library", "museum", "bakery", "school", "club", "farm", "hospital")
_ADVERBS = ("finally", "quietly", "recently", "quickly")
_THINGS = ("bridge", "garden", "kitchen", "website", "workshop", "van", "roof", "playground")
_VERBS = {
    "opened": "opened",
    "repaired": "repaired",
    "sold": "sold",
    "painted": "painted",
    "got rid of": "removed",
    "took a look at": "inspected",
}
_OPENINGS = ("", "", "On Monday, ", "After a long debate, ", "According to a report, ")
_ENDINGS = ("", " last week", " in the spring", " near the station", " despite the rain")


def toy_corpus(name: str) -> list[Example]:
    choose = random.Random(name).choice
    examples = []
    for index in range(TOY_CORPORA[name]):
        agent, verb, thing = choose(_AGENTS), choose(list(_VERBS)), choose(_THINGS)
        text = (
            f"{choose(_OPENINGS)}the {choose(_ADJECTIVES)} {agent} {choose(_ADVERBS)} {verb}"
            f" the {choose(_ADJECTIVES)} {thing}{choose(_ENDINGS)}."
        )
        reference = f"The {agent} {_VERBS[verb]} the {thing}."
        examples.append(Example(f"{name}-{index}", text[0].upper() + text[1:], (reference,), None))
    return examples
