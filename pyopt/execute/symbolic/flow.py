"""Branches and loops on unknown conditions: both sides are run, each under its condition, and their values merged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple

from pyopt.algebra.formulas import floats, integers
from pyopt.algebra.formulas.floats import Float
from pyopt.algebra.formulas.nodes import Bool, Int, NoEncoding, identity, session
from pyopt.execute.symbolic.races import Access, Trips
from pyopt.execute.symbolic.values import Point, Scalar, merged, unknown_scalar
from pyopt.ir import Block, Branch, Op, Region, ReturnLike, Type, Value
from pyopt.ir.dominance import postorder, reverse_postorder
from pyopt.ir.registry import OpTable

if TYPE_CHECKING:
    from pyopt.execute.symbolic.machine import SymbolicMachine

# `@encode_branch(SomeOp)` marks a function `(op, machine)` that gives the condition for each successor.
encode_branch: OpTable[Callable[[Any, SymbolicMachine], Sequence[Bool]]] = OpTable("encode")

Values = Sequence[Any]


class CannotSummarize(Exception):
    """A reduction has to be unrolled."""


def merged_all(condition: Bool, if_true: Values, if_false: Values) -> list[Any]:
    return [merged(condition, *pair) for pair in zip(if_true, if_false, strict=True)]


def one_of(machine: SymbolicMachine, sides: Sequence[tuple[Bool, Callable[[], Values]]]) -> Values:
    """The values of the side whose condition holds, which is so for exactly one."""
    found: Values | None = None
    for condition, run in sides:
        if condition is not False:
            with machine.under(condition):
                values = run()
            found = values if found is None else merged_all(condition, values, found)
    assert found is not None
    return found


def trip_count(machine: SymbolicMachine, lower: Int, upper: Int, step: Int) -> Int:
    machine.require(step > 0)
    if isinstance(step, int):
        return -((lower - upper) // step) if step > 0 else 0
    # Without a division: it need only be right as far as the loop is unrolled.
    weights = [1] * machine.approach.trips + [1 << 32]
    return sum(integers.choose(lower + trip * step < upper, weight, 0) for trip, weight in enumerate(weights))


def counted_loop(
    machine: SymbolicMachine, ranges: Sequence[Sequence[Int]], carried: Values, body: Callable[[Point, Values], Values]
) -> Values:
    """A nest with a lower bound, an upper bound and a step for each loop. `body` gives the next carried values."""
    for trips, is_made in machine.points([trip_count(machine, *each) for each in ranges]):
        counters = [lower + trip * step for trip, (lower, _, step) in zip(trips, ranges, strict=True)]
        carried = merged_all(is_made, body(counters, carried), carried)
    return carried


def parallel_loop(
    machine: SymbolicMachine, ranges: Sequence[Sequence[Int]], carried: Values, body: Callable[[Point, Values], Values]
) -> Values:
    """As `counted_loop`, which is right only if the trips do not race."""
    outer, trips = machine.accesses, Trips()

    def trip(counters: Point, so_far: Values) -> Values:
        machine.accesses = accesses = list[Access]()
        with machine.stack_frame():
            results = body(counters, so_far)
        machine.has_race |= trips.add(accesses)
        if outer is not None:
            outer.extend(accesses)
        machine.accesses = outer
        return results

    return counted_loop(machine, ranges, carried, trip)


def while_loop(
    machine: SymbolicMachine,
    carried: Values,
    test: Callable[[Values], tuple[Bool, Values]],
    body: Callable[[Values], Values],
) -> Values:
    outer, is_made, doubtful, results = machine.path, True, 0, None
    while True:
        goes_on, passed = test(carried)
        results = passed if results is None else merged_all(is_made, passed, results)
        doubtful += not isinstance(goes_on, bool)
        if doubtful > machine.approach.trips:
            machine.cut(goes_on)
        is_made &= goes_on
        if is_made is False or doubtful > machine.approach.trips or machine.is_running is False:
            break
        machine.path = outer & is_made
        carried = body(passed)
    machine.path = outer
    assert results is not None
    return results


class _Arrival(NamedTuple):
    when: Bool
    # The block's arguments, and the values of the blocks before it that others use.
    values: dict[Value, Any]

    def joined(self, other: _Arrival | None) -> _Arrival:
        if other is None:
            return self
        shared = [each for each in self.values if each in other.values]
        return _Arrival(
            self.when | other.when, {each: merged(self.when, self.values[each], other.values[each]) for each in shared}
        )


def _conditions(machine: SymbolicMachine, last: Op | None) -> Sequence[Bool]:
    """For each successor."""
    if last is None or not last.is_terminator or isinstance(last, ReturnLike):
        return ()
    rule = encode_branch.get(type(last))
    if rule is None:
        raise NoEncoding(f"'{last.name}' op has no encoding", last.loc)
    return rule(last, machine)


def _loops_first(region: Region) -> dict[Block, int]:
    """A rank for each block: in reverse postorder, but with a loop's blocks before those that follow the loop."""
    blocks = reverse_postorder(region)
    rank = {block: at for at, block in enumerate(blocks)}
    sources = {block: [each for each in block.predecessors if each in rank] for block in blocks}
    headers: dict[Block, list[int]] = {block: [] for block in blocks}
    for header in blocks:
        ends = [each for each in sources[header] if rank[each] >= rank[header]]
        for member in [header, *postorder(ends, sources.__getitem__, {header})] if ends else ():
            headers[member].append(rank[header])
    return {block: at for at, block in enumerate(sorted(blocks, key=lambda each: [*headers[each], rank[each]]))}


