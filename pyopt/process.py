"""The settings of the whole process that pyopt needs while it works."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pyopt.ir.attribute import MAX_NESTING

# Each level of nesting in the input costs at most this many Python frames.
_FRAMES_PER_LEVEL = 25


@contextmanager
def tuned_process() -> Iterator[None]:
    """Allows deep recursion and long integers, and stops the cycle collector, which would walk the IR again and again.

    Everything is put back afterwards, so a program that imports pyopt is left as it was.
    """
    collecting, depth, digits = gc.isenabled(), sys.getrecursionlimit(), sys.get_int_max_str_digits()
    gc.disable()
    sys.setrecursionlimit(max(depth, MAX_NESTING * _FRAMES_PER_LEVEL))
    sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(digits)
        sys.setrecursionlimit(depth)
        if collecting:
            gc.enable()
