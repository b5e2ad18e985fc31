"""Formulas for scalar code. Its arithmetic and its branches need nothing here, and pointers have no encoding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import llvm
from pyopt.dialects.arith.encode import select
from pyopt.dialects.ub.encode import poison_value
from pyopt.execute.symbolic import (
    NoEncoding,
    SymbolicMachine,
    encode,
)
from pyopt.ir import DenseAttr, FloatAttr, IntegerAttr, i64, index

encode(llvm.Select)(select)
encode(llvm.Poison, llvm.Undef)(poison_value)


@encode(llvm.Constant)
def _constant(op: llvm.Constant, machine: SymbolicMachine) -> Any:
    value, type = op.value, op.result.type
    is_plain = isinstance(value, IntegerAttr | FloatAttr | DenseAttr) and value.type in (type, type is i64 and index)
    if not is_plain:
        raise NoEncoding("has no encoding: its value has another type than its result")
    return machine.constant(value, type)


@encode(llvm.Call)
def _call(op: llvm.Call, machine: SymbolicMachine, *fields: Any) -> Sequence[Any]:
    callee = machine.symbols.lookup(op, op.called) if isinstance(op.called, str) else None
    if not isinstance(callee, llvm.Func) or callee.is_declaration or op.op_bundle_sizes or op.variadic_type:
        raise NoEncoding("has no encoding: it calls no plain function of the module")
    return machine.call(callee, [machine.values[each] for each in op.call_arguments])
