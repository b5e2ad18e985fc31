"""A call is run in place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import func
from pyopt.execute.symbolic import (
    SymbolicMachine,
    encode,
)


@encode(func.Call)
def _call(op: func.Call, machine: SymbolicMachine, arguments: list[Any]) -> Sequence[Any]:
    callee = machine.symbols.lookup(op, op.callee)
    assert isinstance(callee, func.Func)
    return machine.call(callee, arguments)
