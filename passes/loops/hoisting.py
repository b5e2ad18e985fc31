"""Keeps in a carried value what each trip of a loop would read and write back: vectors, and parts of tensors.

What is hoisted must not run if the loop does not, and a carried vector has no padding. Where either is in doubt, the
loop is put under a condition. Its other branch has the loop as it was.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pyopt.analysis import is_dead
from pyopt.dialects import arith, build, scf, tensor, vector
from pyopt.dialects.affine import Applied
from pyopt.ir import AffineMap, AffineSymbol, BaseMemRefType, Builder, Op, TensorType, Value
from pyopt.ir.interfaces.slices import DimOp
from pyopt.passes.loop_invariant_code_motion import hoist_invariant_ops
from pyopt.passes.loops.accesses import Access, Aliases, accesses_in, repeats_elements, uncast
from pyopt.passes.loops.bounds import Bounds, Size, is_at_most, same_shaped
from pyopt.passes.loops.counted import (
    Counted,
    all_of,
    always_runs,
    body_of,
    carry,
    is_invariant,
    keep_branch,
    put_under,
    require_counted,
    whether_it_runs,
)
from pyopt.passes.loops.footprints import Box, are_apart
from pyopt.rewrite import Rewriter, transformation

_Extraction = tensor.ExtractSlice | vector.TransferRead
_Insertion = tensor.InsertSlice | vector.TransferWrite


class _Pair(NamedTuple):
    """An op that takes a part out, and the one that puts it back, if any does. Both are directly in the loop."""

    read: Any
    write: Any
    # Which carried tensor it is a part of.
    position: int | None = None


@transformation
def hoist_redundant_vector_transfers(op: Op, verify_non_zero_trip: bool = False) -> Op:
    """Moves out of the loops in an op each read of a buffer that is the same on all trips, and the write to match.

    With `verify_non_zero_trip`, a loop that might not run is left alone.
    """
    aliases = Aliases()

    def find(loop: Counted) -> list[_Pair]:
        return [] if verify_non_zero_trip and not always_runs(loop) else [*_buffer_pairs(loop, aliases)]

    _Hoister(find).run(op.walk(parents_last=True), vector.TransferRead)
    return op


@transformation
def hoist_loop_invariant_subsets(loop: Op) -> Op:
    """Carries, beside a tensor, each slice or vector that every trip takes out of it and puts back."""
    hoist_subsets([require_counted(loop)])
    return loop


def hoist_subsets(ops: Sequence[Op]) -> None:
    """Of those that are loops; inner ones must come first."""
    _Hoister(lambda loop: [*_tensor_pairs(loop)]).run(ops, _Extraction)


@transformation
def hoist_redundant_vector_broadcasts(op: Op) -> Op:
    """Where a loop extracts from a carried vector and yields a broadcast, it carries what is extracted."""
    _Hoister(lambda loop: [*_broadcast_pairs(loop)]).run(op.walk(parents_last=True), vector.Extract)
    return op


# What may be hoisted.


def _place_operands(op: Op) -> list[Value]:
    """All but the tensor or buffer, and what is written."""
    return op.operands[2 if isinstance(op, _Insertion) else 1 :]


def _match(read: Op, write: Op) -> bool:
    """Whether the one would read what the other writes, on one whole."""
    if isinstance(read, tensor.ExtractSlice) and isinstance(write, tensor.InsertSlice):
        return read.result.type is write.source.type and read.slice.is_same(write.slice)
    if not isinstance(read, vector.TransferRead) or not isinstance(write, vector.TransferWrite):
        return False
    is_same = all(getattr(read, name) == getattr(write, name) for name in ("indices", "mask", "permutation_map"))
    can_pad = read.mask is None or (read.is_minor_identity and read.mask.type.shape == read.vector_type.shape)
    can_test = not read.vector_type.is_scalable or all(read.in_bounds)
    return is_same and read.vector_type is write.vector_type and can_pad and can_test


def _buffer_pairs(loop: Counted, aliases: Aliases) -> Iterator[_Pair]:
    ops = [op for op in loop.child_ops if isinstance(op, vector.TransferOp)]
    reads = [op for op in ops if isinstance(op, vector.TransferRead) and isinstance(op.base.type, BaseMemRefType)]
    reads = [read for read in reads if is_invariant(loop, read.operands)]
    reads = [read for read in reads if not repeats_elements(uncast(read.base))]
    accesses = accesses_in(loop) if reads else []
    for read in reads:
        write = next((op for op in ops if op.base is read.base and _match(read, op) and read.is_before(op)), None)
        own, bounds = Access(read, read.base, False), Bounds()
        others = (each for each in accesses if each.op not in (read, write) and (write or each.is_write))
        if all(
            not _may_reach(each, read.base, aliases) or are_apart(own, each, bounds, lambda view: True)
            for each in others
        ):
            yield _Pair(read, write)


def _may_reach(access: Access, buffer: Value, aliases: Aliases) -> bool:
    if access.op.is_registered:
        return aliases.may_overlap(access.buffer, buffer)
    # An op of an unknown dialect is taken to reach the globals, and the buffers that it is given.
    places = aliases.places(buffer)
    given = [each for each in access.op.operands if isinstance(each.type, BaseMemRefType)]
    is_global = places is None or any(isinstance(place, str) for place in places)
    return is_global or any(aliases.may_overlap(each, buffer) for each in given)


def _subset_ops(loop: Counted, position: int) -> list[Op] | None:
    """The ops that take and put parts on a carried tensor's way to its yield; None if anything else sees it."""
    found, open_loops = list[Op](), [(loop, position)]
    value = loop.iter_args[position]
    while open_loops:
        uses = [(user, at) for user, at in value.uses() if not isinstance(user, DimOp)]
        reads = [user for user, at in uses if isinstance(user, _Extraction)]
        onward = [(user, at) for user, at in uses if not isinstance(user, _Extraction)]
        if len(onward) != 1 or onward[0][0].block is not value.block:
            return None
        ((user, at),), (inner, carried) = onward, open_loops[-1]
        found += reads
        if isinstance(user, _Insertion) and at == 1:
            found.append(user)
            value = user.results[0]
        elif isinstance(user, Counted):
            open_loops.append((user, [*user.inits].index(value)))
            value = user.iter_args[open_loops[-1][1]]
        elif user.is_terminator and at == carried:
            value = inner.results[carried]
            open_loops.pop()
        else:
            return None
    return found


