"""The settings of the whole process that pyopt needs while it works."""

from __future__ import annotations

import gc
import os
import sys
from _thread import allocate_lock
from collections.abc import Iterator
from contextlib import contextmanager

from pyopt.diagnostics import MAX_NESTING

# Each level of nesting in the input costs at most this many Python frames.
_FRAMES_PER_LEVEL = 25

_lock = allocate_lock()
# What each caller that is inside found on its way in. Threads may leave in any order; the last puts the first back.
_found: list[tuple[bool, int, int]] = []


def _apply(collecting: bool, depth: int, digits: int) -> None:
    (gc.enable if collecting else gc.disable)()
    sys.setrecursionlimit(depth)
    sys.set_int_max_str_digits(digits)


@contextmanager
def tuned_process() -> Iterator[None]:
    """Allows deep recursion and long integers, and stops the cycle collector, which would walk the IR again and again.

    Everything is put back afterwards, so a program that imports pyopt is left as it was.
    """
    with _lock:
        _found.append((gc.isenabled(), sys.getrecursionlimit(), sys.get_int_max_str_digits()))
        _apply(False, max(sys.getrecursionlimit(), MAX_NESTING * _FRAMES_PER_LEVEL), 0)
    try:
        yield
    finally:
        with _lock:
            _apply(*_found.pop())


@contextmanager
def redirected(descriptor: int, target: int) -> Iterator[None]:
    """What is written to one file descriptor, also by C, goes to another."""
    saved = os.dup(descriptor)
    os.dup2(target, descriptor)
    try:
        yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)
