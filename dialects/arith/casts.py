"""Conversions between number types."""

from __future__ import annotations

from typing import ClassVar

from pyopt.dialects.arith.flags import FASTMATH, FASTMATH_CLAUSE, OVERFLOW_CLAUSE, ROUNDING_MODE, MayOverflow
from pyopt.dialects.arith.ops import ArithOp
from pyopt.ir import (
    AnyFloat,
    FloatLike,
    FloatType,
    IndexType,
    IntegerLike,
    IntegerOrIndexLike,
    IntegerType,
    NumberType,
    Op,
    Operand,
    OptionalAttr,
    RankedMemRef,
    Result,
    ShapedType,
    SignlessInteger,
    SignlessIntegerOrIndex,
    TensorType,
    Type,
    compatible_types,
    index,
)

_TYPES = "attr-dict `:` type($source) `to` type($result)"
_SCALED_TYPES = "attr-dict `:` type($source) `,` type($scale) `to` type($result)"


class CastOp(ArithOp):
    source = Operand()
    result = Result()
    syntax = f"$source {_TYPES}"
    # How the result's width must compare with the source's: -1, 0 or 1; None for any way.
    width_change: ClassVar[int | None] = None

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        tensors = [each for each in (source, result) if isinstance(each, TensorType)]
        same_shape = type(source) is type(result) or not isinstance(source, ShapedType)
        same_shape &= compatible_types(source, result) and len({(each.shape, each.encoding) for each in tensors}) <= 1
        before, after = source.scalar.expect(NumberType).width, result.scalar.expect(NumberType).width
        if not same_shape or self.width_change not in (None, (after > before) - (after < before)) or not self._allows():
            raise self.error(f"operand type '{source}' and result type '{result}' are cast incompatible")

    def _allows(self) -> bool:
        return True


class _IntegerToInteger(CastOp):
    source = Operand(IntegerLike)
    result = Result(IntegerLike)


class _FloatToFloat(CastOp):
    source = Operand(FloatLike)
    result = Result(FloatLike)
    fastmath = OptionalAttr(FASTMATH)


class _IntegerToFloat(CastOp):
    source = Operand(IntegerLike)
    result = Result(FloatLike)


class _FloatToInteger(CastOp):
    source = Operand(FloatLike)
    result = Result(IntegerLike)


class _IndexCast(CastOp):
    source = Operand(IntegerOrIndexLike | RankedMemRef.of(SignlessIntegerOrIndex))
    result = Result(IntegerOrIndexLike | RankedMemRef.of(SignlessIntegerOrIndex))

    def _allows(self) -> bool:
        return (self.source.type.scalar is index) != (self.result.type.scalar is index)


class _Rounding(Op):
    rounding = OptionalAttr(ROUNDING_MODE, "roundingmode")


class ExtUI(_IntegerToInteger, name="arith.extui"):
    """Widens, filling with zeros."""

    width_change = 1


class ExtSI(_IntegerToInteger, name="arith.extsi"):
    """Widens, filling with the sign."""

    width_change = 1


class TruncI(_IntegerToInteger, MayOverflow, name="arith.trunci"):
    """Keeps the low bits."""

    width_change = -1
    syntax = f"$source {OVERFLOW_CLAUSE} {_TYPES}"


class ExtF(_FloatToFloat, name="arith.extf"):
    """Converts to a wider float."""

    width_change = 1
    syntax = f"$source {FASTMATH_CLAUSE} {_TYPES}"


class TruncF(_FloatToFloat, _Rounding, name="arith.truncf"):
    """Rounds to a narrower float."""

    width_change = -1
    folds_by_meaning = False  # as upstream, it folds only where nothing is lost
    syntax = f"$source ($rounding^)? {FASTMATH_CLAUSE} {_TYPES}"


class ScalingExtF(_FloatToFloat, name="arith.scaling_extf"):
    """Widens, then multiplies by the power of two in `scale`."""

    scale = Operand(FloatLike)
    width_change = 1
    syntax = f"$source `,` $scale {FASTMATH_CLAUSE} {_SCALED_TYPES}"


class ScalingTruncF(_FloatToFloat, _Rounding, name="arith.scaling_truncf"):
    """Divides by the power of two in `scale`, then rounds to a narrower float."""

    scale = Operand(FloatLike)
    width_change = -1
    syntax = f"$source `,` $scale ($rounding^)? {FASTMATH_CLAUSE} {_SCALED_TYPES}"


class UIToFP(_IntegerToFloat, name="arith.uitofp"):
    """The float nearest to an unsigned integer."""


class SIToFP(_IntegerToFloat, name="arith.sitofp"):
    """The float nearest to a signed integer."""


class FPToUI(_FloatToInteger, name="arith.fptoui"):
    """Rounds toward zero to an unsigned integer; out of range, poison."""


class FPToSI(_FloatToInteger, name="arith.fptosi"):
    """Rounds toward zero to a signed integer; out of range, poison."""


class IndexCast(_IndexCast, name="arith.index_cast"):
    """Converts to or from index, as a signed number."""


class IndexCastUI(_IndexCast, name="arith.index_castui"):
    """Converts to or from index, as an unsigned number."""


class Bitcast(CastOp, name="arith.bitcast"):
    """The same bits as another type."""

    source = Operand(IntegerLike | FloatLike | RankedMemRef.of(SignlessInteger | AnyFloat))
    result = Result(IntegerLike | FloatLike | RankedMemRef.of(SignlessInteger | AnyFloat))
    width_change = 0


def cast_op(source: Type, target: Type, unsigned: bool = False) -> type[CastOp] | None:
    """The op that converts a number to another type; None where no one op does."""
    match source, target:
        case FloatType(), IntegerType():
            return FPToUI if unsigned else FPToSI
        case IntegerType(), FloatType():
            return UIToFP if unsigned else SIToFP
        case IntegerType(width=before), IntegerType(width=after) if before != after:
            return TruncI if after < before else ExtUI if unsigned else ExtSI
        case FloatType(width=before), FloatType(width=after) if before != after:
            return TruncF if after < before else ExtF
        case (IndexType(), IntegerType()) | (IntegerType(), IndexType()):
            return IndexCastUI if unsigned else IndexCast
    return None