def _tensor_pairs(loop: Counted) -> Iterator[_Pair]:
    for position, whole in enumerate(loop.iter_args):
        ops = (isinstance(whole.type, TensorType) and _subset_ops(loop, position)) or []
        for at, read in enumerate(ops):
            if read.parent_op is not loop or not is_invariant(loop, _place_operands(read)):
                continue
            write = next((op for op in ops[at:] if op.parent_op is loop and _match(read, op)), None)
            box, bounds = Box.of(read, whole), Bounds()
            if write and all(op in (read, write) or box.is_apart(Box.of(op, whole), bounds) for op in ops):
                yield _Pair(read, write, position)


def _broadcast_pairs(loop: Counted) -> Iterator[_Pair]:
    for position, (whole, yielded) in enumerate(zip(loop.iter_args, loop.yielded, strict=True)):
        read, write = next(iter(whole.users), None), yielded.defined_by(vector.Broadcast)
        if isinstance(read, vector.Extract) and write and whole.has_one_use and yielded.has_one_use:
            is_direct = read.parent_op is write.parent_op is loop and is_invariant(loop, _place_operands(read))
            if is_direct and write.source.type is read.result.type:
                yield _Pair(read, write, position)


# The move.


class _Hoister:
    def __init__(self, find: Callable[[Counted], list[_Pair]]) -> None:
        self._find = find
        self._guards: set[Op] = set()

    def run(self, ops: Sequence[Op], kind: Any) -> None:
        for loop in ops:
            if not isinstance(loop, Counted):
                continue
            if not any(isinstance(op, kind) or op in self._guards for op in loop.child_ops):
                continue
            hoist_invariant_ops(loop)
            while self._lift_guard(loop, kind):
                hoist_invariant_ops(loop)
            runs = always_runs(loop)
            while pairs := self._find(loop):
                self._guard(loop, pairs, runs)
                runs = True
                for pair in pairs:
                    _hoist(loop, pair)
                hoist_invariant_ops(loop)

    def _guard(self, loop: Counted, pairs: Sequence[_Pair], runs: bool) -> None:
        b = Builder(loop.loc).before(loop)
        fits = [test for read, write, at in pairs if write for test in _bounds_tests(b, loop, read, at)]
        tests = fits if runs else [whether_it_runs(b, loop), *fits]
        if tests:
            self._branch(loop, all_of(b, tests), bool(fits))

    def _branch(self, loop: Counted, condition: Value, keeps_loop: bool) -> Op | None:
        """Puts the loop under a condition. With `keeps_loop`, gives the copy that runs otherwise."""
        guard = scf.If.on(condition, loop.result_types, with_else=keeps_loop)
        put_under(loop, guard)
        self._guards.add(guard)
        if not keeps_loop:
            return None
        copy = Builder().at_start(guard.else_region.block).clone(loop)
        copy.block.terminator.set_operands(copy.results)
        return copy

    def _lift_guard(self, loop: Counted, kind: Any) -> bool:
        """Tests an inner loop's condition outside this one, so that what was hoisted can go further."""
        guards = [op for op in loop.child_ops if op in self._guards]
        if len(guards) != 1 or not is_invariant(loop, guards[0].operands):
            return False
        (guard,) = guards
        inside = body_of(guard).ops
        if not any(op in self._guards or (isinstance(op, kind) and _is_fixed(loop, op)) for op in inside):
            return False
        position = loop.child_ops.index(guard)
        copy = self._branch(loop, guard.operands[0], keeps_loop=True)
        assert copy is not None
        twin = copy.child_ops[position]
        keep_branch(twin, twin.regions[1])
        keep_branch(guard, guard.regions[0])
        if is_dead(copy):
            copy.erase()
        return True


