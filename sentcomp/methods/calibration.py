"""Finds the bonus on every word at which a model keeps a given share of them."""

from collections.abc import Callable

_WIDENINGS, _NARROWINGS = 24, 10


def find_bonus(
    rate_at: Callable[[float], float],
    target: float,
    start: float,
    step: float,
    tolerance: float = 0.001,
) -> float:
    """The closest of the bonuses tried. `rate_at` must not fall as the bonus rises."""
    errors = {start: rate_at(start) - target}

    def best() -> float:
        return min(errors, key=lambda bonus: abs(errors[bonus]))

    near = far = start
    step = -step if errors[start] > 0 else step
    unchanged = 0
    for _ in range(_WIDENINGS):
        if errors[far] * errors[start] <= 0 or abs(errors[far]) <= tolerance or unchanged == 6:
            break
        near, far, step = far, far + step, 2 * step
        errors[far] = rate_at(far) - target
        unchanged = unchanged + 1 if errors[far] == errors[near] else 0
    for _ in range(_NARROWINGS):
        if errors[near] * errors[far] > 0 or abs(errors[best()]) <= tolerance:
            break
        # Interpolate, but stay off the ends: the rate is a staircase.
        share = min(max(errors[near] / (errors[near] - errors[far]), 0.2), 0.8)
        middle = near + share * (far - near)
        errors[middle] = rate_at(middle) - target
        near, far = (middle, far) if errors[middle] * errors[near] > 0 else (near, middle)
    return best()
