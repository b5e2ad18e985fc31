"""What the ops of a loop nest do to memory, and which of their buffers may be one."""

from __future__ import annotations

from types import UnionType
from typing import NamedTuple

from pyopt.analysis import is_allocation, users_of
from pyopt.dialects import affine, memref, tensor
from pyopt.dialects.memref.places import Place, places_of
from pyopt.integers import ceil_div
from pyopt.ir import (
    CallLike,
    FunctionLike,
    MemRefType,
    NumberType,
    Op,
    RecursiveEffects,
    ReturnLike,
    SymbolTable,
    Value,
    VectorType,
    ViewLike,
)
from pyopt.ir.effects import OUTPUT
from pyopt.ir.interfaces.symbols import symbol_name

# Fusion compares each access of one loop with each of the other, so a longer chain of loops goes on in a new one.
MOST_FUSED_ACCESSES = 256


class Access(NamedTuple):
    """An op reads or writes a buffer; to free is to write. Without `subscripts` it may touch any element.

    The buffer is `OUTPUT` for an op that prints, and None for one that may touch whatever it can reach.
    """

    op: Op
    buffer: Value | None
    is_write: bool
    subscripts: affine.Applied | None = None

    @property
    def moved(self) -> Value:
        """For one with subscripts."""
        assert isinstance(self.op, affine.AccessOp)
        return self.op.moved


def accesses_in(root: Op) -> list[Access]:
    """Those of an op and of all inside it, in the order of the text."""
    return [access for op in root.walk() if not op.is_pure for access in own_accesses(op)]


def own_accesses(op: Op) -> list[Access]:
    if isinstance(op, affine.Prefetch | tensor.ParallelInsertSlice):
        return []
    if isinstance(op, affine.AccessOp):
        return [Access(op, op.memref, not op.results, op.subscripts)]
    is_plainly_recursive = isinstance(op, RecursiveEffects) and type(op).effects is RecursiveEffects.effects
    effects = op.own_effects() if isinstance(op, RecursiveEffects) and is_plainly_recursive else op.effects()
    if effects is None:
        return [Access(op, None, True)]
    return [
        Access(op, effect.value if effect.is_on_memory else OUTPUT, effect.kind != "read")
        for effect in effects
        if effect.kind != "allocate"
    ]


def _source(buffer: Value, kinds: type[ViewLike] | UnionType) -> Value:
    """In an unreachable block, the views may form a cycle."""
    seen = set()
    while isinstance(buffer.op, ViewLike) and isinstance(buffer.op, kinds) and buffer not in seen:
        seen.add(buffer)
        buffer = buffer.op.view_source
    return buffer


def uncast(buffer: Value) -> Value:
    """The first name of a buffer under which the same subscripts mean the same element."""
    return _source(buffer, memref.CastOp | memref.AssumeAlignment)


def viewed(buffer: Value) -> Value:
    return _source(buffer, ViewLike)


def repeats_elements(buffer: Value) -> bool:
    """Whether static strides let two lists of subscripts name one element, as a stride of 0 does."""
    type = buffer.type
    if not isinstance(type, MemRefType) or type.has_identity_layout or (layout := type.strides_and_offset()) is None:
        return False
    pairs = zip(layout.strides, type.shape, strict=True)
    reach = 0
    for stride, size in sorted((abs(stride), size or 2) for stride, size in pairs if stride is not None and size != 1):
        if stride <= reach:
            return True
        reach += stride * (size - 1)
    return False


def element_bytes(type: MemRefType) -> int | None:
    """None unless its elements are numbers, or vectors of them."""
    element = type.element
    scalar, count = (element.element, element.element_count) if isinstance(element, VectorType) else (element, 1)
    return ceil_div(scalar.width * count, 8) if isinstance(scalar, NumberType) and count else None


def _is_only_returned(buffer: Value) -> bool:
    """Whether it leaves the function only when that ends."""
    return all(
        user.memref is buffer
        if isinstance(user, affine.AccessOp)
        else isinstance(user, ReturnLike) and isinstance(user.parent_op, FunctionLike)
        for user in buffer.users
    )


class Aliases:
    """Which buffers may overlap. It remembers its answers, which moving and copying loops does not change.

    Arguments and globals are taken to be distinct from each other, unless a call in the module shows that they are not.
    """

    def __init__(self) -> None:
        self._places: dict[Value, frozenset[Place] | None] = {}
        self._hidden: dict[Place, bool] = {}
        self._shared: dict[tuple[Place, Place], bool] = {}
        self._calls: dict[Op, dict[str, list[CallLike]]] = {}

    def places(self, buffer: Value | None) -> frozenset[Place] | None:
        """None if it may lie anywhere."""
        if buffer is None:
            return None
        if buffer not in self._places:
            self._places[buffer] = frozenset([buffer]) if buffer is OUTPUT else places_of(buffer)
        return self._places[buffer]

    def is_hidden(self, place: Place) -> bool:
        """Whether it is an allocation that nothing can reach except by name."""
        if place not in self._hidden:
            self._hidden[place] = (
                isinstance(place, Value)
                and is_allocation(place)
                and (users_of(place) is not None or _is_only_returned(place))
            )
        return self._hidden[place]

    def may_overlap(self, left: Value | None, right: Value | None) -> bool:
        ones, others = self.places(left), self.places(right)
        if ones is not None and others is not None:
            return any(self.are_shared(one, other) for one in ones for other in others)
        if OUTPUT in (left, right):
            return None in (left, right)
        known = ones or others
        return known is None or not all(map(self.is_hidden, known))

    def are_shared(self, one: Place, other: Place) -> bool:
        if one == other:
            return True
        if (one, other) not in self._shared:
            self._shared[one, other] = self._are_passed_together(one, other)
        return self._shared[one, other]

    def _are_passed_together(self, one: Place, other: Place) -> bool:
        pairs, seen = [(one, other)], {(one, other)}
        for pair in pairs:
            function = next(filter(None, map(_function_of, pair)), None)
            if function is None or any(isinstance(each, Value) and not _function_of(each) for each in pair):
                continue
            for call in self._calls_of(function):
                ones, others = (self._passed(call, place) for place in pair)
                if ones & others:
                    return True
                found = {(one, other) for one in ones for other in others} - seen
                pairs += found
                seen |= found
        return False

    def _passed(self, call: CallLike, place: Place) -> frozenset[Place]:
        if isinstance(place, str):
            return frozenset([place])
        given = call.call_arguments[place.index]
        return self.places(given) or frozenset([viewed(given)])

    def _calls_of(self, function: FunctionLike) -> list[CallLike]:
        table = function.enclosing(SymbolTable)
        if table is None:
            return []
        if table not in self._calls:
            calls = self._calls[table] = {}
            for call in table.find(CallLike):
                if isinstance(call.called, str):
                    calls.setdefault(call.called, []).append(call)
        found = self._calls[table].get(symbol_name(function) or "", [])
        return [call for call in found if len(call.call_arguments) == len(function.body.args)]


def _function_of(place: Place) -> FunctionLike | None:
    """The function whose argument it is."""
    owner = None if isinstance(place, str) or place is OUTPUT or place.op else place.block.parent_op
    return owner if isinstance(owner, FunctionLike) else None
