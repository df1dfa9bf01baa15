"""The compiled training step. One code path serves one device, many, or many hosts."""

import logging
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from opnet_jax.training.config import TrainConfig, make_optimizer

Metrics = dict[str, Float[Array, ""]]
# (parameters, batch, key) to the mean loss and its parts. The key is None when evaluating.
# Bind frozen weights with `jax.tree_util.Partial`, or they are compiled into the step.
Loss = Callable[[PyTree, PyTree, PRNGKeyArray | None], tuple[Float[Array, ""], Metrics]]

logger = logging.getLogger(__name__)


class TrainState(NamedTuple):
    parameters: PyTree
    optimizer: optax.OptState
    average: PyTree | None

    @property
    def for_decoding(self) -> PyTree:
        return self.parameters if self.average is None else self.average


class Stepper:
    """Parameters are replicated, and a batch is split along its first axis."""

    def __init__(self, loss: Loss, config: TrainConfig, seed: int) -> None:
        self._config, self._seed = config, seed
        self._optimizer = make_optimizer(config)
        self._mesh = Mesh(jax.devices(), ("data",))
        self._warned = False
        bound = loss if isinstance(loss, jax.tree_util.Partial) else jax.tree_util.Partial(loss)
        self._loss = jax.tree.map(lambda x: self._place(np.asarray(x), split=False), bound)
        replicated = NamedSharding(self._mesh, PartitionSpec())
        self._update = jax.jit(self._compute_update, donate_argnums=0, out_shardings=replicated)
        self._evaluate = jax.jit(self._compute_loss, out_shardings=replicated)

    def start(self, parameters: PyTree) -> TrainState:
        average = parameters if self._config.average_decay else None
        state = TrainState(parameters, self._optimizer.init(parameters), average)
        return jax.tree.map(lambda x: self._place(np.array(x), split=False), state)

    def update(self, state: TrainState, batch: PyTree, index: int) -> tuple[TrainState, Metrics]:
        """Learns from the run's batch number `index`. The old state must not be used again."""
        return self._update(state, self._loss, self._split(batch), self._seed, index)

    def evaluate(self, state: TrainState, batch: PyTree) -> Metrics:
        loss, parts = self._evaluate(state.for_decoding, self._loss, self._split(batch), None)
        return {"loss": loss, **parts}

    def _split(self, batch: PyTree) -> PyTree:
        devices = self._mesh.size
        uneven = [len(x) for x in jax.tree.leaves(batch) if len(x) % devices]
        if uneven and not self._warned:
            self._warned = True
            logger.warning(
                "a batch of %d does not split over %d devices, so each computes all of it",
                uneven[0],
                devices,
            )
        return jax.tree.map(lambda x: self._place(x, split=len(x) % devices == 0), batch)

    def _place(self, x: np.ndarray, split: bool) -> Array:
        # Every host holds the whole array and hands its own devices their parts.
        sharding = NamedSharding(self._mesh, PartitionSpec("data") if split else PartitionSpec())
        return jax.make_array_from_callback(x.shape, sharding, lambda index: x[index])

    def _compute_loss(
        self, parameters: PyTree, loss: Loss, batch: PyTree, key: PRNGKeyArray | None
    ) -> tuple[Float[Array, ""], Metrics]:
        cast = jax.tree.map(lambda x: x.astype(self._config.precision), parameters)
        return loss(cast, batch, key)

    def _compute_update(
        self, state: TrainState, measure: Loss, batch: PyTree, seed: int, index: int
    ) -> tuple[TrainState, Metrics]:
        # The seed is an argument, so that the runs of a sweep share one compiled program.
        key = jax.random.fold_in(jax.random.key(seed), index)
        (loss, parts), gradients = jax.value_and_grad(self._compute_loss, has_aux=True)(
            state.parameters, measure, batch, key
        )
        updates, optimizer = self._optimizer.update(gradients, state.optimizer, state.parameters)
        parameters = optax.apply_updates(state.parameters, updates)
        average = state.average
        if average is not None:
            # Early on the average forgets faster, or the random start would linger in it.
            step, part = divmod(index, self._config.accumulate)
            decay = jnp.minimum(self._config.average_decay, (1 + step) / (10 + step))
            ends_step = part == self._config.accumulate - 1
            average = optax.incremental_update(parameters, average, ends_step * (1 - decay))
        metrics = {"loss": loss, **parts, "gradient_norm": optax.tree.norm(gradients)}
        return TrainState(parameters, optimizer, average), metrics
