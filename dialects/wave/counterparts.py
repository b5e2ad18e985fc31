"""The ops of `arith` that the binary ops stand for."""

from __future__ import annotations

from pyopt.dialects import arith, wave
from pyopt.ir import FloatType, Op

# On floats, and on integers.
_BINARY: dict[type[Op], tuple[type[Op], type[Op]]] = {
    wave.Add: (arith.AddF, arith.AddI),
    wave.Sub: (arith.SubF, arith.SubI),
    wave.Mul: (arith.MulF, arith.MulI),
    wave.Div: (arith.DivF, arith.DivSI),
    wave.Max: (arith.MaximumF, arith.MaxSI),
    wave.Min: (arith.MinimumF, arith.MinSI),
}


def counterpart(op: wave.BinaryOp) -> type[Op]:
    return _BINARY[type(op)][not isinstance(wave.element_type(op.result), FloatType)]
