"""Poison, for threads that run in lockstep."""

from __future__ import annotations

from pyopt.dialects import ub
from pyopt.execute import Array
from pyopt.execute.grid import Threads, simulate
from pyopt.ir import VectorType


@simulate(ub.Poison)
def _poison(op: ub.Poison, t: Threads) -> list[Array]:
    type, poison = op.result.type, t.batch.machine.poison(op, "the poison comes from here")
    return [Array.splat(poison, (t.count, *(type.shape if isinstance(type, VectorType) else ())), type.scalar)]
