"""Fuses two affine nests of one block, by running a slice of one on each trip of a loop of the other."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import NamedTuple

from pyopt.dialects import affine, memref
from pyopt.ir import Op, Value
from pyopt.ir.blocks import CloneMap, inputs_of
from pyopt.passes.loops.accesses import MOST_FUSED_ACCESSES, Access, Aliases, accesses_in
from pyopt.passes.loops.affine_nests import set_bounds
from pyopt.passes.loops.affine_slices import Slice, loops_around
from pyopt.passes.loops.counted import inline_only_trip, trip_count
from pyopt.passes.loops.dependences import require_parallel
from pyopt.passes.loops.integer_sets import Model, isl
from pyopt.passes.loops.private_buffers import is_local, privatize
from pyopt.passes.loops.value_flow import Fusion
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require_kind

# Two nests are fused only if at most this many ops lie between them.
_FARTHEST = 1000
# The work that isl may do for one question, in its own units.
_BUDGET = 3_000_000


class Footprint(NamedTuple):
    """The buffers that an op and all inside it read and write, and the values that they use."""

    accesses: list[Access]
    reads: dict[Value | None, None]
    writes: dict[Value | None, None]
    uses: set[Value]

    def transfers(self, buffer: Value | None, is_write: bool) -> list[Access]:
        """The affine loads, or stores, of a buffer."""
        affine_ones = (each for each in self.accesses if each.subscripts)
        return [each for each in affine_ones if each.buffer is buffer and each.is_write is is_write]


class Footprints(dict[Op, Footprint]):
    """Found on first use. Whoever changes an op removes its entry."""

    def __init__(self, aliases: Aliases | None = None) -> None:
        self.aliases = aliases or Aliases()

    def __missing__(self, op: Op) -> Footprint:
        accesses = accesses_in(op)
        reads, writes = ({each.buffer: None for each in accesses if each.is_write is kind} for kind in (False, True))
        self[op] = Footprint(accesses, reads, writes, {*inputs_of(op)})
        return self[op]

    def are_ordered(self, first: Op, second: Op) -> bool:
        """Whether two ops must keep their order."""
        one, other = self[first], self[second]
        return (
            not other.uses.isdisjoint(first.results)
            or not one.uses.isdisjoint(second.results)
            or self._overlap(one.writes, [*other.reads, *other.writes])
            or self._overlap(one.reads, other.writes)
        )

    def _overlap(self, ones: Iterable[Value | None], others: Iterable[Value | None]) -> bool:
        return any(self.aliases.may_overlap(one, other) for one in ones for other in others)

    def users(self, buffer: Value | None, beside: Op) -> list[Op]:
        """The other ops of an op's block that read or write a buffer under this name, in order."""
        found = {user.ancestor_in(beside.block) for user in (buffer.users if buffer else ())}
        ops = [op for op in found - {beside} if op and (buffer in self[op].reads or buffer in self[op].writes)]
        for op in ops:
            op.is_before(beside)
        return sorted(ops, key=lambda op: op.order or 0)

    def dependents(self, op: Op, buffer: Value | None) -> list[Op]:
        """Those `users` that must stay after the op because of the buffer."""
        later = [each for each in self.users(buffer, op) if op.is_before(each)]
        return [each for each in later if buffer in self[op].writes or buffer in self[each].writes]

    def is_written_before(self, op: Op, buffer: Value | None) -> bool:
        return any(each.is_before(op) and buffer in self[each].writes for each in self.users(buffer, op))

    def produced(self, source: Op, target: Op) -> list[Value]:
        """The buffers that one nest stores to and the other loads from."""
        ours, theirs = self[source], self[target]
        shared = [buffer for buffer in ours.writes if buffer in theirs.reads]
        return [each for each in shared if each and ours.transfers(each, True) and theirs.transfers(each, False)]


@contextmanager
def _within_budget(op: Op) -> Iterator[None]:
    context = isl().DEFAULT_CONTEXT
    context.reset_operations()
    context.set_max_operations(_BUDGET)
    try:
        yield
    except isl().Error:
        raise Declined(op, "cannot be fused: its dependences are too hard to find") from None
    finally:
        context.set_max_operations(0)


