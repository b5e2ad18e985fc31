"""Stack buffers whose every access is in sight."""

from __future__ import annotations

from pyopt.dialects import memref


def element_accesses(alloca: memref.Alloca) -> list[memref.Load | memref.Store] | None:
    """Its users, if it has a static shape and no layout, and they all load or store its elements."""
    buffer = alloca.result
    accesses = [user for user in buffer.users if isinstance(user, memref.Load | memref.Store) and user.memref is buffer]
    is_plain = buffer.type.is_static and buffer.type.layout is None
    return accesses if is_plain and len(accesses) == len(buffer.users) else None
