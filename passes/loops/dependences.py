"""Exact dependences between the trips of affine loops, and the changes of order that they forbid.

Two instances depend on each other if they touch one element and at least one writes it. An access that is not affine
touches all of its buffer, and two names that may overlap have all their elements in common. Only memory and output are
looked at: what `iter_args` carry is the caller's business.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product
from typing import NamedTuple

from pyopt.analysis import is_allocation
from pyopt.dialects import affine
from pyopt.ir import Block, MemRefType, Op, Value, VectorType
from pyopt.ir.effects import OUTPUT
from pyopt.passes.loops.accesses import Access, Aliases, accesses_in, repeats_elements, uncast, viewed
from pyopt.passes.loops.integer_sets import Model, Relation, described, isl, names, vector
from pyopt.rewrite import Declined


class Dependence(NamedTuple):
    """`instances` relates those of `first` to those of `second` that touch the same element, in whichever order."""

    first: Access
    second: Access
    instances: Relation

    def where(self, *constraints: str) -> Relation:
        """The pairs for which constraints on the counters `i0`... of the first and `j0`... of the second hold."""
        sizes = self.instances.dim(isl().dim_type.in_), self.instances.dim(isl().dim_type.out)
        return self.instances.intersect(pairs(*sizes, *constraints))

    def reversed(self) -> Dependence:
        return Dependence(self.second, self.first, self.instances.reverse())

    def __str__(self) -> str:
        first, second = self.first.op.name, self.second.op.name
        for access in (self.first, self.second):
            if access.buffer is None:
                return f"'{access.op.name}' may have any effect"
        if self.first.buffer is OUTPUT:
            return f"the order of '{first}' and '{second}' can be seen"
        if self.first.buffer is not self.second.buffer:
            return f"'{first}' and '{second}' may touch one buffer under two names"
        return f"'{first}' and '{second}' may touch the same element"


def pairs(firsts: int, seconds: int, *constraints: str) -> Relation:
    return described(f"{vector(names('i', firsts))} -> {vector(names('j', seconds))}", *constraints)


def same_trip(depth: int) -> list[str]:
    """Says that two instances agree in their outermost counters."""
    return [f"i{at} = j{at}" for at in range(depth)]


def comes_before(left: Sequence[object], right: Sequence[object]) -> str:
    """Says that one list of terms is lexicographically less than another."""
    text = "false"
    for one, other in reversed([*zip(left, right, strict=False)]):
        text = f"({one} < {other} or ({one} = {other} and {text}))"
    return text


def conflict(model: Model, first: Access, second: Access) -> Dependence:
    """Of two accesses whose buffers may overlap."""
    blocks = first.op.block, second.op.block
    sizes = len(model.counters(blocks[0])), len(model.counters(blocks[1]))
    anywhere = pairs(*sizes).intersect_domain(model.domain(blocks[0])).intersect_range(model.domain(blocks[1]))
    if first.buffer is None or second.buffer is None or OUTPUT in (first.buffer, second.buffer):
        return Dependence(first, second, anywhere)
    found, name, whole = anywhere, uncast(first.buffer), viewed(first.buffer)
    if name is uncast(second.buffer) and _is_comparable(first) and _is_comparable(second):
        found = model.touched(first).apply_range(model.touched(second).reverse())
        if model.is_inside(name) and not is_allocation(name):
            # The name may mean another part of memory on each trip.
            apart = anywhere.subtract(pairs(*sizes, *same_trip(len(model.counters(name.block)))))
            found = found.union(apart) if model.is_exact(name.block) else anywhere
    if whole is viewed(second.buffer) and is_allocation(whole) and model.is_inside(whole):
        found = found.intersect(pairs(*sizes, *same_trip(len(model.counters(whole.block)))))
    return Dependence(first, second, found)


def _is_comparable(access: Access) -> bool:
    """Whether its subscripts tell which elements it touches."""
    if access.subscripts is None or access.buffer is None or repeats_elements(uncast(access.buffer)):
        return False
    op, shape = access.op, access.buffer.expect(MemRefType).type.shape
    moved = access.moved.type
    if not isinstance(op, affine.VectorLoad | affine.VectorStore) or not isinstance(moved, VectorType):
        return True
    # A vector that is longer than a row runs on into the next.
    sizes = zip(moved.shape[::-1], shape[::-1], strict=False)
    return moved.rank <= len(shape) and all(size is None or (extent or 0) <= size for extent, size in sizes)


def distinct(accesses: Sequence[Access]) -> dict[Value | None, list[Access]]:
    """The accesses to each buffer, without those that only repeat an earlier one of their block."""
    found: dict[Value | None, dict[object, Access]] = {}
    for access in accesses:
        op, subscripts = access.op, access.subscripts
        shape = subscripts and (subscripts.map, *subscripts.operands, access.moved.type)
        found.setdefault(access.buffer, {}).setdefault((op.block, access.is_write, shape), access)
    return {buffer: [*each.values()] for buffer, each in found.items()}


def _clashing(accesses: Sequence[Access], aliases: Aliases) -> Iterator[tuple[Access, Access]]:
    """Each pair that might depend on each other, once; an access that writes is a pair with itself."""
    groups: dict[Value | None, list[Access]] = {}
    for access in accesses:
        groups.setdefault(access.buffer, []).append(access)
    written = {buffer: None for buffer, group in groups.items() if any(access.is_write for access in group)}
    done: set[Value | None] = set()
    for buffer in written:
        for other in groups:
            if other not in done and aliases.may_overlap(buffer, other):
                ones = groups[buffer]
                both = combinations_with_replacement(ones, 2) if other is buffer else product(ones, groups[other])
                yield from ((one, another) for one, another in both if one.is_write or another.is_write)
        done.add(buffer)


def dependences(
    root: Op, aliases: Aliases | None = None, accesses: Sequence[Access] | None = None
) -> Iterator[Dependence]:
    """Those within one run of an op, each in both directions. Counter 0 is the op's own, if it is a loop."""
    model = Model(root.block)
    if accesses is None:
        accesses = [access for group in distinct(accesses_in(root)).values() for access in group]
    for first, second in _clashing(accesses, aliases or Aliases()):
        found = conflict(model, first, second)
        found = found._replace(instances=found.instances.intersect_params(model.context()))
        if not found.instances.is_empty():
            yield found
            if first is not second:
                yield found.reversed()


