"""What ops do to memory, and what that lets a pass do with them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from pyopt.ir.core import Op
    from pyopt.ir.values import Value

EffectKind = Literal["read", "write", "allocate", "free"]


_LASTING = {"write", "free"}


class Effect(NamedTuple):
    """An effect on the buffer `value`, or with None, on something unknown."""

    kind: EffectKind
    value: Value | None = None


def is_effect_free(op: Op) -> bool:
    if op.is_pure:
        return True
    effects = op.effects()
    return effects is not None and not effects


def is_removable(op: Op) -> bool:
    """Whether nothing is lost with the op if its results are unused: it at most reads, and allocates for itself."""
    if op.is_terminator:
        return False
    if op.is_pure:
        return True
    if op.spec.certain_effects & _LASTING:
        return False
    effects = op.effects()
    if effects is None:
        return False
    if all(effect.kind == "read" for effect in effects):
        return True
    own = {value for kind, value in effects if kind == "allocate" and value is not None and value.op is not None}
    own = {value for value in own if value.op is op or op.contains(value)}
    return all(kind == "read" or value in own for kind, value in effects)


def is_dead(op: Op) -> bool:
    for result in op.results:
        if result.users:
            return False
    return is_removable(op)
