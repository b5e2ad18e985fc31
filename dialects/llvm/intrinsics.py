"""The intrinsics, as a table: `intrinsic("sqrt")` is the class of `llvm.intr.sqrt`."""

from __future__ import annotations

from types import new_class
from typing import ClassVar

from pyopt.dialects.llvm.attributes import FastMath
from pyopt.dialects.llvm.bundles import Bundled, Bundles
from pyopt.dialects.llvm.functions import verify_dictionaries
from pyopt.dialects.llvm.types import AnyValue, Floats, Integers, Pointer, Pointers, StructType, Vector
from pyopt.ir import (
    BOOL,
    I32,
    I64,
    Attr,
    Derived,
    Elementwise,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    OptionalOperand,
    Pure,
    Result,
    SignlessInteger,
    Value,
    bools_like,
    element_of,
    i1,
    i32,
    same_as,
)
from pyopt.ir.interfaces.functions import DICTIONARIES
from pyopt.syntax import Parser, Printer


def _call(*operands: str) -> str:
    return f"`(` {' `,` '.join(f'${name}' for name in operands)} `)` attr-dict `:` functional-type(operands, results)"


class Intrinsic(Op):
    """One with no `syntax` has only the generic form, as upstream."""

    # Its name in LLVM IR, before the suffixes for its types.
    llvm_name: ClassVar[str]


class _Elementwise(Intrinsic, Pure, Elementwise):
    folds_by_meaning = False


class FloatUnary(_Elementwise, FastMath):
    operand = Operand(Floats)
    result = Result(same_as(operand))
    syntax = _call("operand")


class FloatBinary(_Elementwise, FastMath):
    lhs = Operand(Floats)
    rhs = Operand(same_as(lhs))
    result = Result(same_as(lhs))
    syntax = _call("lhs", "rhs")


class FloatTernary(_Elementwise, FastMath):
    a = Operand(Floats)
    b = Operand(same_as(a))
    c = Operand(same_as(a))
    result = Result(same_as(a))
    syntax = _call("a", "b", "c")


class FloatPower(_Elementwise, FastMath):
    base = Operand(Floats)
    exponent = Operand(Integers)
    result = Result(same_as(base))
    syntax = _call("base", "exponent")


class FloatClass(_Elementwise):
    operand = Operand(Floats)
    classes = Attr(I32, "bit")
    result = Result(bools_like(operand))


class FloatPair(Intrinsic, Pure, FastMath):
    operand = Operand(Floats)
    result = Result(Derived(lambda type: StructType((type, type)), operand))
    syntax = _call("operand")


class _OnInteger(_Elementwise):
    operand = Operand(Integers)
    result = Result(same_as(operand))


class IntegerUnary(_OnInteger):
    syntax = _call("operand")


class ZeroCount(_OnInteger):
    is_zero_poison = Attr(BOOL)


class Magnitude(_OnInteger):
    is_int_min_poison = Attr(BOOL)


class IntegerBinary(_Elementwise):
    lhs = Operand(Integers)
    rhs = Operand(same_as(lhs))
    result = Result(same_as(lhs))
    syntax = _call("lhs", "rhs")


class FunnelShift(_Elementwise):
    high = Operand(Integers)
    low = Operand(same_as(high))
    amount = Operand(same_as(high))
    result = Result(same_as(high))
    syntax = _call("high", "low", "amount")


class ThreeWay(_Elementwise):
    lhs = Operand(Integers)
    rhs = Operand(same_as(lhs))
    result = Result(Integers)
    syntax = _call("lhs", "rhs")


class Expectation(_Elementwise):
    value = Operand(SignlessInteger)
    expected = Operand(same_as(value))
    result = Result(same_as(value))
    syntax = "$value `,` $expected attr-dict `:` type($value)"


