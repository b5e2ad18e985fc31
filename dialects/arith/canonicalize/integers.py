"""Integer identities, and the gathering of constants."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.dialects import arith
from pyopt.dialects.arith import AddI, AndI, Constant, MulI, OrI, SubI, XOrI
from pyopt.dialects.arith.canonicalize.constants import splat
from pyopt.ir import ConstantLike, IntegerAttr, IntegralType, Op, Type, Value, constant_int, constant_of, index
from pyopt.memo import cache
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern


def _integer_type(op: Op) -> IntegralType:
    return op.operands[0].type.scalar.expect(IntegralType)


_Number = int | Callable[[IntegralType], int] | None
# The right operand that leaves the left one unchanged, and the one that is itself the result.
_NEUTRAL_AND_ABSORBING: dict[type[Op], tuple[_Number, _Number]] = {
    **dict.fromkeys([AddI, SubI, XOrI, arith.ShLI, arith.ShRSI, arith.ShRUI], (0, None)),
    **dict.fromkeys([arith.DivSI, arith.DivUI, arith.CeilDivSI, arith.CeilDivUI, arith.FloorDivSI], (1, None)),
    MulI: (1, 0),
    AndI: (-1, 0),
    OrI: (0, -1),
    arith.MaxUI: (0, -1),
    arith.MinUI: (-1, 0),
    arith.MaxSI: (lambda type: type.lowest, lambda type: type.highest),
    arith.MinSI: (lambda type: type.highest, lambda type: type.lowest),
}


@cache
def _special_operands(kind: type[Op], type: Type) -> list[int | None]:
    scalar = type.scalar.expect(IntegralType)
    numbers = [number(scalar) if callable(number) else number for number in _NEUTRAL_AND_ABSORBING[kind]]
    return [None if number is None else scalar.wrap(number) for number in numbers]


@fold(*_NEUTRAL_AND_ABSORBING)
@fed_by(ConstantLike)
def neutral_or_absorbing(op: Op) -> Folded:
    """x + 0 -> x, x * 0 -> 0, and the like"""
    right = constant_int(op.operands[1])
    if right is None:
        return None
    neutral, absorbing = _special_operands(type(op), op.operands[0].type)
    return op.operands[0] if right == neutral else op.operands[1] if right == absorbing else None


@fold(AndI, OrI, arith.MaxSI, arith.MaxUI, arith.MinSI, arith.MinUI, SubI, XOrI)
@fed_by(repeats=True)
def with_itself(op: arith.IntegerBinaryOp) -> Folded:
    """x & x -> x, and x - x -> 0"""
    if op.lhs is not op.rhs:
        return None
    return splat(0, op.lhs.type) if isinstance(op, SubI | XOrI) else op.lhs


@fold(arith.RemSI, arith.RemUI)
@fed_by(ConstantLike)
def remainder_by_one(op: arith.IntegerBinaryOp) -> Folded:
    """x % 1 -> 0"""
    return splat(0, op.lhs.type) if constant_int(op.rhs) == 1 else None


def _other_operand(op: Op | None, known: Value) -> Value | None:
    """The operand of a commutative op that is beside `known`."""
    if op is None or known not in op.operands:
        return None
    return op.operands[0] if op.operands[1] is known else op.operands[1]


def _both_ways(op: Op) -> tuple[list[Value], list[Value]]:
    return op.operands, op.operands[::-1]


@fold(AddI)
@fed_by(SubI)
def add_back(op: AddI) -> Folded:
    """(a - b) + b -> a"""
    for left, right in _both_ways(op):
        if isinstance(left.op, SubI) and left.op.rhs is right:
            return left.op.lhs
    return None


@fold(SubI)
@fed_by(AddI, SubI)
def take_back(op: SubI) -> Folded:
    """(a + b) - b -> a, and a - (a - b) -> b"""
    inner = op.rhs.defined_by(SubI)
    return inner.rhs if inner and inner.lhs is op.lhs else _other_operand(op.lhs.defined_by(AddI), op.rhs)


@fold(XOrI)
@fed_by(XOrI)
def flip_back(op: XOrI) -> Folded:
    """(x ^ a) ^ a -> x"""
    return _other_operand(op.lhs.defined_by(XOrI), op.rhs) or _other_operand(op.rhs.defined_by(XOrI), op.lhs)


@fold(arith.DivSI, arith.DivUI)
@fed_by(MulI)
def divide_back(op: arith.IntegerBinaryOp) -> Folded:
    """(a * b) / b -> a, where the product does not overflow"""
    product = op.lhs.defined_by(MulI)
    if product is None or ("nsw" if isinstance(op, arith.DivSI) else "nuw") not in product.overflow:
        return None
    return _other_operand(product, op.rhs)


def negated(value: Value) -> Value | None:
    """`x`, if the value is `x` with every bit flipped."""
    flip = value.defined_by(XOrI)
    return flip.lhs if flip and constant_int(flip.rhs) == -1 else None


@fold(AndI, OrI)
@fed_by(XOrI, AndI)
def with_complement_or_again(op: arith.IntegerBinaryOp) -> Folded:
    """x & ~x -> 0, x | ~x -> -1, and x & (x & y) -> x & y"""
    for left, right in _both_ways(op):
        if negated(left) is right:
            return splat(-isinstance(op, OrI), left.type)
        if isinstance(op, AndI) and isinstance(left.op, AndI) and right in left.op.operands:
            return left
    return None


def _scalar_constant(value: Value) -> int | None:
    attr = constant_of(value)
    return attr.value if isinstance(attr, IntegerAttr) else None


_SUMS = (AddI, SubI)


def _as_offset(op: Op | None) -> tuple[int, Value, int, int] | None:
    """A sum or difference with a constant, as `sign * x + constant_sign * constant`."""
    if not isinstance(op, _SUMS):
        return None
    sign = -1 if isinstance(op, SubI) else 1
    if (right := _scalar_constant(op.rhs)) is not None:
        return 1, op.lhs, sign, right
    return None if (left := _scalar_constant(op.lhs)) is None else (sign, op.rhs, 1, left)


def _gathered(
    op: arith.WrappingOp, inner: Op, sign: int, combine: Callable[..., int], *constants: int
) -> tuple[Constant, frozenset[str]]:
    """The combined constant, and the flags of both ops that still hold with it. `sign` is that of the other operand."""
    assert isinstance(inner, arith.WrappingOp)
    type = _integer_type(op)
    exact, unsigned = combine(*constants), combine(*map(type.unsigned, constants))
    # Where the constant leaves the range on the side that x pushes towards, the old result was always poison.
    holding = {"nsw": type.wrap(exact) == exact, "nuw": unsigned >= 0 if sign > 0 else unsigned <= type.unsigned(-1)}
    return Constant.of(exact, type), frozenset(flag for flag in op.overflow & inner.overflow if holding[flag])


@pattern(AddI, SubI)
@fed_by(ConstantLike)
def gather_offsets(op: arith.WrappingOp, rewriter: Rewriter) -> bool:
    """(x + c0) + c1 -> x + (c0 + c1), with a minus in any place"""
    outer = _as_offset(op)
    first = outer[1].op if outer else None
    inner = _as_offset(first)
    if outer is None or inner is None or first is None:
        return False
    sign, x, signs = outer[0] * inner[0], inner[1], (outer[0] * inner[2], outer[2])
    subtracts = sign == 1 and signs == (-1, -1)
    constant, flags = _gathered(
        op, first, sign, lambda a, b: a + b if subtracts else signs[0] * a + signs[1] * b, inner[3], outer[3]
    )
    operands = (x, rewriter(constant))[::sign]
    return rewriter.replace(op, (SubI if subtracts or sign < 0 else AddI)(*operands, overflow=flags))


@pattern(MulI)
@fed_by(ConstantLike)
def gather_factors(op: MulI, rewriter: Rewriter) -> bool:
    """(x * c0) * c1 -> x * (c0 * c1)"""
    inner, second = op.lhs.defined_by(MulI), _scalar_constant(op.rhs)
    first = _scalar_constant(inner.rhs) if inner else None
    if inner is None or first is None or second is None:
        return False
    constant, flags = _gathered(op, inner, 1, lambda a, b: a * b, first, second)
    return rewriter.replace(op, MulI(inner.lhs, rewriter(constant), overflow=flags))


@pattern(AddI)
@fed_by(MulI)
def add_negation(op: AddI, rewriter: Rewriter) -> bool:
    """x + y * -1 -> x - y"""
    for left, right in _both_ways(op):
        if isinstance(right.op, MulI) and constant_int(right.op.rhs) == -1:
            return rewriter.replace(op, SubI(left, right.op.lhs))
    return False


@pattern(SubI)
@fed_by(SubI)
def subtract_minuend(op: SubI, rewriter: Rewriter) -> bool:
    """(a - b) - a -> 0 - b"""
    inner, zero = op.lhs.defined_by(SubI), splat(0, op.lhs.type)
    if inner is None or inner.lhs is not op.rhs or zero is None:
        return False
    return rewriter.replace(op, SubI(rewriter(Constant(value=zero)), inner.rhs, overflow=op.overflow & inner.overflow))


@fold(arith.AddUIExtended, arith.MulSIExtended, arith.MulUIExtended)
def no_high_half(op: Op) -> Folded:
    """x + 0 -> (x, false), x * 0 -> (0, 0), and unsigned x * 1 -> (x, 0)"""
    right, zero = constant_int(op.operands[1]), splat(0, op.results[1].type)
    if right == 0 and not isinstance(op, arith.AddUIExtended):
        return [op.operands[1]] * 2
    is_neutral = right == 0 or (isinstance(op, arith.MulUIExtended) and right == _integer_type(op).wrap(1))
    return [op.operands[0], zero] if is_neutral and zero else None


@pattern(arith.AddUIExtended, arith.MulSIExtended, arith.MulUIExtended)
def unused_high_half(op: Op, rewriter: Rewriter) -> bool:
    """An extended op whose second result is unused is a plain one."""
    if op.results[1].users:
        return False
    rewriter.replace_uses(
        op.results[0], rewriter((AddI if isinstance(op, arith.AddUIExtended) else MulI)(*op.operands))
    )
    return rewriter.erase(op)


@pattern(arith.MulSIExtended)
def extend_by_sign(op: arith.MulSIExtended, rewriter: Rewriter) -> bool:
    """signed x * 1 -> (x, x < 0 ? -1 : 0)"""
    zero = splat(0, op.lhs.type)
    if constant_int(op.rhs) != 1 or zero is None:
        return False
    is_negative = rewriter(arith.CmpI(op.lhs, rewriter(Constant(value=zero)), predicate="slt"))
    widen = arith.IndexCast if op.lhs.type.scalar is index else arith.ExtSI
    return rewriter.replace(op, [op.lhs, rewriter(widen(is_negative, result=op.lhs.type))])
