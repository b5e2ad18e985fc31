from __future__ import annotations

import math
from collections.abc import Sequence

from pyopt.dialects import mod_arith, rns
from pyopt.dialects.mod_arith import ModArithType
from pyopt.ir import Builder, Op, ShapedType, Value
from pyopt.passes.polynomial.loops import scalarize
from pyopt.pipeline import Pass
from pyopt.rewrite import Converter, Lowerings, convert

_lowerings = Lowerings()


class RNSLowerConvertBasis(Pass, name="rns-lower-convert-basis"):
    """Spells `rns.convert_basis` out as exact arithmetic on single residues, by Garner's algorithm.

    `polynomial-to-standard` does not need it first, and makes faster code without it.
    """

    example = """
        !from = !rns.rns<!mod_arith.int<3 : i8>, !mod_arith.int<5 : i8>>
        !to = !rns.rns<!mod_arith.int<7 : i8>>
        func.func @f(%x: !from) -> !to {
          %y = rns.convert_basis %x <targetBasis = !to> : !from -> !to
          return %y : !to
        }
    """

    def run(self, op: Op) -> None:
        convert(op, _lowerings, lambda each: isinstance(each, rns.ConvertBasis))


@_lowerings(rns.ConvertBasis)
def lower_conversion(op: rns.ConvertBasis, c: Converter) -> Op | list[Value]:
    if isinstance(op.input.type, ShapedType):
        return scalarize(op, c)
    basis = op.input.type.expect(rns.RNSType).basis
    residues = {limb: c(rns.ExtractResidue(op.input, index=at, result=limb)) for at, limb in enumerate(basis)}
    if residues.keys() >= set(op.target_basis.basis):
        return rns.Pack([residues[limb] for limb in op.target_basis.basis])
    weights = [math.prod(limb.modulus for limb in basis[:at]) for at in range(len(basis) + 1)]
    # `mod_switch` reads each digit as a signed number. With this offset the sums are the integers nearest zero.
    lowest_digits = [mod_arith.first_negative_in_switch(limb, limb) - limb.modulus for limb in basis]
    offset = -(weights[-1] // 2) - sum(map(int.__mul__, lowest_digits, weights))
    digits: list[Value] = []
    for limb, weight in zip(basis, weights, strict=False):
        rest = c(mod_arith.Sub(residues[limb], _weighted_sum(c, offset, digits, weights, limb)))
        inverse = pow(weight, -1, limb.modulus)
        digits.append(rest if inverse == 1 else c(mod_arith.Mul(rest, c(mod_arith.Constant.of(inverse, limb)))))
    return rns.Pack(
        [residues.get(limb) or _weighted_sum(c, offset, digits, weights, limb) for limb in op.target_basis.basis]
    )


def _weighted_sum(
    b: Builder, offset: int, digits: Sequence[Value], weights: Sequence[int], limb: ModArithType
) -> Value:
    total: Value = b(mod_arith.Constant.of(offset, limb))
    for digit, weight in zip(digits, weights, strict=False):
        switched = b(mod_arith.ModSwitch(digit, result=limb))
        total = b(mod_arith.Mac(switched, b(mod_arith.Constant.of(weight, limb)), total))
    return total
