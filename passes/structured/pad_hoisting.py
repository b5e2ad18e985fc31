"""Moves a `tensor.pad` out of loops: all its tiles are padded once, ahead of them, into one packed tensor."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from pyopt.analysis import is_effect_free, is_speculatable
from pyopt.dialects import affine, bufferization, build, linalg, scf, tensor
from pyopt.ir import AffineMap, Block, Builder, Mixed, Op, Value, affine_dims, affine_symbols, constant_int, index
from pyopt.ir.blocks import CloneMap, inputs_of
from pyopt.ir.interfaces.slices import DimOp, same_mixed
from pyopt.passes.loops.bounds import Bounds, Size, upper_bound_outside
from pyopt.passes.loops.counted import always_runs
from pyopt.passes.loops.hoisting import hoist_loop_invariant_subsets
from pyopt.passes.structured.loop_independence import has_bound_outside
from pyopt.passes.structured.pieces import permuted, require_permutation, scratch, transposed
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require, require_kind

(_end, _start), (_step,) = affine_dims(2), affine_symbols(1)


class HoistedPad(NamedTuple):
    pad: tensor.Pad
    # Those that fill the packed tensor, outermost first.
    loops: list[Op]
    # It has a dimension for each loop in which the pad varies, and then those of a tile.
    packed: Value


def _loops_around(op: tensor.Pad, count: int) -> list[scf.For]:
    around = [*islice(op.ancestors(), max(count, 0))]
    loops = [each for each in around if isinstance(each, scf.For) and not each.unsigned and each.step.type is index]
    require(op, 0 < count == len(loops), f"is not right inside {count} 'scf.for' loops over indices")
    return loops[::-1]


def _span(loop: scf.For) -> affine.Applied:
    return affine.Applied(AffineMap.of(2, [_end - _start]), [loop.upper, loop.lower])


class _Needs:
    """The ops and the block arguments, inside a loop, from which some values are computed."""

    def __init__(self, outermost: scf.For, values: Iterable[Value] = ()) -> None:
        self._outermost, self.ops, self.args = outermost, set[Op](), set[Value]()
        self.add(values)

    def add(self, values: Iterable[Value]) -> None:
        pending = [*values]
        while pending:
            value = pending.pop()
            if not self._outermost.contains(value) or value.op in self.ops or value in self._outermost.results:
                continue
            if value.op is None:
                self.args.add(value)
            else:
                self.ops.add(value.op)
                pending += inputs_of(value.op)

    def copy(self, b: Builder, block: Block, mapping: CloneMap) -> None:
        for op in block.ops:
            if op in self.ops and op.results[0] not in mapping:
                b.clone(op, mapping)


def _check_packing(op: tensor.Pad, loops: list[scf.For], order: Sequence[int]) -> tuple[_Needs, list[scf.For]]:
    """Declines, or gives what the pad is computed from, and the loops in which it varies."""
    require(op, op.result.type.is_static, "has no static shape, so its tiles cannot be packed")
    require(op, op.result.type.element_count, "has no elements")
    require_permutation(op, "the transposition", order or range(op.result.type.rank), op.result.type.rank)
    needs, varying = _Needs(loops[0], op.results), list[scf.For]()
    for loop in reversed(loops):
        if loop.induction_variable in needs.args:
            varying.insert(0, loop)
        if loop in varying or not always_runs(loop):
            needs.add(loop.operands[:3])
    require(op, needs.args <= {loop.induction_variable for loop in loops}, "depends on a value that a loop carries")
    require(op, all(map(is_effect_free, needs.ops)), "depends on an op that has effects")
    for loop in varying:
        is_fixed = constant_int(loop.step) is not None or not loops[0].contains(loop.step)
        require(op, is_fixed and has_bound_outside(_span(loop), loops[0]), "is in a loop with no bound on its trips")
    return needs, varying


def _most_trips(b: Builder, loop: scf.For, outermost: scf.For) -> Value:
    span = upper_bound_outside(b, _span(loop), outermost)
    assert span is not None
    return build.index_value(
        b, build.maximum(b, [_end.ceildiv(_step), 0], [span, constant_int(loop.step) or loop.step])
    )


def _trip_number(b: Builder, loop: scf.For, mapping: CloneMap) -> Mixed:
    values = [mapping.get(each, each) for each in (loop.induction_variable, loop.lower, loop.step)]
    return build.apply(b, (_end - _start).ceildiv(_step), values)


def _tile(b: Builder, op: tensor.Pad, varying: list[scf.For], order: Sequence[int], mapping: CloneMap) -> build.Slice:
    shape, numbers = op.result.type.static_shape, [_trip_number(b, loop, mapping) for loop in varying]
    return build.Slice.of([*[1] * len(numbers), *(permuted(shape, order) or shape)], [*numbers, *[0] * len(shape)])


def _pack_tiles(op: tensor.Pad, loops: list[scf.For], order: Sequence[int]) -> tuple[HoistedPad, list[scf.For]]:
    needs, varying = _check_packing(op, loops, order)
    b, mapping, shape = Rewriter().at(loops[0]), CloneMap(), op.result.type.static_shape
    is_plain = not varying and not order and all(map(always_runs, loops))
    counts = [_most_trips(b, loop, loops[0]) for loop in varying]
    packed = None if is_plain else scratch(b, [*counts, *(permuted(shape, order) or shape)], op.result.type.element)
    nest = list[Op]()
    for loop in loops:
        if packed is not None and (loop in varying or not always_runs(loop)):
            lower, upper, step = (mapping.get(each, each) for each in loop.operands[:3])
            if loop not in varying:
                # One trip is enough, but where there was none the slice might not exist.
                upper = build.index_value(b, build.minimum(b, [_end, _start + 1], [upper, lower]))
            copy = b.insert(scf.For.over(lower, upper, step, [packed]))
            mapping[loop.induction_variable], packed = copy.induction_variable, copy.iter_args[0]
            b.at_end(copy.body.block)
            nest.append(copy)
        needs.copy(b, loop.body.block, mapping)
    tile = new = mapping[op.result]
    if packed is not None:
        place = _tile(b, op, varying, order, mapping)
        if order:
            dest = build.extract_slice(b, packed, place, range(len(varying)))
            tile = b(linalg.Transpose(tile, dest, permutation=order))
        tile = build.insert_slice(b, tile, packed, place)
    for each in reversed(nest):
        b.at_end(each.regions[0].block).insert(scf.Yield([tile]))
        tile = each.results[0]
    assert isinstance(new.op, tensor.Pad)
    return HoistedPad(new.op, nest, tile), varying


@transformation
def build_packing_loops(op: tensor.Pad, outermost: scf.For, transpose: Sequence[int] = ()) -> HoistedPad:
    """The first half of `hoist_pad`: packs the tiles ahead of a loop, and leaves the pad where it is."""
    require(op, outermost.contains(op), "is not inside the loop")
    loops = _loops_around(op, [*op.ancestors()].index(outermost) + 1)
    carried = _carried(op, loops, transpose)
    if carried is None:
        return _pack_tiles(op, loops, transpose)[0]
    if carried.part:
        hoist_loop_invariant_subsets(outermost)
        carried = _carried(op, loops, transpose) or carried
    first = _first_pad(Rewriter().at(outermost), op, outermost, carried)
    return HoistedPad(first, [], first.result)


@transformation
def hoist_pad(op: tensor.Pad, loops: int = 1, transpose: Sequence[int] = ()) -> HoistedPad:
    """Pads ahead of that many loops, and takes each tile from a packed tensor, where it lies transposed if asked.

    The pad of an output that one loop keeps updating is carried through that loop instead.
    """
    require_kind(op, tensor.Pad)
    around = _loops_around(op, loops)
    if carried := _carried(op, around, transpose):
        return _carry_padded(op, around[0], carried)
    hoisted, varying = _pack_tiles(op, around, transpose)
    b, tile = Rewriter().at(op), hoisted.packed
    if varying:
        tile = build.extract_slice(b, tile, _tile(b, op, varying, transpose, {}), range(len(varying)))
    if transpose:
        tile = transposed(b, tile, linalg.inverse_permutation(transpose)).result
    b.replace(op, build.cast(b, tile, op.result.type))
    return hoisted


# The pad of an output.


class _Carried(NamedTuple):
    """On each trip, `arg` or its slice `part` is padded, updated into `updated`, cut by `cut`, and put back."""

    arg: Value
    part: tensor.ExtractSlice | None
    updated: Value
    cut: tensor.ExtractSlice


def _carried(op: tensor.Pad, loops: list[scf.For], transpose: Sequence[int]) -> _Carried | None:
    loop, part = loops[-1], op.source.defined_by(tensor.ExtractSlice)
    arg = part.source if part else op.source
    if arg not in loop.iter_args:
        return None
    require(op, len(loops) == 1 and not transpose, "pads a carried tensor, so it can only leave one loop, untransposed")
    require(op, always_runs(loop), "pads a tensor that is carried by a loop which may have no trips")
    last, cycle = loop.yielded[arg.index - 1], set[Op | None]([op, part])
    if part and isinstance(last.op, tensor.InsertSlice) and last.op.dest is arg and last.op.slice.is_same(part.slice):
        cycle.add(last.op)
        last = last.op.source
    elif part:
        raise Declined(op, "pads a slice of a carried tensor that is not put back in the same place")
    if isinstance(last.op, bufferization.MaterializeInDestination | linalg.Copy) and last.op.operands[1] is op.source:
        cycle.add(last.op)
        last = last.op.operands[0]
    cut = last.defined_by(tensor.ExtractSlice)
    if cut is None or not cut.slice.has_unit_strides or not same_mixed(cut.offsets, op.low) or cut.dropped_dims:
        raise Declined(op, "pads a carried tensor whose next value is not the same part of a padded one")
    # What the updates leave in the padding stays there, so each may only see its output one element at a time.
    value: Value = cut.source
    while value is not op.result:
        update = value.op
        is_update = isinstance(update, linalg.Structured) and len(update.results) == 1 and value.has_one_use
        if not is_update or update is None or not all(map(is_speculatable, update.regions[0].block.ops[:-1])):
            raise Declined(op, "pads a carried tensor that is not just updated by structured ops")
        value = update.operands[-1]
    others = [user for each in (arg, op.source) for user in each.users if user not in cycle]
    require(
        op, op.result.has_one_use and all(isinstance(each, DimOp) for each in others), "has other users in the loop"
    )
    bounds = Bounds()
    for dim, size in enumerate(cut.sizes):
        own = Size(op.source, dim)
        is_own = (
            isinstance(size, Value)
            and isinstance(size.op, DimOp)
            and (size.op.operands[0], size.op.constant_dim) == own
        )
        require(op, is_own or (bounds.is_at_most(size, own) and bounds.is_at_most(own, size)), "may change its size")
    needs = _Needs(loop, [*op.results, *cut.operands[1:]])
    readers = [each for each in needs.ops if each not in cycle and {arg, op.source} & {*inputs_of(each)}]
    is_fixed = needs.args <= {arg} and all(isinstance(each, DimOp) for each in readers)
    require(op, is_fixed and all(map(is_effect_free, needs.ops)), "pads a carried tensor differently on each trip")
    return _Carried(arg, part, cut.source, cut)


def _first_pad(
    b: Builder, op: tensor.Pad, loop: scf.For, carried: _Carried, mapping: CloneMap | None = None
) -> tensor.Pad:
    mapping = {} if mapping is None else mapping
    mapping[carried.arg] = loop.inits[carried.arg.index - 1]
    _Needs(loop, [*op.results, *carried.cut.operands[1:]]).copy(b, loop.body.block, mapping)
    first = mapping[op.result].op
    assert isinstance(first, tensor.Pad)
    return first


def _carry_padded(op: tensor.Pad, loop: scf.For, carried: _Carried) -> HoistedPad:
    b, mapping, at, body = Rewriter().at(loop), CloneMap(), carried.arg.index - 1, loop.body.block
    first, init, old = _first_pad(b, op, loop, carried, mapping), loop.inits[at], loop.results[at]
    loop.set_operands([*loop.operands, first.result])
    yielded = [*loop.yielded, carried.updated]
    yielded[at] = carried.arg
    body.terminator.set_operands(yielded)
    b.replace(op, body.add_arg(op.result.type))
    mapping[carried.updated] = loop.add_result(first.result.type)
    last: Value = b.after(loop).clone(carried.cut, mapping).result
    if carried.part:
        place = build.Slice(
            *(
                [mapping.get(each, each) if isinstance(each, Value) else each for each in entries]
                for entries in carried.part.slice
            )
        )
        last = build.insert_slice(b, build.cast(b, last, carried.part.result.type), init, place)
    b.replace_uses(old, build.cast(b, last, old.type))
    return HoistedPad(first, [], first.result)
