from __future__ import annotations

from typing import Any

from pyopt.dialects.builtin import UnrealizedConversionCast
from pyopt.execute import CannotRun, Machine, MemRef, evaluate
from pyopt.execute.boundary import from_numbers, is_storage_of, to_numbers


@evaluate(UnrealizedConversionCast)
def _cast(op: UnrealizedConversionCast, machine: Machine, inputs: list[Any]) -> list[Any]:
    """Between the stages of a lowering, a cast goes from a dialect's type to the integers that store it, or back."""
    if op.operand_types == op.result_types:
        return inputs
    if (
        len(inputs) != 1
        or len(op.results) != 1
        or isinstance(inputs[0], MemRef)
        or not is_storage_of(op.operands[0].type, op.result.type)
    ):
        raise CannotRun("cannot be run: it has no meaning until the conversion is finished")
    return [from_numbers(to_numbers(inputs[0], op.operands[0].type), op.result.type)]