def _is_fixed(loop: Counted, read: Op) -> bool:
    return is_invariant(loop, read.operands if isinstance(read.operands[0].type, BaseMemRefType) else read.operands[1:])


def _bounds_tests(b: Builder, loop: Counted, read: Op, position: int | None) -> Iterator[Value]:
    """For each dimension along which a transfer might pass the end, whether it does not."""
    if not isinstance(read, vector.TransferRead):
        return
    whole = read.base if position is None else loop.inits[position]
    while not whole.op and (earlier := same_shaped(whole)):  # so that the test can leave outer loops too
        whole = earlier
    for dim, size, is_in in zip(read.permutation_map.positions, read.vector_type.shape, read.in_bounds, strict=False):
        if dim is None or is_in:
            continue
        start = read.indices[dim]
        if not is_at_most(Applied(AffineMap.of(0, [AffineSymbol(0) + size], 1), [start]), Size(whole, dim)):
            room = b(arith.SubI(build.index_value(b, build.size(b, whole, dim)), start))
            yield b(arith.CmpI(room, build.constant(b, size), predicate="sge"))


def _hoist(loop: Counted, pair: _Pair) -> None:
    (read, write, position), b = pair, Rewriter().at(loop)
    b.move(read)
    if position is not None:
        read.set_operand(0, loop.inits[position])
    if write is None:
        return
    argument, last = carry(loop, read.result)
    read.result.replace_uses(argument, lambda user: user is not loop)
    following = write.operands[0]
    if isinstance(read, vector.TransferRead) and read.mask:
        padding = b(vector.Broadcast(read.padding, result=following.type))
        following = b.at(write)(arith.Select(read.mask, following, padding))
    body_of(loop).terminator.set_operand(argument.index - 1, following)
    write.set_operand(0, last)
    if position is not None:
        write.result.replace_uses(write.operands[1] if isinstance(write, _Insertion) else loop.iter_args[position])
        loop.results[position].replace_uses(write.result)
        if isinstance(write, _Insertion):
            write.set_operand(1, loop.results[position])
    b.after(loop).move(write)
