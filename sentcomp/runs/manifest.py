"""`sentcomp.json`, by which a run folder or an exported model describes itself."""

import dataclasses
import json
import logging
import os
import re
from pathlib import Path
from typing import Any, Literal

from etils import epath

from sentcomp.errors import InputError

FORMAT_VERSION = 1
MANIFEST = "sentcomp.json"
_SHIPPED = Path(__file__).parent.parent / "models"
_LIBRARIES = ("sentcomp", "jax", "flax", "optax", "orbax-checkpoint", "grain", "numpy", "spacy")


@dataclasses.dataclass(frozen=True)
class Manifest:
    kind: Literal["run", "model"]
    method: str
    config: dict[str, Any]
    data_fingerprint: str
    versions: dict[str, str]

    def write(self, folder: epath.Path) -> None:
        record = {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)}
        write_whole(folder / MANIFEST, json.dumps(record, indent=2) + "\n")

    @classmethod
    def read(cls, folder: epath.Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.exists():
            cause = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
            raise InputError(f"{folder} is not a run or an exported model: {cause}")
        try:
            record = json.loads(path.read_text())
            version = record.pop("format_version")
            if version <= FORMAT_VERSION:
                return cls(**record)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is damaged ({error})") from error
        raise InputError(
            f"{folder} has format version {version}, and this release reads up to"
            f" {FORMAT_VERSION}: upgrade sentcomp"
        )


def as_folder(path: str | os.PathLike[str]) -> epath.Path:
    """An absolute local path, or a `gs://` one."""
    if not is_remote(path):
        return epath.Path(Path(path).expanduser().resolve())
    if not re.match(r"gs://[^/]", os.fspath(path)):
        raise InputError(f"{path} is neither a local folder nor gs://BUCKET/FOLDER")
    import fsspec

    # Other hosts and TensorStore write to the bucket too, so a remembered listing goes stale.
    fsspec.config.conf.setdefault("gs", {}).setdefault("use_listings_cache", False)
    logging.getLogger("gcsfs").setLevel(logging.CRITICAL)  # it logs a traceback, then raises
    folder = epath.Path(path)
    try:
        folder.exists()
    except Exception as error:  # each of Google's clients has its own kind for missing credentials
        raise InputError(f"cannot reach {path}: {error}") from error
    return folder


def is_remote(path: str | os.PathLike[str]) -> bool:
    return "://" in os.fspath(path)


def find_model(name_or_path: str | os.PathLike[str]) -> epath.Path:
    """A shipped model's name wins over a folder of that name, which `./NAME` reaches."""
    if isinstance(name_or_path, str) and name_or_path in {p.name for p in _SHIPPED.glob("*")}:
        return epath.Path(_SHIPPED / name_or_path)
    return as_folder(name_or_path)


def write_whole(path: epath.Path, content: str | bytes) -> None:
    """A reader sees the old file or the new one. Object stores promise that themselves."""
    data = content.encode() if isinstance(content, str) else content
    if is_remote(path):
        path.write_bytes(data)
        return
    partial = path.with_name(f".{path.name}.partial")
    try:
        with Path(partial).open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


def library_versions() -> dict[str, str]:
    from importlib import metadata

    installed = {name: next(iter(metadata.distributions(name=name)), None) for name in _LIBRARIES}
    return {name: found.version for name, found in installed.items() if found}