def _forbid(root: Op, aliases: Aliases | None, change: str, *constraints: str) -> None:
    for each in dependences(root, aliases):
        if not each.where(*constraints).is_empty():
            raise Declined(root, f"cannot {change}: {each}")


def require_parallel(loop: affine.For, aliases: Aliases | None = None) -> None:
    """Declines unless the trips may run in any order."""
    _forbid(loop, aliases, "run its trips in any order", "i0 < j0")


def require_tileable(band: Sequence[affine.For], aliases: Aliases | None = None) -> None:
    """Declines unless no dependence goes backwards along any of these perfectly nested loops."""
    firsts, seconds = names("i", len(band)), names("j", len(band))
    backwards = " or ".join(f"{one} > {other}" for one, other in zip(firsts, seconds, strict=True))
    _forbid(band[0], aliases, "be tiled", comes_before(firsts, seconds), f"({backwards})")


def require_permutable(band: Sequence[affine.For], order: Sequence[int], aliases: Aliases | None = None) -> None:
    """Declines unless perfectly nested loops may be nested as `band[order[0]]`, `band[order[1]]`..."""
    swapped = comes_before([f"j{at}" for at in order], [f"i{at}" for at in order])
    _forbid(band[0], aliases, "be permuted", comes_before(names("i", len(band)), names("j", len(band))), swapped)


def require_jammable(loop: affine.For, factor: int, aliases: Aliases | None = None) -> None:
    """Declines unless `factor` neighbouring trips may go through the inner `affine.for`s together.

    Each run of other ops is taken to be done for all of those trips, one after the other, before what follows it.
    """
    stages: dict[Op, int] = {}
    for each in dependences(loop, aliases, accesses_in(loop)):
        early, late = _jammed_time(each.first.op, loop, "i", stages), _jammed_time(each.second.op, loop, "j", stages)
        if not each.where(f"i0 < j0 < i0 + {factor * loop.step}", comes_before(late, early)).is_empty():
            raise Declined(loop, f"cannot be unrolled and jammed: {each}")


def _jammed_time(op: Op, loop: affine.For, prefix: str, stages: dict[Op, int]) -> list[object]:
    """When an op runs within one trip of the loop: a stage of each body, and between those, the counters."""
    chain = [op, *op.ancestors()]
    time: list[object] = []
    for depth, step in enumerate(reversed(chain[: chain.index(loop)]), 1):
        if step not in stages:
            stages.update(_stages(step.block))
        time.append(stages[step])
        if not isinstance(step, affine.For):
            break
        time.append(f"{prefix}{depth}")
    return time


def _stages(block: Block) -> Iterator[tuple[Op, int]]:
    loops = 0
    for op in block.ops:
        is_loop = isinstance(op, affine.For)
        yield op, 2 * loops + is_loop
        loops += is_loop
