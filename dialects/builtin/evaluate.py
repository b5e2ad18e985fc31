from __future__ import annotations

from typing import Any

from pyopt.dialects.builtin import UnrealizedConversionCast
from pyopt.execute import CannotRun, Machine, MemRef, evaluate
from pyopt.execute.boundary import from_numbers, is_storage_of, to_numbers
from pyopt.execute.conventions import NO_MEANING, converted


@evaluate(UnrealizedConversionCast)
def _cast(op: UnrealizedConversionCast, machine: Machine, inputs: list[Any]) -> list[Any]:
    """Between the stages of a lowering, a cast goes from a type to the one that stores it, or back."""
    if op.operand_types == op.result_types:
        return inputs
    if len(inputs) != 1 or len(op.results) != 1:
        raise CannotRun(NO_MEANING)
    value, source, target = inputs[0], op.operands[0].type, op.result.type
    if not isinstance(value, MemRef) and is_storage_of(source, target):
        return [from_numbers(to_numbers(value, source), target)]
    return [converted(op, machine, value, source, target)]
