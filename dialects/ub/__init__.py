"""Undefined behaviour, deferred and immediate."""

from __future__ import annotations

from pyopt.ir import Attr, Attribute, ConstantLike, Op, Result, Terminator, Type, TypeAgnostic, dialect


class PoisonAttr(Attribute, name="ub.poison"):
    """The constant that a poison value folds to."""


POISON = PoisonAttr()


class Poison(ConstantLike, TypeAgnostic, name="ub.poison"):
    """A value that may be passed around, but that nothing may depend on."""

    value = Attr(PoisonAttr, default=POISON)
    result = Result()
    syntax = "attr-dict (`<` qualified($value)^ `>`)? `:` type($result)"

    @property
    def constant(self) -> Attribute:
        return POISON


class Unreachable(Terminator, name="ub.unreachable"):
    """Control never gets here."""

    syntax = "attr-dict"


def _make_constant(attr: Attribute, type: Type) -> Op | None:
    return Poison(result=type) if attr is POISON else None


dialect("ub").make_constant = _make_constant
