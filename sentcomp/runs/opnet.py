"""An Operation Network as it is stored in a run folder or an exported model."""

from typing import NamedTuple

from etils import epath

from opnet_jax.config import ModelConfig
from opnet_jax.vocabulary import Vocabulary
from opnet_jax.weights import Blueprint, Parameters
from sentcomp import settings
from sentcomp.errors import InputError
from sentcomp.runs.manifest import Manifest
from sentcomp.runs.weights import load_weights, save_weights


class StoredOpnet(NamedTuple):
    blueprint: Blueprint
    parameters: Parameters

    @classmethod
    def load(
        cls, folder: epath.Path, manifest: Manifest, checkpoint: str | int | None = None
    ) -> "StoredOpnet":
        try:
            vocabulary = Vocabulary.load(folder)
        except (ValueError, RuntimeError) as error:
            raise InputError(f"the vocabulary in {folder} is damaged ({error})") from error
        blueprint = Blueprint(settings.build(ModelConfig, manifest.config["model"]), vocabulary)
        return cls(blueprint, load_weights(folder, manifest, blueprint.shapes, checkpoint))

    def save(self, folder: epath.Path, dtype: str) -> None:
        self.blueprint.vocabulary.save(folder)
        save_weights(folder, self.parameters, dtype)