def _is_used_elsewhere(value: Value) -> bool:
    return any(user.parent is not value.block for user in value.users)


def run_blocks(machine: SymbolicMachine, region: Region, arguments: Values) -> list[Any]:
    """What the region yields. Any order of the blocks would be right; this one runs each as seldom as can be."""
    rank, results = _loops_first(region), None
    pending = {next(iter(rank)): _Arrival(True, dict(zip(region.args, arguments, strict=True)))}
    # For each loop's header, the condition of its last trip, and how many trips were not certain to follow.
    entered: dict[Block, Bool] = {}
    doubtful = Counter[Block]()
    while pending:
        block = min(pending, key=rank.__getitem__)
        (when, values), last = pending.pop(block), block.last
        entered[block] = when
        machine.values.update(values)
        with machine.under(when):
            yielded = machine.run_block(block, [values[each] for each in block.args])
            conditions = _conditions(machine, last)
        if last is None or not last.is_terminator or isinstance(last, ReturnLike):
            results = yielded if results is None else merged_all(when, yielded, results)
            continue
        defined = (*values, *(result for op in block.ops for result in op.results))
        live = {each: machine.values[each] for each in defined if _is_used_elsewhere(each)}
        for at, (successor, condition) in enumerate(zip(block.successors, conditions, strict=True)):
            assert isinstance(last, Branch)
            if (is_taken := when & condition) is False:
                continue
            is_back = rank[successor] <= rank[block]
            doubtful[successor] = doubtful[successor] + (is_taken is not entered.get(successor)) if is_back else 0
            if doubtful[successor] > machine.approach.trips:
                machine.cut(is_taken, last)
                continue
            passed = [machine.values[each] for each in last.successor_operands(at)]
            arrival = _Arrival(is_taken, live | dict(zip(successor.args, passed, strict=True)))
            pending[successor] = arrival.joined(pending.get(successor))
    if results is None:
        raise NoEncoding("has no encoding: no path through it ends")
    return results


_binders: ContextVar[int] = ContextVar("binders", default=0)


def summarized(
    machine: SymbolicMachine,
    shape: Point,
    starts: Sequence[Scalar],
    types: Sequence[Type],
    step: Callable[[Point], Callable[[Sequence[Scalar]], Sequence[Scalar]]],
) -> list[Scalar]:
    """What comes of a step for each point of a shape: some function of the start and the sizes, one for each step.

    The step is known by its formula, over indices and totals that stand for any.
    """
    depth = _binders.get()
    point = [
        integers.unknown(("trip", depth, dim), 0, max(integers.bounds(size)[1] - 1, 0))
        for dim, size in enumerate(shape)
    ]
    totals = [unknown_scalar(("total", depth, at, type), type) for at, type in enumerate(types)]
    outer = _binders.set(depth + 1)
    try:
        combine, doubts = step(point), machine.doubts
        nexts = combine(totals)
    finally:
        _binders.reset(outer)
    is_plain = all(each.is_poison is False and not isinstance(each.number, tuple) for each in (*starts, *nexts))
    if machine.doubts > doubts or session().keeps_nans or not is_plain:
        raise CannotSummarize
    machine.summaries += 1
    name, arguments = (
        ("fold", depth, *types, *[identity(each.number) for each in nexts]),
        [*shape, *[each.number for each in starts]],
    )
    return [
        Scalar(floats.unknown((name, at), each.number.format, *arguments))
        if isinstance(each.number, Float)
        else unknown_scalar((name, at), type, *arguments)
        for at, (each, type) in enumerate(zip(nexts, types, strict=True))
    ]
