"""Where a buffer lies, as far as the program shows."""

from __future__ import annotations

from pyopt.analysis import origins
from pyopt.dialects.memref.globals import GetGlobal
from pyopt.ir import Value

# An allocation, an argument of a function, or a global by its name.
Place = Value | str


def places_of(buffer: Value) -> frozenset[Place] | None:
    """None if it may lie anywhere."""
    if (found := origins(buffer)) is None:
        return None
    return frozenset(each.op.symbol if isinstance(each.op, GetGlobal) else each for each in found)
