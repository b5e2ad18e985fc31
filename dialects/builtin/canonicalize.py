from __future__ import annotations

from pyopt.dialects.builtin import UnrealizedConversionCast
from pyopt.rewrite import Folded, fold


@fold(UnrealizedConversionCast)
def skip_round_trip(op: UnrealizedConversionCast) -> Folded:
    """cast(x) -> x and cast(cast(x)) -> x, where the types are those of x"""
    if op.operand_types == op.result_types:
        return op.inputs
    inner = op.inputs[0].defined_by(UnrealizedConversionCast) if op.inputs else None
    return inner.inputs if inner and inner.outputs == op.inputs and inner.operand_types == op.result_types else None
