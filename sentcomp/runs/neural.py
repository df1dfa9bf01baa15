"""A neural scorer as it is stored: only what training changed, and which encoder that fits."""

import json
from typing import Any, NamedTuple

from etils import epath

from opnet_jax.weights import Parameters
from sentcomp.errors import InputError
from sentcomp.neural.adapters import Adapted
from sentcomp.neural.config import TaggerConfig
from sentcomp.neural.pretrained import Identity, Pretrained, load_pretrained
from sentcomp.runs.manifest import Manifest, write_whole
from sentcomp.runs.weights import load_weights, save_weights

_FIXED = "scorer.json"


class Fixed(NamedTuple):
    """What a run settles before its first step."""

    encoder: Identity
    rules: dict[str, Any]

    @classmethod
    def load(cls, folder: epath.Path) -> "Fixed":
        try:
            record = json.loads((folder / _FIXED).read_text())
            return cls(Identity(**record["encoder"]), record["rules"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / _FIXED} is damaged ({error})") from error

    def save(self, folder: epath.Path) -> None:
        record = {"encoder": self.encoder._asdict(), "rules": self.rules}
        write_whole(folder / _FIXED, json.dumps(record, indent=1) + "\n")


class StoredNeural(NamedTuple):
    fixed: Fixed
    pretrained: Pretrained
    adapted: Adapted
    parameters: Parameters

    @classmethod
    def load(
        cls,
        folder: epath.Path,
        manifest: Manifest,
        config: TaggerConfig,
        checkpoint: str | int | None = None,
    ) -> "StoredNeural":
        fixed = Fixed.load(folder)
        pretrained = load_pretrained(config.encoder, fixed.encoder)
        adapted = Adapted(config, pretrained.sizes)
        parameters = load_weights(folder, manifest, adapted.shapes, checkpoint)
        return cls(fixed, pretrained, adapted, parameters)

    def save(self, folder: epath.Path, dtype: str) -> None:
        self.fixed.save(folder)
        save_weights(folder, self.parameters, dtype)
