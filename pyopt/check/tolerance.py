"""How far a float may be off. It must be exact, unless the change touched an op that leaves its rounding open."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pyopt.algebra.meanings import meaning_of
from pyopt.algebra.terms import in_order
from pyopt.check.scope import Scope
from pyopt.execute.rules import reorders
from pyopt.ir import BaseMemRefType, CallLike, ComplexType, FloatType, ForLike, Op, RankedType, Type
from pyopt.ir.blocks import inputs_of

# These fastmath flags allow another result. The others only make some results poison.
_LOOSE_FLAGS = frozenset({"nsz", "arcp", "contract", "afn", "reassoc"})


class Tolerance(NamedTuple):
    fraction: float = 0.0
    is_any_zero_fine: bool = False


EXACT = Tolerance()


def floats_in(types: Sequence[Type]) -> list[FloatType]:
    return [part for type in types for part in type.walk() if isinstance(part, FloatType)]


def _flags(op: Op) -> frozenset[str]:
    return _LOOSE_FLAGS.intersection(getattr(op, "fastmath", None) or ())


def _is_approximated(op: Op) -> bool:
    """As a library's functions are, and formulas for complex numbers."""
    if isinstance(op, CallLike):
        return True
    described = meaning_of(op)
    terms = in_order(described.roots) if described else []
    return any(each.kind == "apply" or isinstance(each.type, ComplexType) for each in terms)


def _outline(op: Op) -> Hashable:
    """What stays the same when a pass moves or bufferizes the op, but not when it may give it another order."""
    shapes = tuple([type.shape for type in op.operand_types if isinstance(type, RankedType)])
    return op.name, frozenset(op.attrs.items()), shapes, len([*op.ancestors()])


def _feeding(scope: Scope, result: int | None) -> Sequence[Op]:
    """The ops on which a result depends; through memory, calls and branches, all of them."""
    function = scope.function
    if result is None or len(function.body.blocks) > 1 or len(function.returns) != 1:
        return scope.ops
    found: dict[Op, None] = {}
    pending = [function.returns[0].operands[result]]
    for value in pending:
        if isinstance(value.type, BaseMemRefType) or value.type.mnemonic:
            return scope.ops
        if value.op is not None and value.op not in found:
            found.update(dict.fromkeys(value.op.walk()))
            pending += inputs_of(value.op)
    is_open = any(isinstance(op, CallLike) or op.effects() is None or op.effects() for op in found)
    return scope.ops if is_open else [*found]


class Tolerances:
    """With `is_strict`, a loop that adds floats means its order. With `is_loose`, nothing means its rounding."""

    def __init__(self, old: Scope, new: Scope, is_strict: bool = False, is_loose: bool = False) -> None:
        self._scopes, self._is_strict, self._is_loose = (old, new), is_strict, is_loose
        self._known: dict[int | None, Tolerance] = {}

    def loosened(self) -> Tolerances:
        return Tolerances(*self._scopes, is_loose=True)

    def __call__(self, result: int | None = None) -> Tolerance:
        """For a result by its position, or for whatever else the function leaves behind."""
        if len({len(each.function.function_type.results) for each in self._scopes}) > 1:
            result = None
        if result is not None and result >= len(self._scopes[0].function.function_type.results):
            result = None
        if result not in self._known:
            self._known[result] = self._between(*[_feeding(scope, result) for scope in self._scopes])
        return self._known[result]

    def _may_reorder(self, op: Op) -> bool:
        rule = reorders.get(type(op))
        return rule(op) if rule else isinstance(op, ForLike) and not self._is_strict

    def _between(self, old: Sequence[Op], new: Sequence[Op]) -> Tolerance:
        sides = [[op for op in ops if floats_in([*op.operand_types, *op.result_types])] for ops in (old, new)]
        floats = floats_in([*{type for ops in sides for op in ops for type in (*op.operand_types, *op.result_types)}])
        flags = frozenset[str]().union(*map(_flags, sides[0]))

        def is_touched(ops: Sequence[Sequence[Op]]) -> bool:
            return Counter(map(_outline, ops[0])) != Counter(map(_outline, ops[1]))

        is_reordered = self._is_loose or is_touched([[*filter(self._may_reorder, ops)] for ops in sides])
        approximated = [[op for op in ops if _is_approximated(op) and not self._has_body(op)] for ops in sides]
        if not (is_reordered or flags - {"nsz"} or is_touched(approximated)):
            return Tolerance(0.0, "nsz" in flags)
        fewest = min((type.encoding.mantissa_bits for type in floats), default=52)
        fraction = 1e-9 if fewest >= 52 else 1e-4 if fewest >= 23 else 2.0**-7 if fewest >= 10 else 2.0**-5
        # A sum in another order may start from another zero.
        return Tolerance(fraction, is_reordered or bool(flags))

    def _has_body(self, op: Op) -> bool:
        """Whether it calls what is itself among the ops."""
        called = op.called if isinstance(op, CallLike) else None
        found = self._scopes[0].symbols.lookup(op, called) if isinstance(called, str) else None
        return found is not None and any(region.blocks for region in found.regions)
