"""What ops do to memory, and what that lets a pass do with them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from pyopt.ir.builtin.shaped import BaseTensorType
from pyopt.ir.builtin.types import index
from pyopt.ir.values import Value

if TYPE_CHECKING:
    from pyopt.ir.core import Op

EffectKind = Literal["read", "write", "allocate", "free"]
_LASTING = {"write", "free"}
# Stands for what can be seen of a run apart from memory: an op that prints or aborts writes to it.
OUTPUT = Value(index)


class Effect(NamedTuple):
    """An effect on the buffer `value`, or with None, on something unknown."""

    kind: EffectKind
    value: Value | None = None

    @property
    def is_on_memory(self) -> bool:
        """An effect on `OUTPUT` or on a tensor keeps its op in place, but touches no buffer."""
        return self.value is None or not (self.value is OUTPUT or isinstance(self.value.type, BaseTensorType))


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
    if op.spec.certain_effects & _LASTING or (op.regions and _plainly_writes_outside(op)):
        return False
    effects = op.effects()
    if effects is None:
        return False
    if all(effect.kind == "read" for effect in effects):
        return True
    own = {value for kind, value in effects if kind == "allocate" and value is not None and value.op is not None}
    own = {value for value in own if value.op is op or op.contains(value)}
    return all(kind == "read" or value in own for kind, value in effects)


def _plainly_writes_outside(op: Op) -> bool:
    """A look from the end, and down into a nest, which spares most loops a walk of all that they hold."""
    inner: Op | None = op
    while inner is not None:
        if inner.spec.certain_effects & _LASTING and any(
            kind in _LASTING and not (value and op.contains(value)) for kind, value in inner.effects() or ()
        ):
            return True
        if type(inner) is type(op) and op.has_recursive_effects and inner.regions and inner.regions[0].blocks:
            inner = inner.regions[0].blocks[0].last
        else:
            inner = None if inner is op else inner.prev
    return False


def is_dead(op: Op) -> bool:
    for result in op.results:
        if result.users:
            return False
    return is_removable(op)
