from __future__ import annotations

from typing import Any

from pyopt.dialects import func
from pyopt.execute import Machine, Translator, evaluate, translate


@translate(func.Call)
def _call(op: func.Call, t: Translator) -> None:
    callee = t.machine.symbols.lookup(op, op.callee)
    t.line(f"[{t.names(op.results)}] = machine.call({t.constant(callee)}, ({t.names(op.operands)}))")


@evaluate(func.CallIndirect)
def _call_indirect(op: func.CallIndirect, machine: Machine, callee: func.Func, arguments: list[Any]) -> Any:
    return machine.call(callee, arguments)


@evaluate(func.Constant)
def _function_value(op: func.Constant, machine: Machine) -> Any:
    return machine.symbols.lookup(op, op.value)
