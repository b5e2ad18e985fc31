"""Which write each read sees, and whether a slice that runs inside another nest changes that.

If each read still sees a copy of the write that it saw, every copy computes what its original did. That allows for
instances that are repeated or dropped. An access whose elements are not known exactly must instead run once, and in its
old order with all that it may clash with.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from typing import NamedTuple

from pyopt.dialects import affine
from pyopt.ir import Op, Value
from pyopt.passes.loops.accesses import Access, Aliases, accesses_in, repeats_elements, uncast
from pyopt.passes.loops.affine_slices import Slice
from pyopt.passes.loops.dependences import conflict
from pyopt.passes.loops.integer_sets import Model, Relation, described, is_unknown, isl, names, ranges_of, vector
from pyopt.rewrite import Declined


class Event(NamedTuple):
    """What each instance of a statement touches, when it runs, and which instance of the old program it stands for."""

    elements: Relation
    time: Relation
    origin: Relation
    is_write: bool

    def named(self, name: str, origin: str) -> Event:
        kinds = isl().dim_type
        elements, time, stands_for = (each.set_tuple_name(kinds.in_, name) for each in self[:3])
        return Event(elements, time, stands_for.set_tuple_name(kinds.out, origin), self.is_write)


def _union(relations: Iterable[Relation]) -> Relation:
    return reduce(lambda total, each: total.add_map(each), relations, isl().UnionMap("{}"))


def flow(events: Sequence[Event]) -> tuple[Relation, Relation]:
    """From each write to the reads that see it; and the reads that see none, with their elements."""
    reads, writes = (_union(each.elements for each in events if each.is_write is kind) for kind in (False, True))
    question = isl().UnionAccessInfo.from_sink(reads).set_must_source(writes)
    answer = question.set_schedule_map(_union(each.time for each in events)).compute_flow()
    return answer.get_must_dependence(), answer.get_must_no_source()


def is_exact(model: Model, access: Access) -> bool:
    """Whether each instance does run, and touches one known element."""
    op = access.op
    if not isinstance(op, affine.Load | affine.Store) or model.is_inside(op.memref):
        return False
    is_known = model.is_exact(op.block) and not any(map(is_unknown, model.terms(op.subscripts)))
    return is_known and not repeats_elements(uncast(op.memref))


class Clock:
    """Times in some nests of a model's block: each loop's place in the text and its counter, then the op's place."""

    def __init__(self, model: Model, nests: Sequence[Op], extra: int = 0) -> None:
        self.model = model
        ops = [op for nest in nests for op in nest.walk()]
        self.places = {op: at for at, op in enumerate(ops)}
        self.length = 1 + extra + max(2 * len(model.counters(op.block)) for op in ops if not op.next)
        self._context = model.context()

    def reading(self, op: Op) -> list[object]:
        loops = [block.parent_op for block in self.model.path(op.block)]
        steps = [(self.places[loop], self.model.term(each[0])) for loop in loops if loop for each in ranges_of(loop)]
        return [*(entry for step in steps for entry in step), self.places[op]]

    def time(self, counters: Sequence[str], reading: Sequence[object]) -> Relation:
        return described(f"{vector(counters)} -> {vector([*reading, *[0] * (self.length - len(reading))])}")

    def time_of(self, op: Op) -> Relation:
        return self.time(names("i", len(self.model.counters(op.block))), self.reading(op))

    def event(self, access: Access) -> Event:
        elements = self.model.touched(access).intersect_params(self._context)
        name = f"op{self.places[access.op]}"
        return Event(elements, self.time_of(access.op), elements.domain().identity(), access.is_write).named(name, name)

    def last_read(self, rank: int) -> Event:
        """Reads all elements after everything else."""
        elements, time = described(vector(names("e", rank))).identity(), self.time(names("e", rank), [len(self.places)])
        return Event(elements.intersect_params(self._context), time, elements, False).named("end", "end")


