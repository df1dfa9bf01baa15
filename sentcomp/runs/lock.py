"""Keeps a second run out of a folder, without letting a killed run block it."""

import contextlib
import logging
import threading
import time
import uuid
from collections.abc import Iterator

import filelock
from etils import epath

from sentcomp.errors import InputError
from sentcomp.runs.manifest import is_remote

LOCK = ".lock"
HEARTBEAT_SECONDS = 5.0

logger = logging.getLogger(__name__)


def hold(folder: epath.Path) -> contextlib.AbstractContextManager[None]:
    return _lease(folder) if is_remote(folder) else _system_lock(folder)


def _in_use(folder: epath.Path) -> InputError:
    return InputError(f"{folder} is in use by another run; stop it or choose another --workdir")


@contextlib.contextmanager
def _system_lock(folder: epath.Path) -> Iterator[None]:
    """The operating system releases it when the process dies."""
    lock = filelock.FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise _in_use(folder) from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def _lease(folder: epath.Path) -> Iterator[None]:
    """A bucket has no locks, so the holder keeps changing a file; a still one is a dead run's."""
    path, owner = folder / LOCK, uuid.uuid4().hex

    def beat() -> None:
        path.write_text(f"{owner} {time.time()}")

    if path.exists():
        before = path.read_text()
        time.sleep(3 * HEARTBEAT_SECONDS)
        if path.exists() and path.read_text() != before:
            raise _in_use(folder)
    beat()
    time.sleep(HEARTBEAT_SECONDS / 5)  # of two runs that start together, the later write wins
    if not path.read_text().startswith(owner):
        raise _in_use(folder)

    released = threading.Event()

    def keep_beating() -> None:
        while not released.wait(HEARTBEAT_SECONDS):
            try:
                beat()
            except OSError as error:
                logger.warning("could not renew %s: %s", path, error)

    heart = threading.Thread(target=keep_beating, daemon=True)
    heart.start()
    try:
        yield
    finally:
        released.set()
        heart.join()
        path.unlink(missing_ok=True)
