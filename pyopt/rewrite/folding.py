"""Folds: rules that replace an op by values that exist or by constants, and build no other op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import cast

from pyopt.ir import registry
from pyopt.ir.builder import Builder
from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.core import Op
from pyopt.ir.interfaces.traits import Commutative, ConstantLike
from pyopt.ir.values import Value
from pyopt.rewrite.rule_index import Rules, RuleTable, fed_by

# For each result a value or a constant; True if the op was changed in place; None or False if nothing applies.
Folded = Value | Attribute | Sequence[Value | Attribute] | bool | None

# `@fold(SomeOp)` marks a function from the op to `Folded`. An op's folds are tried until one applies.
fold: RuleTable[[], Folded] = RuleTable("canonicalize")


# Told the name of each rule that fires, and the op that it fired on.
rewrite_observer: ContextVar[Callable[[str, Op], None] | None] = ContextVar("rewrite_observer", default=None)


def rule_name(rule: object) -> str:
    return getattr(rule, "__name__", repr(rule))


def make_constant(attr: Attribute, type: Type, dialect: str = "arith") -> Op | None:
    """The op that a dialect uses for a constant. One that has none of its own uses arith's, or else complex's."""
    for name in (dialect, "arith", attr.mnemonic.partition(".")[0] or "complex"):
        owner = registry.find_dialect(name)
        op = owner.make_constant(attr, type) if owner and owner.make_constant else None
        if op is not None:
            return op
    return None


def take_instead(op: Op, value: Value, at: int = 0) -> bool:
    """Ends a fold that changes one operand in place. Says whether that made a difference."""
    if op.operands[at] is value:
        return False
    op.set_operand(at, value)
    return True


@fold(Commutative)
@fed_by(ConstantLike)
def move_constants_last(op: Op) -> bool:
    """c + x -> x + c"""
    if len(op.operands) == 2 and not (op.operands[0].op and op.operands[0].op.is_constant):
        return False
    ordered = sorted(op.operands, key=lambda value: value.op is not None and value.op.is_constant)
    if ordered == op.operands:
        return False
    op.set_operands(ordered)
    return True


def try_folds(op: Op, rules: Rules | None = None) -> Sequence[Value | Attribute] | None:
    """What each result folds to; an empty list if the op was changed in place; None if nothing applies."""
    for rule in fold.all_for(type(op)) if rules is None else rules:
        folded = rule(op)
        if folded is None or folded is False:
            continue
        if observer := rewrite_observer.get():
            observer(rule_name(rule), op)
        if folded is True:
            return ()
        results = (folded,) if isinstance(folded, Value | Attribute) else folded
        # In a graph region an op may be its own operand.
        if not any(isinstance(each, Value) and each.op is op for each in results):
            return results
    return None


def fold_to_values(op: Op, builder: Builder, rules: Rules | None = None) -> list[Value] | None:
    """As `try_folds`, with constants built just before the op."""
    folded = try_folds(op, rules)
    if not folded:
        return None if folded is None else []
    holders = [
        make_constant(each, result.type, op.dialect) if isinstance(each, Attribute) else each
        for each, result in zip(folded, op.results, strict=True)
    ]
    if None in holders:
        return None
    if not any(isinstance(each, Op) for each in holders):
        return cast("list[Value]", holders)
    with builder.excursion():
        builder.before(op).loc = op.loc
        return [builder(each) if isinstance(each, Op) else each for each in holders if each is not None]
