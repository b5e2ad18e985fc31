"""The tensors that a nest of `scf.for` and `scf.forall` carries, and into which each trip puts a tile."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.dialects import build, scf, tensor
from pyopt.ir import Builder, Value
from pyopt.ir.interfaces.slices import DimOp, Slice
from pyopt.passes.loops.bounds import are_equal

TileLoop = scf.For | scf.Forall


class Carried(NamedTuple):
    """One tensor that passes straight through each of the loops, outermost first, as their operand `positions`."""

    loops: Sequence[TileLoop]
    positions: Sequence[int]

    @property
    def init(self) -> Value:
        return self.loops[0].inits[self.positions[0]]

    @property
    def inner(self) -> Value:
        return self.loops[-1].iter_args[self.positions[-1]]

    def start_from(self, init: Value) -> None:
        loop = self.loops[0]
        loop.set_operand(len(loop.operands) - len(loop.inits) + self.positions[0], init)

    @property
    def insertion(self) -> tensor.InsertSliceOp | None:
        """The one op that changes it, if nothing else sees it but slices of that same place."""
        for outer, at, inner, next_at in zip(
            self.loops, self.positions, self.loops[1:], self.positions[1:], strict=False
        ):
            is_passed = isinstance(outer, scf.For) and outer.yielded[at] is inner.results[next_at]
            if not is_passed or not outer.iter_args[at].has_one_use or not inner.results[next_at].has_one_use:
                return None
        loop, users = self.loops[-1], [each for each in self.inner.users if not isinstance(each, DimOp)]
        inserts = [each for each in users if isinstance(each, tensor.InsertSliceOp)]
        if len(inserts) != 1 or inserts[0].source is self.inner:
            return None
        if isinstance(loop, scf.For):
            is_yielded = inserts[0].results[:1] == (loop.yielded[self.positions[-1]],)
            if not is_yielded or not inserts[0].result.has_one_use:
                return None
        elif inserts[0].parent is not loop.in_parallel:
            return None
        is_local = all(
            isinstance(each, tensor.TensorSliceOp) and same_place(each.slice, inserts[0].slice) for each in users
        )
        return inserts[0] if is_local else None


def same_place(left: Slice, right: Slice) -> bool:
    return all(a == b or are_equal(a, b) for pair in zip(left, right, strict=True) for a, b in zip(*pair, strict=True))


def carried_into(value: Value) -> Carried | None:
    """From a loop's argument outwards."""
    loops, positions = list[TileLoop](), list[int]()
    while value.op is None and isinstance(loop := value.block.parent_op, TileLoop) and value in loop.iter_args:
        loops.insert(0, loop)
        positions.insert(0, loop.iter_args.index(value))
        value = loop.inits[positions[0]]
    return Carried(loops, positions) if loops else None


def carried_out_of(value: Value) -> Carried | None:
    """From a loop's result inwards."""
    loops, positions = list[TileLoop](), list[int]()
    while isinstance(loop := value.op, TileLoop):
        if loops and loop.inits[value.index] is not loops[-1].iter_args[positions[-1]]:
            break
        loops.append(loop)
        positions.append(value.index)
        if isinstance(loop, scf.Forall):
            break
        value = loop.yielded[value.index]
    return Carried(loops, positions) if loops else None


def carry(loops: Sequence[TileLoop], init: Value) -> Carried:
    """Gives the loops one more tensor, which `put` must then complete."""
    for loop in loops:
        loop.inits = [*loop.inits, init]
        loop.add_result(init.type)
        init = loop.body.block.add_arg(init.type)
    return Carried(loops, [len(loop.results) - 1 for loop in loops])


def put(carried: Carried, part: Value, place: Slice) -> Value:
    """Ends each trip by inserting a tile into a tensor from `carry`. Gives that tensor after the loops."""
    value = carried.inner
    for loop, at in zip(carried.loops[::-1], carried.positions[::-1], strict=True):
        end, b = loop.body.block.terminator, Builder(loop.loc)
        if isinstance(loop, scf.Forall):
            b.at_end(loop.in_parallel).insert(tensor.ParallelInsertSlice(part, value, *place))
        else:
            updated = build.insert_slice(b.before(end), part, value, place) if value is carried.inner else value
            end.set_operands([*end.operands, updated])
        value = loop.results[at]
    return value
