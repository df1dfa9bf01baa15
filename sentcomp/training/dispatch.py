"""Sends a config to its method's trainer."""

import importlib
import os

from opnet_jax.training.config import TrainingError
from sentcomp import settings
from sentcomp.cache import cache_compilations
from sentcomp.errors import InputError
from sentcomp.runs.manifest import MANIFEST, Manifest, as_folder, find_model

TRAINABLE = ("opnet", "rcgf", "neural")
_INHERITED = ("model", "vocabulary", "search")


def train(tree: settings.Tree, workdir: str | os.PathLike[str]) -> None:
    """Trains the config `tree` in `workdir`, or resumes the run there."""
    folder = as_folder(workdir)
    if tree.get("init_from"):
        # A resumed run has all it needs, even on a machine that lacks the parent.
        resumes = (folder / MANIFEST).exists()
        tree = _inherit(tree, Manifest.read(folder if resumes else find_model(tree["init_from"])))
    if (method := tree.get("method")) not in TRAINABLE:
        raise InputError(f"the config's method should be one of {', '.join(TRAINABLE)}")
    cache_compilations()
    try:
        importlib.import_module(f"sentcomp.training.{method}").run(tree, folder)
    except TrainingError as error:
        raise InputError(str(error)) from error


def _inherit(tree: settings.Tree, parent: Manifest) -> settings.Tree:
    """What describes the model itself comes from the parent, unless the config sets it."""
    if tree.get("method", parent.method) != parent.method:
        raise InputError(f"init_from names a model of {parent.method}, not {tree['method']}")
    inherited = {key: parent.config[key] for key in ("method", *_INHERITED) if key in parent.config}
    return settings.override(inherited, settings.flatten(tree))