class Fusion:
    """A slice at the start of its host's body, or at the end if its source comes after the target."""

    def __init__(self, slice: Slice, aliases: Aliases) -> None:
        self._slice, self._model, self._aliases = slice, slice.model, aliases
        source, target = slice.source, slice.hosts[0]
        is_first = source.is_before(target)
        self._clock = Clock(slice.model, [source, target] if is_first else [target, source], 2 * len(slice.hosts) + 1)
        hosts = [entry for pair in zip(slice.hosts, slice.trip, strict=True) for entry in pair]
        self._start = [*(self._clock.places[each] if isinstance(each, Op) else each for each in hosts)]
        self._start.append(-1 if is_first else len(self._clock.places))
        self._ours, self._theirs = accesses_in(source), accesses_in(target)

    def require_same_meaning(self, keeps_source: bool, dead: Collection[Value], may_repeat: Collection[Value]) -> None:
        """Nothing later reads the `dead` buffers, but the two nests may run again on those that `may_repeat`."""
        by_buffer: dict[Value | None, list[Access]] = {}
        for access in (*self._ours, *self._theirs):
            by_buffer.setdefault(access.buffer, []).append(access)
        for buffer in dict.fromkeys(access.buffer for access in self._ours):
            rivals = [each for name, group in by_buffer.items() if self._may_clash(buffer, name) for each in group]
            if not any(each.is_write for each in rivals):
                continue
            if buffer and all(each.buffer is buffer and is_exact(self._model, each) for each in rivals):
                self._require_same_flow(rivals, keeps_source, buffer in dead, buffer in may_repeat)
                continue
            for ours in filter(self._is_ours, by_buffer[buffer]):
                for other in rivals:
                    if ours.is_write or other.is_write:
                        self._require_same_order(ours, other, keeps_source)

    def _may_clash(self, one: Value | None, other: Value | None) -> bool:
        return one is other or self._aliases.may_overlap(one, other)

    def _is_ours(self, access: Access) -> bool:
        return self._slice.source.contains(access.op)

    def _copy_time(self, op: Op) -> Relation:
        counters = [*self._slice.trip, *names("i", len(self._model.counters(op.block)))]
        return self._clock.time(counters, [*self._start, *self._clock.reading(op)])

    def _copy(self, access: Access) -> Event:
        origins, number = self._slice.origins(access.op.block), self._clock.places[access.op]
        elements = origins.apply_range(self._model.touched(access))
        return Event(elements, self._copy_time(access.op), origins, access.is_write).named(f"c{number}", f"op{number}")

    def _require_same_flow(self, accesses: list[Access], keeps_source: bool, is_dead: bool, may_repeat: bool) -> None:
        old = [*map(self._clock.event, accesses)]
        new = [event for event, access in zip(old, accesses, strict=True) if keeps_source or not self._is_ours(access)]
        new += map(self._copy, filter(self._is_ours, accesses))
        if not is_dead or (may_repeat and not flow(old)[1].is_empty()):
            end = self._clock.last_read(old[0].elements.dim(isl().dim_type.out))
            old, new = [*old, end], [*new, end]
        origins = _union(each.origin for each in new)
        if not flow(new)[0].apply_domain(origins).is_equal(flow(old)[0].apply_range(origins.reverse())):
            raise Declined(self._slice.source, "cannot be fused: a buffer would hold other values when it is read")

    def _require_same_order(self, ours: Access, other: Access, keeps_source: bool) -> None:
        found, block = conflict(self._model, ours, other), ours.op.block
        instances = found.instances.intersect_params(self._slice.context)
        if instances.is_empty():
            return
        if keeps_source or not self._slice.covers(block) or not self._slice.origins(block).is_injective():
            raise Declined(self._slice.source, f"cannot be fused unless each trip runs once: {found}")
        old, new = ([time(each.op) for each in (ours, other)] for time in (self._clock.time_of, self._new_time))
        for early, late, pairs in ((0, 1, instances), (1, 0, instances.reverse())):
            if not pairs.intersect(old[early].lex_lt_map(old[late])).is_disjoint(new[early].lex_gt_map(new[late])):
                raise Declined(self._slice.source, f"cannot be fused: {found}")

    def _new_time(self, op: Op) -> Relation:
        if not self._slice.source.contains(op):
            return self._clock.time_of(op)
        return self._slice.origins(op.block).reverse().apply_range(self._copy_time(op))
