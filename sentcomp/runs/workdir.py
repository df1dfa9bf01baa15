"""Opens a run folder: locks it, and checks that a resumed run is the same run."""

import contextlib
import dataclasses
import json
from collections.abc import Callable, Iterator
from typing import Any

import jax
from etils import epath
from jax.experimental import multihost_utils

from sentcomp import settings
from sentcomp.errors import InputError
from sentcomp.runs import lock
from sentcomp.runs.manifest import MANIFEST, Manifest, library_versions

# None of these changes what a step computes. The fingerprint guards the data under `root`.
_MAY_CHANGE = ("train.steps", "train.minutes", "train.profile", "data.root")
_UNFINISHED = ".starting"  # marks a folder as ours before it has a manifest


class Workdir:
    def __init__(self, folder: epath.Path, config: Any) -> None:
        self.folder = folder
        self._config = json.loads(json.dumps(dataclasses.asdict(config)))
        self._stored = Manifest.read(folder) if (folder / MANIFEST).exists() else None
        if self._stored is None:
            paths = folder.iterdir() if folder.exists() else []  # a bucket has no empty folders
            names = {path.name for path in paths} - {lock.LOCK}
            if names and _UNFINISHED not in names:
                raise InputError(f"{folder} holds other files; choose an empty or new --workdir")
            return
        if self._stored.kind != "run":
            raise InputError(f"{folder} is an exported model; fine-tune it with init_from")
        if self._stored.method != config.method:
            raise InputError(f"{folder} holds a run of {self._stored.method}; choose another")
        # Going through the record gives settings added by a later release their defaults.
        stored = dataclasses.asdict(settings.build(type(config), self._stored.config))
        old, new = settings.flatten(json.loads(json.dumps(stored))), settings.flatten(self._config)
        for key in sorted({*old, *new}.difference(_MAY_CHANGE)):
            if old.get(key) != new.get(key):
                raise InputError(
                    f"{folder} was started with {key}={old.get(key)}, not {new.get(key)};"
                    " restore that setting or choose another --workdir"
                )

    def establish(self, fingerprint: str, write_files: Callable[[], None]) -> None:
        """Writes a new run's fixed files and then its manifest, or checks a resumed run's data."""
        if self._stored and self._stored.data_fingerprint != fingerprint:
            raise InputError(
                f"the data has changed since {self.folder} was started; choose another --workdir"
            )
        multihost_utils.sync_global_devices("inspected the run folder")
        if jax.process_index() == 0:
            if self._stored is None:
                (self.folder / _UNFINISHED).write_text("")
                write_files()
            method = self._config["method"]
            manifest = Manifest("run", method, self._config, fingerprint, library_versions())
            if manifest != self._stored:
                manifest.write(self.folder)
            (self.folder / _UNFINISHED).unlink(missing_ok=True)
        multihost_utils.sync_global_devices("established the run folder")


@contextlib.contextmanager
def open_workdir(folder: epath.Path, config: Any) -> Iterator[Workdir]:
    folder.mkdir(parents=True, exist_ok=True)
    with lock.hold(folder) if jax.process_index() == 0 else contextlib.nullcontext():
        yield Workdir(folder, config)
