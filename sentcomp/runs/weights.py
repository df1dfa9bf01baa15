"""Loads the weights of a run or an exported model, and stores those of an exported one."""

from collections.abc import Mapping

import jax.numpy as jnp
import numpy as np
import safetensors.numpy
from etils import epath
from jaxtyping import Array, Float

from sentcomp.errors import InputError
from sentcomp.runs.manifest import Manifest, write_whole

_WEIGHTS = "weights.safetensors"


def load_weights(
    folder: epath.Path,
    manifest: Manifest,
    shapes: Mapping[str, tuple[int, ...]],
    checkpoint: str | int | None = None,
) -> dict[str, Float[Array, "..."]]:
    if manifest.kind == "run":
        from opnet_jax.training.checkpoints import load_parameters
        from opnet_jax.training.config import TrainingError

        like = {name: jnp.asarray(np.zeros(shape, np.float32)) for name, shape in shapes.items()}
        try:
            return load_parameters(folder, "best" if checkpoint is None else checkpoint, like)
        except TrainingError as error:
            raise InputError(str(error)) from error
    if checkpoint is not None:
        raise InputError(f"{folder} is an exported model, so it has no checkpoints to choose from")
    try:
        stored = safetensors.numpy.load((folder / _WEIGHTS).read_bytes())
    except safetensors.SafetensorError as error:
        raise InputError(f"{folder / _WEIGHTS} is damaged ({error})") from error
    if {name: array.shape for name, array in stored.items()} != shapes:
        raise InputError(f"{folder / _WEIGHTS} does not fit the model's config")
    return {name: jnp.asarray(array.astype(np.float32)) for name, array in stored.items()}


def save_weights(folder: epath.Path, weights: Mapping[str, Array], dtype: str) -> None:
    for name, array in weights.items():
        if np.abs(array).max(initial=0) > np.finfo(dtype).max:
            raise InputError(f"the weights of {name} overflow {dtype}; use --precision float32")
    arrays = {name: np.asarray(array).astype(dtype) for name, array in weights.items()}
    write_whole(folder / _WEIGHTS, safetensors.numpy.save(arrays))
