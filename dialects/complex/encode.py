"""The one op that `semantics` does not describe."""

from __future__ import annotations

from pyopt.dialects import complex
from pyopt.execute.symbolic import (
    NoEncoding,
    Scalar,
    SymbolicMachine,
    encode,
)
from pyopt.ir import ComplexType, FloatType


@encode(complex.Constant)
def _constant(op: complex.Constant, machine: SymbolicMachine) -> Scalar:
    element = op.result.type.expect(ComplexType).element
    if not isinstance(element, FloatType):
        raise NoEncoding("has no encoding: its parts are integers")
    return Scalar(tuple([machine.constant(part, element).number for part in op.value]))
