"""Shrinks a buffer whose elements live for one trip of a loop."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import affine, memref
from pyopt.dialects.affine import Applied
from pyopt.ir import AffineMap, Builder, MemRefType, Op, Value
from pyopt.passes.loops.accesses import Access, accesses_in
from pyopt.passes.loops.affine_nests import computed
from pyopt.passes.loops.affine_slices import Extents
from pyopt.passes.loops.counted import constant_trips
from pyopt.passes.loops.dependences import pairs, same_trip
from pyopt.passes.loops.integer_sets import Model, Relation, isl
from pyopt.passes.loops.value_flow import Clock, flow, is_exact
from pyopt.rewrite import Rewriter

_ZERO = Applied(AffineMap.of(0, [0]))


def is_local(buffer: Value) -> bool:
    """Whether it is an allocation that only affine loads and stores use."""
    users = buffer.users
    is_plain = all(isinstance(user, affine.AccessOp) and user.leading_operands[:-1] != [buffer] for user in users)
    return isinstance(buffer.op, memref.AllocLikeOp) and is_plain


def privatize(buffer: Value, hosts: Sequence[affine.For], is_fresh: bool) -> Value | None:
    """Gives the innermost of these loops a buffer of just what one trip touches, if no trip needs another's writes.

    The caller knows that the nest's writes are not needed afterwards; `is_fresh` says that nothing was written before.
    """
    nest, model = hosts[0], Model(hosts[0].block)
    accesses = [each for each in accesses_in(nest) if each.buffer is buffer]
    if not all(is_exact(model, each) and hosts[-1].contains(each.op) for each in accesses):
        return None
    stores = [each.subscripts for each in accesses if each.is_write and each.subscripts]
    if not stores or not all(_are_equal(stores[0], other) for other in stores[1:]):
        return None
    if not _stays_within_trips(model, nest, accesses, len(hosts), is_fresh):
        return None
    type = buffer.expect(MemRefType).type
    touched = _touched_by_trips(model, accesses, len(hosts))
    extents = Extents(model, [host.induction_variable for host in hosts])
    offsets, shape = [], []
    for at, whole in enumerate(type.shape):
        found = extents.along(touched, at)
        size = constant_trips(*found, 1) if found else None
        offsets.append(found.lower if found and size else _ZERO)
        shape.append(size or whole)
    if None in shape:
        return None
    assert nest.block.parent is not None
    b = Builder(nest.loc).at_start(nest.block.parent.block)
    private = b(memref.Alloc((), (), result=MemRefType(tuple(shape), type.element, None, type.memory_space)))
    for each in accesses:
        _redirect(each.op, private, offsets)
    return private


def _are_equal(left: Applied, right: Applied) -> bool:
    rank = len(left.map.results)
    gaps = computed(lambda *both: [both[at] - both[rank + at] for at in range(rank)], left, right)
    return all(gap.constant == 0 for gap in gaps.map.results)


def _stays_within_trips(model: Model, nest: Op, accesses: Sequence[Access], depth: int, is_fresh: bool) -> bool:
    seen, unwritten = flow([*map(Clock(model, [nest]).event, accesses)])
    kinds, relations = isl().dim_type, list[Relation]()
    seen.foreach_map(lambda each: relations.append(each.reset_tuple_id(kinds.in_).reset_tuple_id(kinds.out)))
    within = (each.is_subset(pairs(each.dim(kinds.in_), each.dim(kinds.out), *same_trip(depth))) for each in relations)
    return all(within) and (is_fresh or bool(unwritten.is_empty()))


def _touched_by_trips(model: Model, accesses: Sequence[Access], depth: int) -> Relation:
    counters, total = isl().dim_type.in_, None
    for relation in map(model.touched, accesses):
        relation = relation.project_out(counters, depth, relation.dim(counters) - depth)
        total = relation if total is None else total.union(relation)
    assert total is not None
    return total.intersect_params(model.context())


def _redirect(op: Op, private: Value[MemRefType], offsets: Sequence[Applied]) -> None:
    assert isinstance(op, affine.AccessOp)
    rewriter, shape, rank = Rewriter().at(op), private.type.shape, len(offsets)
    if op.map is not AffineMap.identity(op.map.dims):
        # Nothing uses these, but mlir-opt's text has them.
        for expr in op.map.results:
            rewriter.insert(affine.Apply.of(op.map.with_results([expr]), op.indices))
    map, indices = computed(
        lambda *both: [(both[at] - both[rank + at]) * (shape[at] != 1) for at in range(rank)], op.subscripts, *offsets
    )
    operands = [*op.leading_operands[:-1], private, *indices]
    rewriter.replace(op, op.create(operands, op.result_types, {**op.attrs, "map": map}))
