"""The flags that loosen an op's meaning, and the ops' shared ways of carrying them."""

from __future__ import annotations

from pyopt.ir import Attr, Flags, IntegerEnum, Op, i32

OVERFLOW = Flags("arith.overflow", ["nsw", "nuw"])
FASTMATH = Flags("arith.fastmath", ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"], ",", every="fast")
ROUNDING_MODE = IntegerEnum(["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"], i32)
# How `memref.atomic_rmw` and the reductions of `affine.parallel` combine two values.
ATOMIC_RMW_KIND = IntegerEnum(
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf muli ori xori".split()  # noqa: SIM905
)

OVERFLOW_CLAUSE = "(`overflow` `` $overflow^)?"
FASTMATH_CLAUSE = "(`fastmath` `` $fastmath^)?"


class MayOverflow(Op):
    """With `nsw` or `nuw`, a signed or unsigned overflow gives poison."""

    overflow = Attr(OVERFLOW, "overflowFlags", default=())


class FastMath(Op):
    fastmath = Attr(FASTMATH, default=())


def drop_poison_flags(op: Op) -> None:
    """For an op that will be given other operands than the program gave it, which its flags might rule out."""
    if isinstance(op, MayOverflow) and op.overflow:
        op.overflow = frozenset()
    if isinstance(op, FastMath) and op.fastmath:
        op.fastmath -= {"nnan", "ninf"}
