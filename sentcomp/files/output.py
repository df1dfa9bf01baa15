"""Writing a file whole or not at all."""

import contextlib
import io
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from sentcomp.errors import InputError
from sentcomp.files.lines import StrPath, display_name

_DESCRIPTOR_PATHS = ("/dev/stderr", "/dev/fd/", "/proc/self/fd/")


@contextlib.contextmanager
def open_output(path: StrPath | None, inputs: Sequence[StrPath] = ()) -> Iterator[TextIO]:
    """Opens a UTF-8 stream with LF line ends. None and "-" are standard output.

    A file appears, or replaces the old one, only when the block ends without an error.

    Raises:
        InputError: if `path` is a folder or one of `inputs`.
    """
    if path is None or os.fspath(path) in ("-", "/dev/stdout"):
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        yield sys.stdout
        sys.stdout.flush()
        return
    name, target = os.fspath(path), Path(path)
    if target.is_dir() or name.endswith(os.sep):
        raise InputError(f"{target} is a folder; the output needs a file name")
    if name.startswith(_DESCRIPTOR_PATHS) or (target.exists() and not target.is_file()):
        # Renaming would replace the device or pipe itself.
        with target.open("a", encoding="utf-8", newline="\n") as stream:
            yield stream
        return
    for source in inputs:
        if _is_same_file(source, target):
            raise InputError(f"{name} is also an input ({display_name(source)}); write elsewhere")
    with _replacing(target) as stream:
        yield stream


def _is_same_file(source: StrPath, target: Path) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        return os.path.samestat(status, target.stat())
    except OSError:
        return False


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    target = path.resolve()  # write through a symbolic link, not over it
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"cannot write {path}: the file is read-only")
    partial = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.partial")
    try:
        stream = partial.open("x", encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        with stream:
            if target.exists():
                partial.chmod(stat.S_IMODE(target.stat().st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
