"""A cast between the stages of a lowering keeps the number."""

from __future__ import annotations

from typing import Any

from pyopt.dialects.builtin import UnrealizedConversionCast
from pyopt.execute.symbolic import (
    NoEncoding,
    SymbolicMachine,
    encode,
)
from pyopt.ir import i64, index


@encode(UnrealizedConversionCast)
def _cast(op: UnrealizedConversionCast, machine: SymbolicMachine, inputs: list[Any]) -> list[Any]:
    is_index = len(inputs) == len(op.results) == 1 and {*op.operand_types, *op.result_types} == {index, i64}
    if op.operand_types != op.result_types and not is_index:
        raise NoEncoding("has no encoding until the conversion is finished")
    return inputs
