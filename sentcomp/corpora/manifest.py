"""The file that describes a prepared corpus folder."""

import json
from pathlib import Path
from typing import Any

from sentcomp.errors import InputError
from sentcomp.files import open_output

FORMAT_VERSION = 1
# Not "manifest.json": a user's own pairs may lie beside another tool's file of that name.
MANIFEST_NAME = "sentcomp-corpus.json"


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """Returns the folder's manifest, if it has one. Refuses a format that it does not know."""
    path = folder / MANIFEST_NAME
    if not path.is_file():
        return None
    try:
        manifest = json.loads(path.read_bytes())
        version = manifest["format_version"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged; delete it, or prepare the corpus afresh") from None
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path}: corpus format {version!r}, but this sentcomp reads format {FORMAT_VERSION}; "
            "upgrade sentcomp, or prepare the corpus in a new folder"
        )
    return manifest


def write_manifest(folder: Path, description: dict[str, Any]) -> None:
    with open_output(folder / MANIFEST_NAME) as stream:
        print(json.dumps({"format_version": FORMAT_VERSION, **description}, indent=2), file=stream)