class Pair:
    """Two nests that are to be fused because the target reads what the source writes, or both read `shared`."""

    def __init__(self, source: affine.For, target: affine.For, known: Footprints, shared: Value | None = None) -> None:
        self.source, self.target, self._known, self.is_sibling = source, target, known, shared is not None
        ours, theirs = known[source], known[target]
        if source.results or (target.results and not shared):
            raise Declined(source if source.results else target, "cannot be fused, since it has results")
        if len(ours.accesses) + len(theirs.accesses) > MOST_FUSED_ACCESSES:
            raise Declined(source, f"cannot be fused: the nests have more than {MOST_FUSED_ACCESSES} accesses")
        if not ours.uses.isdisjoint(target.results):
            raise Declined(source, "cannot be fused into a nest whose results it uses")
        self._place = self._meeting_place()
        self.buffers = [shared] if shared else known.produced(source, target)
        self._ours = [each for buffer in self.buffers for each in ours.transfers(buffer, not shared)]
        self._theirs = [each for each in theirs.accesses if each.buffer in self.buffers and each.subscripts]
        # The loops of the target that a slice may be put in.
        self.hosts = loops_around((each.op for each in self._theirs), target.block)
        self._loops = loops_around((each.op for each in self._ours), source.block)
        self._twin = self.hosts.pop() if self._reduce_alike() else None

    def _reduce_alike(self) -> bool:
        """Whether independent nests end in loops that carry values over one range, so that one can do for both."""
        if len(self.hosts) < 2 or not self._loops[-1].results or self._known.are_ordered(self.source, self.target):
            return False
        one, other = ((each.lower, each.upper, each.step) for each in (self._loops[-1], self.hosts[-1]))
        return one == other

    def _meeting_place(self) -> Op:
        """The fused nest goes before this op, so that it is in order with those between the two."""
        first, second = (self.source, self.target) if self.source.is_before(self.target) else (self.target, self.source)
        place, op = None, first.next
        for _ in range(_FARTHEST):
            if op is None or op is second:
                return place or second
            place = place or (op if self._known.are_ordered(first, op) else None)
            if place and self._known.are_ordered(op, second):
                raise Declined(self.source, f"cannot be fused past '{op.name}', which must run between the two nests")
            op = op.next
        raise Declined(self.source, f"cannot be fused with a nest that is more than {_FARTHEST} ops away")

    def slice_at(self, depth: int) -> Slice:
        """What each trip of the target's outermost `depth` loops needs."""
        if not 0 < depth <= len(self.hosts):
            raise Declined(self.target, f"has {len(self.hosts)} loops around its uses of the buffers, not {depth}")
        slice = Slice(Model(self.source.block), self.source, self.hosts[:depth])
        pairs = [(one, other) for one in self._ours for other in self._theirs if one.buffer is other.buffer]
        with _within_budget(self.source):
            loops = [*takewhile(self._is_divisible, self._loops)]
            if not slice.model.is_exact(slice.hosts[-1].body) or not slice.narrow(loops, pairs):
                raise Declined(self.source, "cannot be fused: no range of its trips matches each of the other nest's")
        return slice

    def _is_divisible(self, loop: affine.For) -> bool:
        if loop.results or "slice_fusion_barrier" in loop.attrs:
            return False
        try:
            if self.is_sibling:
                require_parallel(loop, self._known.aliases)
        except Declined:
            return False
        return True

    def _is_read_later(self, buffer: Value) -> bool:
        """By any op but the two nests."""
        block, nests = self.source.block, (self.source, self.target)
        if not is_local(buffer):
            return True
        readers = [user for user in buffer.users if user.results and user.ancestor_in(block) not in nests]
        if buffer.block.parent is not block.parent:
            return bool(readers)
        following = [*block.successors]
        for successor in following:
            following += {*successor.successors}.difference(following)
        here = [reader for each in readers if (reader := each.ancestor_in(block))]
        is_later = any(nest.is_before(reader) for reader in here for nest in nests)
        return is_later or any(reader.ancestor_in(each) for reader in readers for each in following)

    def _is_needed_whole(self) -> bool:
        ours = self._known[self.source]
        waiting = (op for buffer in (*ours.reads, *ours.writes) for op in self._known.dependents(self.source, buffer))
        escapes = not all(buffer and is_local(buffer) for buffer in ours.writes)
        return self.is_sibling or escapes or any(op is not self.target for op in waiting)

    def fuse(self, slice: Slice) -> list[Value]:
        """Returns the private buffers that it made."""
        source, target, known = self.source, self.target, self._known
        ours = known[source]
        dead = [buffer for buffer in (*ours.reads, *ours.writes) if buffer and not self._is_read_later(buffer)]
        reused = [buffer for buffer in dead if buffer.block is not source.block]
        with _within_budget(source):
            keeps_source = self._is_needed_whole() and not slice.is_whole
            if keeps_source and self.is_sibling:
                raise Declined(source, "cannot be fused: only some of its trips match the other nest's")
            Fusion(slice, known.aliases).require_same_meaning(keeps_source, dead, reused)
        shrinking = [each for each in self.buffers if self._may_be_private(each, keeps_source, each in dead)]

        rewriter = Rewriter()
        self._insert(slice, rewriter)
        if self._place is not target:
            rewriter.at(self._place).move(target)
        if not keeps_source:
            rewriter.erase(source)
        del known[target]
        made = []
        for buffer in shrinking:
            is_fresh = not keeps_source and buffer.block is target.block
            if private := privatize(buffer, slice.hosts, is_fresh):
                made.append(private)
        for each in (*ours.reads, *ours.writes):
            if each and not each.users and isinstance(each.op, memref.Alloc) and each.op.parent:
                rewriter.erase(each.op)
        return made

    def _may_be_private(self, buffer: Value, keeps_source: bool, is_dead: bool) -> bool:
        """If the source stays, it leaves in the buffer all that its copy would."""
        known = self._known
        if self.is_sibling or known.is_written_before(self.source, buffer) or known.dependents(self.target, buffer):
            return False
        names = {each.buffer for op in (self.source, self.target) for each in known[op].accesses} - {buffer}
        if any(known.aliases.may_overlap(buffer, name) for name in names):
            return False
        return is_dead or (keeps_source and buffer not in known[self.target].writes)

    def _insert(self, slice: Slice, rewriter: Rewriter) -> None:
        body, copies = slice.hosts[-1].body, CloneMap()
        is_first, own = self.source.is_before(self.target), {*body.ops}
        (rewriter.at_start(body) if is_first else rewriter.before(body.terminator)).clone(self.source, copies)
        for loop in self._loops:
            copy = copies[loop.body].parent_op
            if loop in slice.ranges:
                set_bounds(copy, *slice.ranges[loop])
            if trip_count(copy) == 1:
                inline_only_trip(copy, rewriter)
        if self._twin and self._twin.block is body and (copy := copies[self._loops[-1].body].parent_op).parent is body:
            _merge(copy, self._twin, [op for op in body.ops if op not in own], rewriter)


