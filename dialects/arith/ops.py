"""The arithmetic, comparison and selection ops."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.arith.flags import FASTMATH_CLAUSE, OVERFLOW_CLAUSE, FastMath, MayOverflow
from pyopt.ir import (
    Attr,
    BaseTensorType,
    BoolLike,
    Commutative,
    Elementwise,
    Flag,
    FloatLike,
    IntegerEnum,
    IntegerOrIndexLike,
    Operand,
    Pure,
    Result,
    ShapedType,
    Type,
    TypeAgnostic,
    VectorType,
    bools_like,
    constant_int,
    i1,
    index,
    same_as,
)
from pyopt.syntax import Directive, Parser, Printer

INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
)


class ArithOp(Pure, Elementwise):
    pass


class _OnTwoIntegers(ArithOp):
    lhs = Operand(IntegerOrIndexLike)
    rhs = Operand(same_as(lhs))


class _OnTwoFloats(ArithOp, FastMath):
    lhs = Operand(FloatLike)
    rhs = Operand(same_as(lhs))


class IntegerBinaryOp(_OnTwoIntegers):
    result = Result(same_as("lhs"))
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class WrappingOp(IntegerBinaryOp, MayOverflow):
    syntax = f"$lhs `,` $rhs {OVERFLOW_CLAUSE} attr-dict `:` type($lhs)"


class ExactOp(IntegerBinaryOp):
    """With `exact`, a result that had to be rounded is poison."""

    exact = Flag("isExact")
    syntax = "$lhs `,` $rhs (`exact` $exact^)? attr-dict `:` type($lhs)"


class UnsignedDivision(IntegerBinaryOp):
    def can_speculate(self) -> bool:
        return constant_int(self.rhs) not in (None, 0)


class SignedDivision(IntegerBinaryOp):
    def can_speculate(self) -> bool:
        return constant_int(self.rhs) not in (None, 0, -1)


class FloatBinaryOp(_OnTwoFloats):
    result = Result(same_as("lhs"))
    syntax = f"$lhs `,` $rhs {FASTMATH_CLAUSE} attr-dict `:` type($lhs)"


class FloatUnaryOp(ArithOp, FastMath):
    operand = Operand(FloatLike)
    result = Result(same_as(operand))
    syntax = f"$operand {FASTMATH_CLAUSE} attr-dict `:` type($operand)"


class _ExtendedMultiplication(_OnTwoIntegers, Commutative):
    low = Result(same_as("lhs"))
    high = Result(same_as("lhs"))
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"
    result_name = "low", "high"


class AddI(WrappingOp, Commutative, name="arith.addi"):
    """Wrapping integer addition."""


class SubI(WrappingOp, name="arith.subi"):
    """Wrapping integer subtraction."""


class MulI(WrappingOp, Commutative, name="arith.muli"):
    """Wrapping integer multiplication."""

    def result_names(self) -> Sequence[str]:
        for scale, factor in (self.operands, self.operands[::-1]) if self.results[0].type is index else ():
            if (
                scale.op is not None
                and scale.op.name == "vector.vscale"
                and (number := constant_int(factor)) is not None
            ):
                return (f"c{number}_vscale",)
        return ()


class DivUI(UnsignedDivision, ExactOp, name="arith.divui"):
    """Unsigned division, rounding down."""


class DivSI(SignedDivision, ExactOp, name="arith.divsi"):
    """Signed division, rounding toward zero."""


class CeilDivUI(UnsignedDivision, name="arith.ceildivui"):
    """Unsigned division, rounding up."""


class CeilDivSI(SignedDivision, name="arith.ceildivsi"):
    """Signed division, rounding up."""


class FloorDivSI(SignedDivision, name="arith.floordivsi"):
    """Signed division, rounding down."""


class RemUI(UnsignedDivision, name="arith.remui"):
    """The remainder of unsigned division."""


class RemSI(SignedDivision, name="arith.remsi"):
    """The remainder of signed division, with the sign of the dividend."""


class AndI(IntegerBinaryOp, Commutative, name="arith.andi"):
    """Bitwise and."""


class OrI(IntegerBinaryOp, Commutative, name="arith.ori"):
    """Bitwise or."""


class XOrI(IntegerBinaryOp, Commutative, name="arith.xori"):
    """Bitwise exclusive or."""


class ShLI(WrappingOp, name="arith.shli"):
    """Shift left; by the width or more, poison."""


class ShRUI(ExactOp, name="arith.shrui"):
    """Shift right, filling with zeros."""


class ShRSI(ExactOp, name="arith.shrsi"):
    """Shift right, filling with the sign."""


class MaxSI(IntegerBinaryOp, Commutative, name="arith.maxsi"):
    """The larger, as signed numbers."""


class MaxUI(IntegerBinaryOp, Commutative, name="arith.maxui"):
    """The larger, as unsigned numbers."""


class MinSI(IntegerBinaryOp, Commutative, name="arith.minsi"):
    """The smaller, as signed numbers."""


class MinUI(IntegerBinaryOp, Commutative, name="arith.minui"):
    """The smaller, as unsigned numbers."""


class MulSIExtended(_ExtendedMultiplication, name="arith.mulsi_extended"):
    """Both halves of the signed product."""


class MulUIExtended(_ExtendedMultiplication, name="arith.mului_extended"):
    """Both halves of the unsigned product."""


class NegF(FloatUnaryOp, name="arith.negf"):
    """Flips the sign."""


class AddF(FloatBinaryOp, Commutative, name="arith.addf"):
    """Floating-point addition."""


class SubF(FloatBinaryOp, name="arith.subf"):
    """Floating-point subtraction."""


class MulF(FloatBinaryOp, Commutative, name="arith.mulf"):
    """Floating-point multiplication."""


class DivF(FloatBinaryOp, name="arith.divf"):
    """Floating-point division."""


class RemF(FloatBinaryOp, name="arith.remf"):
    """The remainder of division, with the sign of the dividend."""


class MaximumF(FloatBinaryOp, Commutative, name="arith.maximumf"):
    """The larger; NaN if either is."""


class MinimumF(FloatBinaryOp, Commutative, name="arith.minimumf"):
    """The smaller; NaN if either is."""


class MaxNumF(FloatBinaryOp, Commutative, name="arith.maxnumf"):
    """The larger, passing over a NaN."""


class MinNumF(FloatBinaryOp, Commutative, name="arith.minnumf"):
    """The smaller, passing over a NaN."""


class AddUIExtended(_OnTwoIntegers, Commutative, name="arith.addui_extended"):
    """The wrapped sum, and whether it carried."""

    sum = Result(same_as("lhs"))
    overflow = Result(bools_like("lhs"))
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($overflow)"
    result_name = "sum", "overflow"


class CmpI(_OnTwoIntegers, name="arith.cmpi"):
    """Compares integers."""

    predicate = Attr(IntegerEnum(INTEGER_PREDICATES))
    result = Result(bools_like("lhs"))
    syntax = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"


class CmpF(_OnTwoFloats, name="arith.cmpf"):
    """Compares floats; with a NaN, an ordered (`o`) predicate is false and an unordered (`u`) one true."""

    predicate = Attr(IntegerEnum(FLOAT_PREDICATES))
    result = Result(bools_like("lhs"))
    syntax = f"$predicate `,` $lhs `,` $rhs {FASTMATH_CLAUSE} attr-dict `:` type($lhs)"


class SelectTypes(Directive):
    """The values' type, after the condition's if that is shaped."""

    @staticmethod
    def parse(p: Parser) -> tuple[Type, Type]:
        first = p.parse_type()
        return (first, p.parse_type()) if p.accept(",") else (i1, first)

    @staticmethod
    def print(p: Printer, condition: Type, values: Type) -> str:
        return p.attrs([condition, values]) if isinstance(condition, ShapedType) else p.attr(values)


class Select(ArithOp, TypeAgnostic, name="arith.select"):
    """One of two values, or of two elements at each place."""

    condition = Operand(BoolLike)
    true_value = Operand()
    false_value = Operand(same_as(true_value))
    result = Result(same_as(true_value))
    syntax = (
        "$condition `,` $true_value `,` $false_value attr-dict `:` "
        "custom<SelectTypes>(type($condition), type($true_value))"
    )

    def verify_types(self) -> None:
        condition, type = self.condition.type, self.result.type
        if condition is not i1 and not (
            isinstance(type, VectorType | BaseTensorType) and condition is type.with_scalar(i1)
        ):
            raise self.error(
                f"expected the condition to be i1, or i1 in the shape of the result, but got '{condition}'"
            )
