"""Tunes the C library's allocator for a process that repeats one large computation."""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # glibc's names for `mallopt`
_FEW_CORES = 16  # with more, threads would queue for the one arena


def keep_freed_memory() -> None:
    """By default each step's buffers go back to the system, and the next faults them in again.

    Call this before any thread starts. It affects the whole process, so only commands do.
    """
    if platform.libc_ver()[0] == "glibc" and (os.cpu_count() or 1) <= _FEW_CORES:
        for option, value in ((_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, 2**31 - 1)):
            ctypes.CDLL(None).mallopt(option, value)
