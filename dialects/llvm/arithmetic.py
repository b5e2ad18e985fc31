"""Arithmetic, comparisons and casts, on scalars and on vectors of one dimension."""

from __future__ import annotations

from typing import ClassVar

from pyopt.dialects.arith.ops import FLOAT_PREDICATES, INTEGER_PREDICATES
from pyopt.dialects.llvm.attributes import FastMath, MayOverflow
from pyopt.dialects.llvm.metadata import Dereferenceable
from pyopt.dialects.llvm.types import Aggregate, AnyValue, Floats, Integers, Pointers, PointerType, scalar_or_vector_of
from pyopt.ir import (
    AnyType,
    Attr,
    Attribute,
    Commutative,
    Elementwise,
    Flag,
    IntegerEnum,
    NumberType,
    Operand,
    OptionalAttr,
    Pure,
    Result,
    VectorType,
    bools_like,
    constant_int,
    i1,
    same_as,
)
from pyopt.ir.declaration.constraints import as_constraint
from pyopt.syntax import AttrPrinter


class ArithmeticOp(Pure, Elementwise):
    folds_by_meaning = False  # as upstream, which leaves that to LLVM


class IntegerBinaryOp(ArithmeticOp):
    lhs = Operand(Integers)
    rhs = Operand(same_as(lhs))
    result = Result(same_as(lhs))
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class WrappingOp(IntegerBinaryOp, MayOverflow):
    syntax = "$lhs `,` $rhs ($overflow^)? attr-dict `:` type($lhs)"


class ExactOp(IntegerBinaryOp):
    """With `exact`, a result that had to be rounded is poison."""

    exact = Flag("isExact")
    syntax = "(`exact` $exact^)? $lhs `,` $rhs attr-dict `:` type($lhs)"


class Division(IntegerBinaryOp):
    def can_speculate(self) -> bool:
        return constant_int(self.rhs) not in (None, 0, -1)


class FloatBinaryOp(ArithmeticOp, FastMath):
    lhs = Operand(Floats)
    rhs = Operand(same_as(lhs))
    result = Result(same_as(lhs))
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class Add(WrappingOp, Commutative, name="llvm.add"):
    """Wrapping integer addition."""


class Sub(WrappingOp, name="llvm.sub"):
    """Wrapping integer subtraction."""


class Mul(WrappingOp, Commutative, name="llvm.mul"):
    """Wrapping integer multiplication."""


class Shl(WrappingOp, name="llvm.shl"):
    """Shift left; by the width or more, poison."""


class LShr(ExactOp, name="llvm.lshr"):
    """Shift right, filling with zeros."""


class AShr(ExactOp, name="llvm.ashr"):
    """Shift right, filling with the sign."""


class UDiv(Division, ExactOp, name="llvm.udiv"):
    """Unsigned division."""


class SDiv(Division, ExactOp, name="llvm.sdiv"):
    """Signed division, rounding toward zero."""


class URem(Division, name="llvm.urem"):
    """The remainder of unsigned division."""


class SRem(Division, name="llvm.srem"):
    """The remainder of signed division."""


class And(IntegerBinaryOp, name="llvm.and"):
    """Bitwise and."""


class Or(IntegerBinaryOp, name="llvm.or"):
    """Bitwise or; with `disjoint`, poison if a bit is set in both."""

    disjoint = Flag("isDisjoint")
    syntax = "(`disjoint` $disjoint^)? $lhs `,` $rhs attr-dict `:` type($lhs)"


class XOr(IntegerBinaryOp, name="llvm.xor"):
    """Bitwise exclusive or."""


class FAdd(FloatBinaryOp, name="llvm.fadd"):
    """Floating-point addition."""


class FSub(FloatBinaryOp, name="llvm.fsub"):
    """Floating-point subtraction."""


class FMul(FloatBinaryOp, name="llvm.fmul"):
    """Floating-point multiplication."""


class FDiv(FloatBinaryOp, name="llvm.fdiv"):
    """Floating-point division."""


class FRem(FloatBinaryOp, name="llvm.frem"):
    """The remainder of division, with the sign of the dividend."""


class FNeg(ArithmeticOp, FastMath, name="llvm.fneg"):
    """Flips the sign."""

    operand = Operand(Floats)
    result = Result(same_as(operand))
    syntax = "$operand attr-dict `:` type($operand)"


class _Predicate(IntegerEnum):
    """Always in quotes."""

    def text(self, p: AttrPrinter, attr: Attribute) -> str:
        return f'"{self.unwrap(attr)}"'


class ICmp(ArithmeticOp, name="llvm.icmp"):
    """Compares integers or pointers."""

    lhs = Operand(Integers | Pointers)
    rhs = Operand(same_as(lhs))
    predicate = Attr(_Predicate(INTEGER_PREDICATES))
    result = Result(bools_like(lhs))
    syntax = "$predicate $lhs `,` $rhs attr-dict `:` type($lhs)"


