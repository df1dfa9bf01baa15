"""What the trainers of both networks do before their first step."""

import logging

import jax

from opnet_jax.weights import Parameters
from sentcomp.errors import InputError

logger = logging.getLogger(__name__)


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise InputError("seed must be at least 0 and below 2**31")


def announce(parameters: Parameters, examples: int, unit: str) -> None:
    logger.info(
        "training %s parameters with %s %s on %d %s device%s",
        f"{sum(x.size for x in parameters.values()):,}",
        f"{examples:,}",
        unit,
        jax.device_count(),
        jax.default_backend(),
        "s" * (jax.device_count() > 1),
    )
