"""Properties that an op has by inheriting from them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import ClassVar

from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.builtin.shaped import BaseTensorType, TensorType, VectorType, compatible_types
from pyopt.ir.core import Op
from pyopt.ir.effects import Effect
from pyopt.ir.values import Value


class Pure(Op):
    """Has no effect on memory. An op that can be undefined, like a division, overrides `can_speculate`."""

    is_pure: ClassVar[bool] = True

    def effects(self) -> Sequence[Effect] | None:
        return ()

    def can_speculate(self) -> bool:
        return not isinstance(self, Elementwise) or self.has_agreeing_shapes


class RecursiveEffects(Op):
    """Does whatever the ops inside it do."""

    has_recursive_effects: ClassVar[bool] = True

    def own_effects(self) -> Sequence[Effect]:
        """What it does apart from the ops inside."""
        return ()

    def effects(self) -> Sequence[Effect] | None:
        return self.gather_effects(methodcaller("effects"))

    def gather_effects(self, effects_of: Callable[[Op], Sequence[Effect] | None]) -> Sequence[Effect] | None:
        """Its own effects, and those that a function finds for the ops inside."""
        found: list[Effect] = []
        pending: list[Op] = [self]
        for op in pending:
            if isinstance(op, RecursiveEffects) and (op is self or type(op).effects is RecursiveEffects.effects):
                found += op.own_effects()
                pending += op.child_ops
            elif not op.is_pure:
                effects = effects_of(op)
                if effects is None:
                    return None
                found += effects
        return found

    def can_speculate(self) -> bool:
        return all(op.can_speculate() for op in self.child_ops)


class Terminator(Op):
    is_terminator: ClassVar[bool] = True


class ReturnLike(Terminator, Pure):
    """Hands its operands to the op around it."""


class IsolatedFromAbove(Op):
    """Its regions use no value from outside."""

    is_isolated: ClassVar[bool] = True


class TopLevel(Op):
    """Stands around the ops of a file that does not start with one."""


class ConversionCast(Pure):
    """Stands for values as other types, at the seams of a conversion."""


class NoTerminator(Op):
    """Its blocks need no terminator."""


class GraphRegions(Op):
    """In its regions a value may be used before it is defined."""


class AffineScope(Op):
    """The values defined directly in its regions are valid affine symbols."""


class AllocationScope(Op):
    """Stack allocations made inside are freed when it ends."""


class StackFrame(AllocationScope):
    """Gives that stack back in native code too, which a loop does not."""


class StackAllocation(Op):
    """Its result is a new buffer on the stack."""


class Commutative(Op):
    """The order of the operands does not matter."""


class TypeAgnostic(Op):
    """Only passes values along, so a conversion may change their types and keep the op."""

    is_type_agnostic: ClassVar[bool] = True


class ConstantLike(Pure):
    """Has no operands, and one result whose value is an attribute."""

    is_constant: ClassVar[bool] = True

    @property
    def constant(self) -> Attribute:
        return self.attrs["value"]


def constant_of(value: Value) -> Attribute | None:
    """The attribute that a constant op gave to `value`."""
    op = value.op
    return op.constant if op is not None and op.is_constant else None  # type: ignore[attr-defined]


class Elementwise(Op):
    """On vectors and tensors, applies its scalar meaning to each element; scalar operands are broadcast."""

    # Whether it is computed at compile time when its operands are constants.
    folds_by_meaning: ClassVar[bool] = True

    @property
    def has_agreeing_shapes(self) -> bool:
        """Whether the operands cannot turn out to differ in shape, which would be undefined."""
        tensors = [operand.type for operand in set(self.operands) if isinstance(operand.type, BaseTensorType)]
        return len(tensors) < 2 or all(isinstance(type, TensorType) and type.is_static for type in tensors)

    def verify_types(self) -> None:
        operands = [type for type in self.operand_types if isinstance(type, VectorType | BaseTensorType)]
        results = [type for type in self.result_types if isinstance(type, VectorType | BaseTensorType)]
        if not operands and not results:
            return
        self.check(operands, "if a result is non-scalar, then at least one operand must be non-scalar")
        self.check(
            len(results) == len(self.results), "if an operand is non-scalar, then all results must be non-scalar"
        )
        shaped = [*operands, *results]
        self.check(
            len(set(map(type, shaped))) == 1 and compatible_types(*shaped),
            "all non-scalar operands/results must have the same shape and base type",
        )