class FCmp(ArithmeticOp, FastMath, name="llvm.fcmp"):
    """Compares floats. The predicates that never and always hold are `_false` and `_true`."""

    lhs = Operand(Floats)
    rhs = Operand(same_as(lhs))
    predicate = Attr(_Predicate(["_false", *FLOAT_PREDICATES[1:-1], "_true"]))
    result = Result(bools_like(lhs))
    syntax = "$predicate $lhs `,` $rhs attr-dict `:` type($lhs)"


class Select(Pure, FastMath, name="llvm.select"):
    """One of two values, or of two elements at each place."""

    condition = Operand(scalar_or_vector_of(as_constraint(i1), "1-bit signless integer"))
    true_value = Operand(AnyValue)
    false_value = Operand(same_as(true_value))
    result = Result(same_as(true_value))
    syntax = "$condition `,` $true_value `,` $false_value attr-dict `:` type($condition) `,` type($true_value)"

    def verify_types(self) -> None:
        fits = self.condition.type in (i1, self.result.type.with_scalar(i1))
        self.check(fits, "expected a condition of i1, or of i1 in the shape of the result")


class Freeze(Pure, name="llvm.freeze"):
    """The operand, with some fixed value in place of poison."""

    operand = Operand(AnyValue)
    result = Result(same_as(operand))
    syntax = "$operand attr-dict `:` type($operand)"


_TYPES = "attr-dict `:` type($source) `to` type($result)"


class CastOp(ArithmeticOp):
    source = Operand(AnyType)
    result = Result(AnyType)
    syntax = f"$source {_TYPES}"
    # How the result's width must compare with the source's; 0 for any way.
    width_change: ClassVar[int] = 0

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        self.check(source.with_scalar(i1) is result.with_scalar(i1), "input and output must have the same shape")
        if self.width_change:
            change = result.scalar.expect(NumberType).width - source.scalar.expect(NumberType).width
            self.check(
                change * self.width_change > 0,
                f"result must be {'wider' if self.width_change > 0 else 'narrower'} than the operand",
            )


class _FromIntegers(CastOp):
    source = Operand(Integers)
    result = Result(Integers)


class _FromFloats(CastOp):
    source = Operand(Floats)
    result = Result(Floats)


class _NotNegative(_FromIntegers):
    """With `nneg`, a negative operand gives poison."""

    not_negative = Flag("nonNeg")
    syntax = f"(`nneg` $not_negative^)? $source {_TYPES}"


class SExt(_FromIntegers, name="llvm.sext"):
    """Widens, filling with the sign."""

    width_change = 1


class ZExt(_NotNegative, name="llvm.zext"):
    """Widens, filling with zeros."""

    width_change = 1


class Trunc(_FromIntegers, MayOverflow, name="llvm.trunc"):
    """Keeps the low bits."""

    width_change = -1
    syntax = f"$source ($overflow^)? {_TYPES}"


class SIToFP(_FromIntegers, name="llvm.sitofp"):
    """The float nearest to a signed integer."""

    result = Result(Floats)


class UIToFP(_NotNegative, name="llvm.uitofp"):
    """The float nearest to an unsigned integer."""

    result = Result(Floats)


class FPToSI(_FromFloats, name="llvm.fptosi"):
    """Rounds toward zero to a signed integer; out of range, poison."""

    result = Result(Integers)


class FPToUI(_FromFloats, name="llvm.fptoui"):
    """Rounds toward zero to an unsigned integer; out of range, poison."""

    result = Result(Integers)


class FPExt(_FromFloats, name="llvm.fpext"):
    """Converts to a wider float."""


class FPTrunc(_FromFloats, name="llvm.fptrunc"):
    """Rounds to a narrower float."""


class IntToPtr(_FromIntegers, name="llvm.inttoptr"):
    """The pointer with this address."""

    result = Result(Pointers)
    dereferenceable = OptionalAttr(Dereferenceable)
    syntax = f"$source (`dereferenceable` `` $dereferenceable^)? {_TYPES}"


class PtrToInt(CastOp, name="llvm.ptrtoint"):
    """A pointer's address."""

    source = Operand(Pointers)
    result = Result(Integers)


class AddrSpaceCast(CastOp, name="llvm.addrspacecast"):
    """The same place, as a pointer into another address space."""

    source = Operand(Pointers)
    result = Result(Pointers)


class Bitcast(Pure, name="llvm.bitcast"):
    """The same bits as another type, which may have another number of elements."""

    source = Operand(AnyValue.where("LLVM-compatible non-aggregate type", lambda type: not Aggregate.accepts(type)))
    result = Result(AnyValue.where("LLVM-compatible non-aggregate type", lambda type: not Aggregate.accepts(type)))
    syntax = f"$source {_TYPES}"

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        if isinstance(source.scalar, PointerType) or isinstance(result.scalar, PointerType):
            self.check(
                source.scalar is result.scalar, "can only cast pointers from and to pointers of one address space"
            )
            self.check(
                isinstance(source, VectorType) == isinstance(result, VectorType),
                "cannot cast between a pointer and a vector",
            )