class WithOverflow(Intrinsic, Pure):
    lhs = Operand(Integers)
    rhs = Operand(same_as(lhs))
    result = Result(Derived(lambda type: StructType((type, type.with_scalar(i1))), lhs))


class IntegerReduction(Intrinsic, Pure):
    vector = Operand(Vector.of(SignlessInteger))
    result = Result(element_of(vector))


class FloatReduction(Intrinsic, Pure, FastMath):
    vector = Operand(Vector.of(Floats))
    result = Result(element_of(vector))
    syntax = _call("vector")


class OrderedReduction(Intrinsic, Pure, FastMath):
    start = Operand(element_of("vector"))
    vector = Operand(Vector.of(Floats))
    result = Result(element_of(vector))


class MaskedReduction(Intrinsic, Pure):
    start = Operand(element_of("vector"))
    vector = Operand(Vector)
    mask = Operand(bools_like(vector))
    length = Operand(i32)
    result = Result(element_of(vector))


class Rearrangement(Intrinsic, Pure):
    inputs = Operands(Vector)
    result = Result(AnyValue)


class Steps(Intrinsic, Pure):
    result = Result(Vector.of(SignlessInteger))
    syntax = "attr-dict `:` type($result)"


class Scale(Intrinsic, Pure):
    result = Result(SignlessInteger)


class PartOfVector(Intrinsic, Pure):
    source = Operand(Vector)
    position = Attr(I64, "pos")
    result = Result(Vector)
    syntax = "$source `[` $position `]` attr-dict `:` type($result) `from` type($source)"


class IntoVector(Intrinsic, Pure):
    dest = Operand(Vector)
    source = Operand(Vector)
    position = Attr(I64, "pos")
    result = Result(same_as(dest))
    syntax = "$source `,` $dest `[` $position `]` attr-dict `:` type($source) `into` type($dest)"


class MaskedRead(Intrinsic):
    """From one address, or from a vector of them."""

    address = Operand(Pointers, effect="read")
    mask = Operand(Vector.of(i1))
    pass_thru = OptionalOperand(Vector)
    alignment = Attr(I32)
    result = Result(Vector)
    syntax = "$address `,` $mask (`,` $pass_thru^)? attr-dict `:` functional-type(operands, results)"


class MaskedWrite(Intrinsic):
    value = Operand(Vector)
    address = Operand(Pointers, effect="write")
    mask = Operand(Vector.of(i1))
    alignment = Attr(I32)
    syntax = "$value `,` $address `,` $mask attr-dict `:` type($value) `,` type($mask) `into` type($address)"


class _Attributed(Intrinsic):
    arg_attrs = OptionalAttr(DICTIONARIES)

    def verify_types(self) -> None:
        verify_dictionaries(self, self.operands)


class PackedRead(_Attributed):
    address = Operand(Pointer, effect="read")
    mask = Operand(Vector.of(i1))
    pass_thru = Operand(Vector)
    result = Result(same_as(pass_thru))


class PackedWrite(_Attributed):
    value = Operand(Vector)
    address = Operand(Pointer, effect="write")
    mask = Operand(Vector.of(i1))


class BlockCopy(Intrinsic):
    dest = Operand(Pointer, effect="write")
    source = Operand(Pointer, effect="read")
    length = Operand(SignlessInteger)
    is_volatile = Attr(BOOL, "isVolatile")


class BlockFill(Intrinsic):
    dest = Operand(Pointer, effect="write")
    byte = Operand(SignlessInteger)
    length = Operand(SignlessInteger)
    is_volatile = Attr(BOOL, "isVolatile")


class Prefetch(Intrinsic):
    address = Operand(Pointer)
    rw = Attr(I32)
    hint = Attr(I32)
    cache = Attr(I32)


class StackMark(Intrinsic):
    result = Result(Pointer)
    syntax = "attr-dict `:` type($result)"


class OnPointer(Intrinsic):
    pointer = Operand(Pointer)
    syntax = "$pointer attr-dict `:` type($pointer)"


