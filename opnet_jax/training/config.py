"""The trainer's settings, and the optimiser they describe."""

from dataclasses import dataclass
from typing import Literal

import jax
import optax


class TrainingError(RuntimeError):
    """A run cannot start or go on. The message is one line that names the cause."""


def non_finite(what: str, step: int) -> TrainingError:
    return TrainingError(
        f"the {what} became non-finite by step {step}; earlier checkpoints are intact."
        " Try a lower learning rate in a new run"
    )


@dataclass(frozen=True)
class TrainConfig:
    steps: int = 10000
    minutes: float | None = None  # stop after this much training time, summed over resumes
    patience: int | None = None  # stop after this many evaluations without a better dev loss

    optimizer: Literal["sgd", "adam"] = "adam"
    learning_rate: float = 0.001
    warmup_steps: int = 0
    decay_rate: float = 1.0  # the learning rate's factor after `decay_steps`
    decay_steps: int = 1000
    weight_decay: float = 0.0
    clip_norm: float = 5.0
    average_decay: float = 0.0  # above 0, evaluate and decode a moving average of the parameters
    accumulate: int = 1  # batches per step
    precision: Literal["float32", "bfloat16"] = "float32"  # of compute; parameters stay float32

    log_every: int = 20
    evaluate_every: int = 500
    save_every: int = 500
    keep_checkpoints: int = 3  # the latest ones; the best is kept too
    profile: bool = False  # trace a few steps for TensorBoard

    def __post_init__(self) -> None:
        positive = (
            "steps minutes patience learning_rate decay_rate decay_steps clip_norm accumulate"
        )
        for name in (*positive.split(), "log_every", "evaluate_every", "save_every"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise ValueError(f"{name} must be above 0")
        if min(self.warmup_steps, self.weight_decay) < 0:
            raise ValueError("warmup_steps and weight_decay must not be negative")
        if not 0 <= self.average_decay < 1:
            raise ValueError("average_decay must be at least 0 and below 1")
        if self.keep_checkpoints < 2:
            raise ValueError("keep_checkpoints must be at least 2, so that one can be damaged")


def make_optimizer(config: TrainConfig) -> optax.GradientTransformation:
    # The schedule ignores `steps`, so a resumed run may raise that limit.
    schedule = optax.exponential_decay(config.learning_rate, config.decay_steps, config.decay_rate)
    if config.warmup_steps:
        warmup = optax.linear_schedule(0, config.learning_rate, config.warmup_steps)
        schedule = optax.join_schedules([warmup, schedule], [config.warmup_steps])
    stages = [optax.clip_by_global_norm(config.clip_norm)]
    if config.optimizer == "adam":
        stages.append(optax.scale_by_adam())
    if config.weight_decay:
        stages.append(optax.add_decayed_weights(config.weight_decay, mask=_matrices))
    optimizer = optax.chain(*stages, optax.scale_by_learning_rate(schedule))
    if config.accumulate == 1:
        return optimizer
    return optax.MultiSteps(optimizer, config.accumulate).gradient_transformation()


def _matrices(parameters: optax.Params) -> optax.Params:
    return jax.tree.map(lambda x: x.ndim > 1 and x.shape[-1] > 1, parameters)
