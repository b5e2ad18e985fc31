"""Changes where a buffer lies and how large it is, and removes the accesses that nothing needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyopt.analysis import ACCESSES, CHANGES, may_affect, ops_after, users_of
from pyopt.dialects import affine, build, memref, scf, vector
from pyopt.ir import (
    UNIT,
    AffineDim,
    AffineSymbol,
    Op,
    SymbolTable,
    SymbolTables,
    Value,
    ViewLike,
    index,
)
from pyopt.ir.interfaces.slices import Slice
from pyopt.passes.loops.accesses import Access, accesses_in, repeats_elements, uncast
from pyopt.passes.loops.bounds import Bounds
from pyopt.passes.loops.counted import Counted, body_of
from pyopt.passes.loops.footprints import are_apart
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require_kind

# The number of a trip, from the counter, the lower bound and the step.
_TRIP = (AffineDim(0) - AffineDim(1)) // AffineSymbol(0)


@transformation
def erase_dead_alloc_and_stores(op: Op) -> None:
    """Inside an op: gives a read the vector that was just written there, and erases what no read can see."""
    for write in op.find(vector.TransferWrite):
        if not write.results and not write.is_masked:
            reads, is_overwritten = _fate(write)
            for read in reads:
                Rewriter().replace(read, write.value)
            if is_overwritten:
                Rewriter().erase(write)
    for allocation in op.find(memref.AllocLikeOp):
        users = users_of(allocation.result)
        if users is not None and all(map(_only_changes, users)):
            for user in dict.fromkeys(reversed(users)):  # those of a view come after it
                Rewriter().erase(user)
            Rewriter().erase(allocation)


def _fate(write: vector.TransferWrite) -> tuple[list[Op], bool]:
    """The reads that get just what it writes, and whether it is overwritten before any other can see it."""
    own, answered, is_seen = Access(write, write.base, True), list[Op](), False
    is_whole = write.mask is None and all(write.in_bounds) and not repeats_elements(uncast(write.base))
    for later in _ops_on_the_way_out(write):
        if isinstance(later, vector.TransferWrite) and _same_lanes(write, later):
            return answered, not is_seen
        near = [each for each in accesses_in(later) if not are_apart(own, each, Bounds(), lambda view: True)]
        if any(may_affect(each.op, CHANGES, write.base) for each in near):
            break
        for reader in (each.op for each in near if may_affect(each.op, ACCESSES, write.base)):
            is_same = isinstance(reader, vector.TransferRead) and not reader.is_masked and _same_lanes(write, reader)
            if is_same and is_whole and later.block is write.block:
                answered.append(reader)
            else:
                is_seen = True
    return answered, False


def _ops_on_the_way_out(op: Op) -> Iterator[Op]:
    """Those that are sure to run next: the rest of its block, and what follows each `scf.if` around it."""
    while True:
        last = op
        for last in ops_after(op):
            yield last
        if last.next is not None or not isinstance(parent := op.parent_op, scf.If):
            return
        op = parent


def _same_lanes(one: vector.TransferOp, other: vector.TransferOp) -> bool:
    names = ("base", "indices", "mask", "permutation_map", "vector_type")
    return all(getattr(one, name) == getattr(other, name) for name in names)


def _only_changes(user: Op) -> bool:
    """Whether it is a view, or does no more than write or free one buffer."""
    effects = user.effects()
    if isinstance(user, ViewLike):
        return len(user.results) == 1 and effects is not None and not effects
    if user.is_used or user.regions or effects is None:
        return False
    return len(effects) == 1 and effects[0].kind in CHANGES


@transformation
def alloca_to_global(op: Op, symbols: SymbolTables | None = None) -> tuple[memref.GetGlobal, memref.Global]:
    """The caller vouches that no two runs of the op need buffers of their own at one time."""
    type, table = require_kind(op, memref.Alloca).result.type, op.enclosing(SymbolTable)
    if table is None or op.operands:
        raise Declined(op, "cannot be a global: its sizes are not static")
    definition = memref.Global(sym_name="alloca", sym_visibility="private", type=type, initial_value=UNIT, loc=op.loc)
    if "alignment" in op.attrs:
        definition.attrs["alignment"] = op.attrs["alignment"]
    (symbols or SymbolTables()).insert(table, definition, body_of(table).first)
    b = Rewriter().at(op)
    b.replace(op, getter := memref.GetGlobal(symbol=definition.sym_name, result=type))
    return getter, definition


@transformation
def multibuffer(op: Op, factor: int, skip_analysis: bool = False) -> memref.Alloc:
    """With `skip_analysis`, the caller vouches that no trip reads what an earlier one left."""
    buffer = require_kind(op, memref.Alloc).result
    users = [user for user in buffer.users if not isinstance(user, memref.Dealloc)]
    loop = _loop_around(users)
    if op.operands or buffer.type.layout or factor < 1:
        raise Declined(op, "cannot have copies: it needs static sizes, no layout and a positive factor")
    if loop is None or loop.contains(op) or not can_take_views(buffer):
        raise Declined(op, "cannot have copies: it must be used in just one loop, by ops that take any layout")
    first = min((user.ancestor_in(body_of(loop)) or user for user in users), key=body_of(loop).ops.index)
    if not skip_analysis and not (isinstance(first, memref.Copy) and first.operands[1] is buffer is not first.source):
        raise Declined(op, "cannot have copies: a trip does not start by copying into all of it")
    b, shape = Rewriter().at(op), [size or 0 for size in buffer.type.shape]
    copies = b.insert(op.remade([], [buffer.type.replace(shape=(factor, *shape))]))
    lower = loop.lower if isinstance(loop, scf.For) else b.at(loop)(affine.Max.of(*loop.lower))
    turn = build.apply(b.at_start(body_of(loop)), _TRIP % factor, [loop.induction_variable, lower, loop.step])
    for user in [*buffer.users]:
        if isinstance(user, memref.Dealloc):
            user.set_operand(0, copies.result)
    replace_with_view(
        b, op, build.extract_slice(b, copies.result, Slice.of([1, *shape], [turn, *[0] * len(shape)]), [0])
    )
    return copies  # type: ignore[return-value]


def _loop_around(users: Sequence[Op]) -> Counted | None:
    """The innermost that holds them all, if it counts with indices."""
    loops = (op for op in (users[0].ancestors() if users else ()) if isinstance(op, Counted))
    loop = next((loop for loop in loops if all(map(loop.contains, users))), None)
    return loop if loop and loop.induction_variable.type is index else None


def _names(buffer: Value) -> list[Value]:
    """The buffer and its subviews, outer ones first."""
    names = [buffer]
    for name in names:
        names += [user.result for user in name.users if isinstance(user, memref.SubView)]
    return names


def can_take_views(buffer: Value) -> bool:
    """Whether its users would take it with other strides and another offset, if the last stride stays 1."""
    kinds = memref.SubView, memref.ElementAccessOp, memref.Copy, memref.Dim, affine.AccessOp, vector.TransferOp
    return all(
        isinstance(user, kinds) or user.dialect == "linalg" or (isinstance(user, memref.Dealloc) and name is buffer)
        for name in _names(buffer)
        for user in name.users
    )


def replace_with_view(b: Rewriter, op: Op, view: Value) -> None:
    subviews = [(name.op, name.op.dropped_dims) for name in _names(op.result) if isinstance(name.op, memref.SubView)]
    b.replace(op, view)
    for each, dropped in subviews:
        b.at(each).replace(each, memref.SubView.dropping(each.view_source, each.slice, dropped))
