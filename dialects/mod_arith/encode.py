"""The ops on single residues that have no `elementwise` rule."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import mod_arith
from pyopt.execute.symbolic import (
    Scalar,
    SymbolicMachine,
    encode,
    inside,
)
from pyopt.execute.symbolic.arithmetic import mapped
from pyopt.execute.symbolic.values import integer_range
from pyopt.ir import Op


def _residues(op: Op, machine: SymbolicMachine, value: Any, must_be_reduced: bool = False) -> Any:
    modulus = integer_range(op.results[0].type.scalar)[1] + 1

    def residue(each: Scalar) -> list[Scalar]:
        machine.require(not must_be_reduced or each.is_poison | inside([each.number], [modulus]))
        return [each._replace(number=each.number % modulus)]

    return mapped(machine, residue, [value], op.result_types)[0]


@encode(mod_arith.Constant)
def _constant(op: mod_arith.Constant, machine: SymbolicMachine) -> Any:
    integer_range(op.result.type.scalar)
    return _residues(op, machine, machine.constant(op.value, op.value.type))


encode(mod_arith.Encapsulate)(lambda op, machine, value: _residues(op, machine, value, op.reduced))