def _merge(loop: affine.For, twin: affine.For, company: list[Op], rewriter: Rewriter) -> None:
    """Makes one of two loops with the same trips. The first and its `company` have no tie to the rest of the block."""
    at = company.index(loop)
    for op in company[:at]:
        rewriter.before(twin).move(op)
    for op in company[:at:-1]:
        rewriter.after(twin).move(op)
    merged = rewriter.at(twin).insert(affine.For.of(twin.lower, twin.upper, twin.step, [*twin.inits, *loop.inits]))
    counter, count = merged.induction_variable, len(twin.inits)
    ours = rewriter.at_end(merged.body).inline(loop.body, [counter, *merged.iter_args[count:]])
    theirs = rewriter.inline(twin.body, [counter, *merged.iter_args[:count]])
    rewriter.insert(affine.Yield.create([*theirs, *ours]))
    rewriter.replace(loop, merged.results[count:])
    rewriter.replace(twin, merged.results[:count])


@transformation
def fuse_affine(source: affine.For, target: affine.For, depth: int | None = None) -> affine.For:
    """Runs what each trip of the target's outermost `depth` loops needs of the source within that trip.

    The target reads a buffer that the source writes, or else one that the source reads too. By default the depth is the
    greatest that keeps the meaning, whatever is then computed twice. The source stays if more of it is needed.
    """
    for op in (source, target):
        require_kind(op, affine.For)
    if source is target or source.block is not target.block:
        raise Declined(source, "can be fused only with another nest of its block")
    known = Footprints()
    shared = None
    if not (source.is_before(target) and known.produced(source, target)):
        both = (b for b in known[source].reads if all(known[op].transfers(b, False) for op in (source, target)))
        if (shared := next(both, None)) is None:
            raise Declined(source, "neither writes nor reads a buffer that the other nest then loads from")
    pair = Pair(source, target, known, shared)
    *deeper, last = [depth] if depth is not None else range(max(len(pair.hosts), 1), 0, -1)
    for each in deeper:
        try:
            pair.fuse(pair.slice_at(each))
        except Declined:
            continue
        return target
    pair.fuse(pair.slice_at(last))
    return target