class Trap(Intrinsic):
    syntax = "attr-dict"


_INTEGER_REDUCTIONS = "add and mul or smax smin umax umin xor"

_TABLE: dict[type[Intrinsic], str] = {
    FloatUnary: "acos asin atan ceil cos cosh exp exp10 exp2 fabs floor log log10 log2 nearbyint rint "
    "round roundeven sin sinh sqrt tan tanh trunc",
    FloatBinary: "atan2 copysign maximum maxnum minimum minnum pow",
    FloatTernary: "fma fmuladd",
    FloatPower: "powi",
    FloatClass: "is.fpclass",
    FloatPair: "sincos",
    IntegerUnary: "bitreverse bswap ctpop",
    ZeroCount: "ctlz cttz",
    Magnitude: "abs",
    IntegerBinary: "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat",
    FunnelShift: "fshl fshr",
    ThreeWay: "scmp ucmp",
    Expectation: "expect",
    WithOverflow: " ".join(f"{sign}{name}.with.overflow" for sign in "su" for name in ("add", "sub", "mul")),
    IntegerReduction: " ".join(f"vector.reduce.{name}" for name in _INTEGER_REDUCTIONS.split()),
    FloatReduction: "vector.reduce.fmax vector.reduce.fmin vector.reduce.fmaximum vector.reduce.fminimum",
    OrderedReduction: "vector.reduce.fadd vector.reduce.fmul",
    MaskedReduction: " ".join(f"vp.reduce.{name}" for name in f"{_INTEGER_REDUCTIONS} fadd fmul fmax fmin".split()),
    Rearrangement: "vector.interleave2 vector.deinterleave2",
    Steps: "stepvector",
    Scale: "vscale",
    PartOfVector: "vector.extract",
    IntoVector: "vector.insert",
    MaskedRead: "masked.load masked.gather",
    MaskedWrite: "masked.store masked.scatter",
    PackedRead: "masked.expandload",
    PackedWrite: "masked.compressstore",
    BlockCopy: "memcpy memmove",
    BlockFill: "memset",
    Prefetch: "prefetch",
    StackMark: "stacksave",
    OnPointer: "stackrestore lifetime.start lifetime.end",
    Trap: "trap debugtrap",
}


def _declare(name: str, family: type[Intrinsic]) -> type[Intrinsic]:
    members = {"__doc__": f"LLVM's `llvm.{name}`.", "__module__": __name__, "llvm_name": f"llvm.{name}"}
    return new_class(
        f'intrinsic("{name}")', (family,), {"name": f"llvm.intr.{name}"}, lambda body: body.update(members)
    )


_INTRINSICS: dict[str, type[Intrinsic]] = {}


def declare_intrinsics(table: dict[type[Intrinsic], str]) -> None:
    _INTRINSICS.update({name: _declare(name, family) for family, names in table.items() for name in names.split()})


declare_intrinsics(_TABLE)


def intrinsic(name: str) -> type[Intrinsic]:
    return _INTRINSICS[name]


class Assume(Intrinsic, Bundled, name="llvm.intr.assume"):
    """It is undefined unless the condition holds, and what each tagged bundle of operands says, such as "align"."""

    llvm_name = "llvm.assume"
    condition = Operand(i1)
    bundle_operands = Operands(AnyValue)

    @classmethod
    def of(cls, condition: Value, bundles: Bundles = ()) -> Assume:
        return cls(condition, **cls.bundle_fields(bundles))

    @classmethod
    def parse(cls, p: Parser) -> Op:
        op = cls.of(p.resolve(p.parse_operand(), i1), cls.parse_bundles(p))
        p.expect(":", "i1")
        p.parse_attr_dict(op.attrs)
        return op

    def print(self, p: Printer) -> str:
        return f" {p.values([self.condition])}{self.bundles_text(p)} : i1{p.attr_dict(self, self.spec.inherent)}"
