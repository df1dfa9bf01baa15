"""Means, agreement and significance from filled sheets."""

import dataclasses
from collections.abc import Iterable, Sequence
from statistics import fmean, variance

from scipy import stats

from sentcomp.ratings.sheets import Key, Ratings


@dataclasses.dataclass(frozen=True)
class SystemSummary:
    """The mean over rated sentences, and the p-value of the difference from the first system."""

    sentences: int
    mean: float | None
    p_value: float | None


@dataclasses.dataclass(frozen=True)
class AspectSummary:
    alpha: float | None
    systems: dict[str, SystemSummary]


def summarise(key: Key, sheets: Sequence[Ratings]) -> dict[str, AspectSummary]:
    return {aspect: _summarise_aspect(key, sheets, aspect) for aspect in key.aspects}


def _summarise_aspect(key: Key, sheets: Sequence[Ratings], aspect: str) -> AspectSummary:
    by_item = {
        code: [sheet[code, aspect] for sheet in sheets if (code, aspect) in sheet]
        for code in key.items
    }
    # Raters are averaged first: their ratings of one sentence are not independent evidence.
    means = {
        system: {
            item.sentence: fmean(by_item[code])
            for code, item in key.items.items()
            if system in item.systems and by_item[code]
        }
        for system in key.systems
    }
    first = means[key.systems[0]]
    systems = {
        system: SystemSummary(
            sentences=len(own),
            mean=fmean(own.values()) if own else None,
            p_value=None if own is first else _signed_rank_test(first, own),
        )
        for system, own in means.items()
    }
    return AspectSummary(krippendorff_alpha(by_item.values()), systems)


def _signed_rank_test(first: dict[int, float], second: dict[int, float]) -> float | None:
    # Rounded, so that equal differences tie in rank.
    differences = [round(second[row] - first[row], 9) for row in first if row in second]
    if not any(differences):
        return 1.0 if differences else None
    return float(stats.wilcoxon(differences).pvalue)


def krippendorff_alpha(items: Iterable[Sequence[float]]) -> float | None:
    """Agreement on an interval scale. None if no item is rated twice, or no ratings differ."""
    pairable = [ratings for ratings in items if len(ratings) > 1]
    pooled = [rating for ratings in pairable for rating in ratings]
    if len(set(pooled)) < 2:
        return None
    within = sum(len(ratings) * variance(ratings) for ratings in pairable) / len(pooled)
    return 1 - within / variance(pooled)
