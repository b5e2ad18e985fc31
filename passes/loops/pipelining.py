"""Overlaps the trips of an `scf.for`: the body is cut into stages, and stage s works s trips behind the first."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.dialects import arith, build, scf, vector
from pyopt.ir import Op, Value, constant_int
from pyopt.ir.blocks import inputs_of
from pyopt.passes.loops.accesses import Aliases, accesses_in
from pyopt.passes.loops.counted import body_of, carry, require_room, trip_count
from pyopt.passes.loops.footprints import clash_within, clashes
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require_kind


@transformation
def pipeline(loop: Op, iteration_interval: int = 1, read_latency: int = 10) -> scf.For:
    """A `transfer_read` takes `read_latency` cycles and any other op one; a trip starts every `iteration_interval`.

    The first and the last trips stand before and after the loop, whose bounds must be constant.
    """
    old = require_kind(loop, scf.For)
    if iteration_interval < 1 or read_latency < 0:
        raise Declined(loop, "cannot be pipelined: the interval must be positive, and the latency not negative")
    if old.results or None in map(constant_int, old.operands):
        raise Declined(loop, "cannot be pipelined: it carries values, or its bounds are not constant")
    stages = {op: cycle // iteration_interval for op, cycle in _cycles(old, read_latency).items()}
    last, trips = max(stages.values(), default=0), trip_count(old) or 0
    if trips <= last:
        raise Declined(loop, f"cannot be pipelined: it has {trips} trips for {last + 1} stages")
    require_room(loop, 2 * last + 1)
    if reason := clash_within(old):
        raise Declined(loop, f"cannot be pipelined: on different trips, {reason}")
    return _Pipeline(old, stages, trips).build()


def _cycles(loop: scf.For, read_latency: int) -> dict[Op, int]:
    """When each op can start: once its operands are ready, and not before an access that it must follow."""
    body, cycles, aliases = body_of(loop), dict[Op, int](), Aliases()
    accesses = {op: accesses_in(op) for op in body.ops[:-1]}
    for op, own in accesses.items():
        sources = {value.op for value in inputs_of(op) if value.op in cycles}
        ready = [cycles[at] + (read_latency if isinstance(at, vector.TransferRead) else 1) for at in sources if at]
        earlier = (each for each in (cycles if own else ()) if any(clashes(accesses[each], own, aliases.may_overlap)))
        ready += [cycles[each] for each in earlier]
        cycles[op] = max(ready, default=0)
    return cycles


class _Pipeline:
    """In round r, stage s works on trip r - s. The loop does the rounds in which every stage has work."""

    def __init__(self, loop: scf.For, stages: dict[Op, int], trips: int) -> None:
        self._old, self._stages, self._trips = loop, stages, trips
        self._last = max(stages.values(), default=0)
        self._b = Rewriter().at(loop)
        self._first, self._step = constant_int(loop.lower) or 0, constant_int(loop.step) or 0
        # What each value of the body is on a trip.
        self._values: dict[tuple[Value, int], Value] = {}

    def build(self) -> scf.For:
        old, b, last = self._old, self._b, self._last
        for round in range(last):
            self._run(round, self._constant_counter)
        new = b.insert(scf.For.over(old.lower, self._constant_counter(self._trips - last), old.step))
        new.unsigned = old.unsigned
        carried = {key: carry(new, self._values[key]) for key in self._in_flight()}
        self._values = {key: argument for key, (argument, _) in carried.items()}
        with b.inside(body_of(new)):
            self._run(last, lambda trip: self._offset_counter(new.induction_variable, trip))
        body_of(new).terminator.set_operands([self._values[value, trip + 1] for value, trip in carried])
        self._values = {(value, trip + self._trips - last): result for (value, trip), (_, result) in carried.items()}
        for round in range(self._trips, self._trips + last):
            self._run(round, self._constant_counter)
        b.erase(old)
        return new

    def _in_flight(self) -> list[tuple[Value, int]]:
        """The values that the rounds before the loop have made, and that a later stage still needs."""
        body, found = body_of(self._old), []
        for op, stage in self._stages.items():
            for value in op.results:
                until = max((self._stages[user.ancestor_in(body) or op] for user in value.users), default=stage)
                found += [(value, trip) for trip in range(self._last - until, self._last - stage)]
        return found

    def _run(self, round: int, counter_at: Callable[[int], Value]) -> None:
        counter = self._old.induction_variable
        for op, stage in self._stages.items():
            if 0 <= (trip := round - stage) < self._trips:
                used = inputs_of(op)
                known = {value: self._values[value, trip] for value in used if (value, trip) in self._values}
                copy = self._b.clone(op, {**known, **({counter: counter_at(trip)} if counter in used else {})})
                self._values.update({(old, trip): new for old, new in zip(op.results, copy.results, strict=True)})

    def _number(self, number: int) -> Value:
        return build.constant(self._b, number, self._old.step.type)

    def _constant_counter(self, trip: int) -> Value:
        return self._number(self._first + trip * self._step)

    def _offset_counter(self, counter: Value, trips: int) -> Value:
        return self._b(arith.AddI(counter, self._number(trips * self._step)))
