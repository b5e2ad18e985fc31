"""Formulas for the ops on single residues."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import mod_arith
from pyopt.execute.symbolic import (
    Scalar,
    SymbolicMachine,
    encode,
    inside,
)
from pyopt.execute.symbolic.arithmetic import by_elementwise_rule, mapped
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
encode(mod_arith.ArithmeticOp, mod_arith.Reduce, mod_arith.Lift, mod_arith.ModSwitch)(by_elementwise_rule)
encode(mod_arith.BarrettReduce, mod_arith.SubIfGE)(by_elementwise_rule)


@encode(mod_arith.Extract)
def _extract(op: mod_arith.Extract, machine: SymbolicMachine, residues: Any) -> Any:
    integer_range(op.input.type.scalar)
    return mapped(machine, lambda each: [each], [residues], op.result_types)[0]
