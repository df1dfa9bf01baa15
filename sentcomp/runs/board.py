"""A TensorBoard event file, local or in a bucket.

tensorboardX encodes the events. Its own writer is not used: that one's thread dies on a full disk
and then blocks the run, and it reaches a bucket through a second client.
"""

import struct
import time

from etils import epath
from tensorboardX import summary
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.record_writer import masked_crc32c

from sentcomp.runs.manifest import is_remote


class Board:
    def __init__(self, folder: epath.Path, first_step: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time():.6f}"
        self._buffer = bytearray()
        self._add(file_version="brain.Event:2")
        # Tells TensorBoard to drop what an earlier launch logged from this step on.
        self._add(step=first_step, session_log=SessionLog(status=SessionLog.START))

    def add_scalar(self, tag: str, value: float, step: int) -> None:
        self._add(step=step, summary=summary.scalar(tag, value))

    def add_text(self, tag: str, text: str, step: int) -> None:
        self._add(step=step, summary=summary.text(tag, text))

    def flush(self) -> None:
        if is_remote(self._path):  # a bucket cannot append
            self._path.write_bytes(bytes(self._buffer))
            return
        with self._path.open("ab") as stream:
            stream.write(bytes(self._buffer))
        self._buffer.clear()

    def _add(self, **fields: object) -> None:
        event = Event(wall_time=time.time(), **fields).SerializeToString()
        for part in (struct.pack("<Q", len(event)), event):  # the TFRecord framing
            self._buffer += part + struct.pack("<I", masked_crc32c(part))
