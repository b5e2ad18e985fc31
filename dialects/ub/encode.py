"""Formulas for poison and for what is never reached."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import ub
from pyopt.execute.symbolic import (
    Bool,
    SymbolicMachine,
    Tensor,
    encode,
    poison,
)
from pyopt.execute.symbolic.flow import encode_branch
from pyopt.ir import Op, TensorType, VectorType


@encode(ub.Poison)
def poison_value(op: Op, machine: SymbolicMachine) -> Any:
    type = op.results[0].type
    if isinstance(type, TensorType | VectorType) and type.is_static:
        return Tensor.splat(poison(type.element), type.static_shape, type.element)
    return poison(type)


@encode_branch(ub.Unreachable)
def _unreachable(op: ub.Unreachable, machine: SymbolicMachine) -> list[Bool]:
    machine.require(False)
    return []
