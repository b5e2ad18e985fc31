"""The state of a run on unknown inputs: when the present op counts, when the run is undefined, and what it has done."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, product
from typing import Any, NamedTuple

from pyopt.algebra.formulas import integers
from pyopt.algebra.formulas.integers import bounds
from pyopt.algebra.formulas.nodes import Bool, Int, NoEncoding, every, identity, negated, session
from pyopt.execute.rules import evaluate, moving_rules
from pyopt.execute.symbolic import arithmetic, flow
from pyopt.execute.symbolic.memory import Layout, Memory, Region, View
from pyopt.execute.symbolic.moving import moved
from pyopt.execute.symbolic.races import Access
from pyopt.execute.symbolic.values import (
    LONGEST,
    Point,
    Scalar,
    Tensor,
    are_known,
    inside,
    poison,
    same_sizes,
    scalar_of,
)
from pyopt.execute.values import Array, constant_value
from pyopt.ir import (
    Attribute,
    BaseMemRefType,
    Block,
    FunctionLike,
    IRError,
    Op,
    SymbolTables,
    Type,
    Value,
    VectorType,
    is_effect_free,
)
from pyopt.ir import Region as OpRegion
from pyopt.ir.registry import OpTable

# `@encode(SomeOp)` marks a function `(op, machine, *operand_fields)`.
encode: OpTable[Callable[..., Any]] = OpTable("encode")
# `@encode_global(SomeOp)` marks a function `(definition, machine)` that gives a global's View.
encode_global: OpTable[Callable[[Any, SymbolicMachine], View]] = OpTable("encode")

# A buffer of vectors is a View of their elements, with more dimensions. Only the ops marked here know that.
knows_vector_buffers: OpTable[bool] = OpTable("encode")

# So many elements are handled one by one, with known indices.
FEW = 64
# There is room to pad or join the longest arguments.
_LONGEST_MADE = LONGEST << 8
_DEEPEST_CALL = 200
# A loop is unrolled in full if its bounds show that it has no more trips.
_FEW_TRIPS = 16


class Approach(NamedTuple):
    # How often a loop is unrolled whose number of trips is not known.
    trips: int
    # Whether a long reduction is left as some function of its step, which proves it only against the same step.
    summarizes: bool = False
    # The functions without a body that end the program.
    exits: Collection[str] = ()


class Event(NamedTuple):
    """Something that the outside sees, if `when` holds: it is then the event with the number `serial`."""

    name: Hashable
    arguments: Sequence[Any]
    types: Sequence[Type]
    when: Bool
    serial: Int
    # Set for a call, with what it gave.
    callee: FunctionLike | None = None
    results: Sequence[Any] = ()


class SymbolicMachine:
    """`unknown` gives a value of a type under a name, as a function of some integers."""

    def __init__(self, approach: Approach, unknown: Callable[..., Any]) -> None:
        self.approach, self.unknown, self.symbols = approach, unknown, SymbolTables()
        self.values: dict[Value, Any] = {}
        # Whether branches lead to the present op, whether the program has stopped itself, and whether a loop has had
        # more trips than were unrolled, after which nothing is known.
        self.path: Bool = True
        self.has_aborted: Bool = False
        self.is_cut: Bool = False
        self.cut_at: Op | None = None
        # The run is undefined if any of these holds.
        self.faults: dict[Bool, None] = {}
        # Whether two trips of a parallel loop touch one place, and one writes it.
        self.has_race: Bool = False
        # Those of the present trip, in such a loop.
        self.accesses: list[Access] | None = None
        self._whole_accesses = count()
        self.events: list[Event] = []
        self.event_count: Int = 0
        self.globals: dict[Op, View] = {}
        # Those of them that are defined somewhere else.
        self.foreign_globals: dict[str, Type] = {}
        self.allocations: list[Memory] = []
        # How many stack buffers were made by an op that already had one in its frame.
        self.piled_up: Int = 0
        self.single_writes = self.summaries = 0
        # Grows with each requirement that may fail and each cut.
        self.doubts = 0
        self._frame: dict[Op, list[Memory]] = {}
        self._calls: list[FunctionLike] = []
        self._depth = 0
        self._op: Op | None = None

    # When things count.

    @property
    def is_running(self) -> Bool:
        return self.path & negated(self.has_aborted) & negated(self.is_cut)

    @contextmanager
    def under(self, condition: Bool) -> Iterator[None]:
        outer = self.path
        self.path &= condition
        yield
        self.path = outer

    def require(self, condition: Bool) -> None:
        """The present op is undefined unless the condition holds."""
        if condition is not True and (fault := self.is_running & negated(condition)) is not False:
            self.faults[fault] = None
            self.doubts += 1

    def abort_unless(self, condition: Bool) -> None:
        self.has_aborted |= self.is_running & negated(condition)

    def cut(self, goes_on: Bool, branch: Op | None = None) -> None:
        """Gives up on the inputs for which a loop goes on."""
        if (condition := self.is_running & goes_on) is not False:
            self.is_cut |= condition
            self.cut_at = self.cut_at or branch or self._op
            self.doubts += 1

    def number(self, value: Scalar | int) -> Any:
        """For a use that must not be of poison."""
        if isinstance(value, int):
            return value
        self.require(negated(value.is_poison))
        return value.number

    def numbers(self, values: Sequence[Scalar | int]) -> list[Int]:
        return [*map(self.number, values)]

    def holds(self, value: Scalar) -> Bool:
        return self.number(value) != 0

    def sizes(self, shape: Sequence[Int | None], dynamic: Sequence[Scalar | int] = ()) -> list[Int]:
        """The sizes of a new array. One that no memory could hold is as undefined as a negative one."""
        given = iter(self.numbers(dynamic))
        sizes = [next(given) if size is None else size for size in shape]
        self.require(every((size >= 0) & (size < _LONGEST_MADE) for size in sizes))
        return [max(size, 0) if isinstance(size, int) else size % _LONGEST_MADE for size in sizes]

    # Running ops.

    def run(self, op: Op) -> None:
        outer, self._op = self._op, op
        try:
            self.values.update(zip(op.results, self._results(op), strict=True))
        except IRError as error:
            raise NoEncoding(error.message, error.diagnostics[0].loc).locate(op.loc, f"'{op.name}' op ") from None
        self._op = outer

    def _results(self, op: Op) -> Sequence[Any]:
        if any(isinstance(each.type, VectorType) and each.type.is_scalable for each in (*op.operands, *op.results)):
            raise NoEncoding("has no encoding: the length of a scalable vector depends on the hardware")
        buffers = [each for each in (*op.operand_types, *op.result_types) if isinstance(each, BaseMemRefType)]
        if any(isinstance(each.element, VectorType) for each in buffers) and not knows_vector_buffers.get(type(op)):
            raise NoEncoding("has no encoding on a buffer of vectors")
        if rule := encode.get(type(op)):
            found = rule(op, self, *self.fields(op))
            return [found] if [field.arity for field in op.spec.results] == ["one"] else found or ()
        operands = [self.values[each] for each in op.operands]
        if function := arithmetic.on_scalars(self, op):
            return arithmetic.mapped(self, function, operands, op.result_types)
        if evaluate.get(type(op)) in moving_rules:
            return moved(self, op, operands)
        raise NoEncoding("has no encoding")

    def fields(self, op: Op) -> list[Any]:
        """The value of each operand field: a list if it is variadic or mixed, and None if it is absent."""

        def value(field: Any) -> Any:
            if isinstance(field, list):
                return [*map(value, field)]
            return self.values[field] if isinstance(field, Value) else field

        return [value(getattr(op, field.name)) for field in op.spec.operands]

    def constant(self, attr: Attribute, type: Type) -> Any:
        value = constant_value(attr)
        return Tensor.constant(value, type.scalar, attr) if isinstance(value, Array) else scalar_of(value, type)

    def run_block(self, block: Block, arguments: Sequence[Any] = ()) -> list[Any]:
        """Runs all but the terminator, and returns the terminator's operands."""
        session().check_time()
        self.values.update(zip(block.args, arguments, strict=True))
        terminator = block.last if block.last and block.last.is_terminator else None
        for op in block.ops:
            if op is not terminator:
                self.run(op)
        return [self.values[each] for each in terminator.operands] if terminator else []

    def run_region(self, region: OpRegion, arguments: Sequence[Any] = ()) -> list[Any]:
        return flow.run_blocks(self, region, arguments)

    @contextmanager
    def scope(self, values: dict[Value, Any]) -> Iterator[None]:
        """Ops inside see these values, and leave no others."""
        outer, self.values = self.values, values.copy()
        yield
        self.values = outer

    def captured(self, region: OpRegion) -> dict[Value, Any]:
        return {value: self.values[value] for value in region.captured_values()}

    def call(self, function: FunctionLike, arguments: Sequence[Any]) -> Sequence[Any]:
        if function.is_declaration:
            return self._call_outside(function, arguments)
        is_uncertain = self.path is not True and self._calls.count(function) > self.approach.trips
        if is_uncertain or len(self._calls) > _DEEPEST_CALL:
            self.cut(True)
            return [self.unknown("cut", type) for type in function.function_type.results]
        self._calls.append(function)
        with self.scope({}), self.stack_frame():
            results = self.run_region(function.body, arguments)
        self._calls.pop()
        return results

    def _call_outside(self, function: FunctionLike, arguments: Sequence[Any]) -> Sequence[Any]:
        """What it gives may depend on all that has happened, which is the same in two runs with the same events."""
        if any(isinstance(each, View) for each in arguments):
            raise NoEncoding(f"has no encoding: it hands a buffer to @{function.sym_name}, which has no body")
        name, types = function.sym_name, function.function_type.results
        results = [self.unknown(("reply", name, at), type, self.event_count) for at, type in enumerate(types)]
        self.show(name, arguments, function.function_type.inputs, function, results)
        self.abort_unless(name not in self.approach.exits)
        return results

    def show(
        self,
        name: Hashable,
        arguments: Sequence[Any],
        types: Sequence[Type],
        callee: FunctionLike | None = None,
        results: Sequence[Any] = (),
    ) -> None:
        self.events.append(Event(name, arguments, types, self.is_running, self.event_count, callee, results))
        self.event_count += integers.choose(self.is_running, 1, 0)
        if self.accesses is not None:
            self.accesses.append(Access(None, 0, self.is_running, writes=True))

    # Loops.

    def trips(self, count: Int) -> Iterator[tuple[int, Bool]]:
        """The number of each trip, and whether it is made. The path is narrowed to that meanwhile."""
        most = bounds(count)[1]
        limit = most if isinstance(count, int) or most <= _FEW_TRIPS else self.approach.trips
        self.cut(count > limit)
        for trip in range(limit):
            with self.under(is_made := trip < count):
                session().check_time()
                yield trip, is_made

    def points(self, shape: Point) -> Iterator[tuple[Point, Bool]]:
        """As `trips`, for a nest of loops."""
        if not shape:
            yield (), True
            return
        for trip, is_made in self.trips(shape[0]):
            for rest, are_made in self.points(shape[1:]):
                yield (trip, *rest), is_made & are_made

    def any_point(self, shape: Point, name: Hashable = "index") -> Point:
        """Unknown indices, which the other program gets too. They may still be outside the shape."""
        return [
            integers.unknown((name, self._depth, dim), 0, max(bounds(size)[1] - 1, 0)) for dim, size in enumerate(shape)
        ]

    def generated(
        self, shape: Point, types: Sequence[Type], elements: Callable[[Point], Sequence[Scalar]]
    ) -> list[Tensor]:
        """Tensors whose elements are worked out when they are asked for, as if now. That must have no effects.

        What it requires is required of any one point, and of each that is asked for.
        """
        made, known = (self.path, self.has_aborted, self._depth + 1, self._op), dict[Hashable, Sequence[Scalar]]()

        def at(point: Point) -> Sequence[Scalar]:
            if (key := tuple(map(identity, point))) not in known:
                now = self.path, self.has_aborted, self._depth, self._op
                self.path, self.has_aborted, self._depth, self._op = made
                self.path &= inside(point, shape)
                known[key] = elements(point)
                self.path, self.has_aborted, self._depth, self._op = now
            return known[key]

        if every(size > 0 for size in shape) is not False:
            doubts = self.doubts
            at(self.any_point(shape))
            if self.doubts > doubts and are_known(shape) and math.prod(shape) <= FEW:
                for point in product(*map(range, shape)):
                    at(point)
        return [Tensor(shape, type, lambda point, which=which: at(point)[which]) for which, type in enumerate(types)]  # type: ignore[misc]

    def from_region(
        self, shape: Point, element: Type, region: OpRegion, where: Callable[[Point], Bool] = lambda point: True
    ) -> Tensor:
        """The tensor of what a region yields for the indices. It is run only for the points `where` says."""
        if not is_pure(region):
            raise NoEncoding("has no encoding: its body has effects")
        captured = self.captured(region)

        def elements(point: Point) -> Sequence[Scalar]:
            with self.scope(captured), self.under(where(point)):
                return self.run_block(region.block, [*map(Scalar, point)])

        return self.generated(shape, [element], elements)[0]

    # Memory.

    def allocate(self, op: Op, element: Type, layout: Layout, kind: str) -> View:
        memory = Memory(lambda layout, point: poison(element), element, kind, self.is_running)
        if kind == "stack":
            earlier = self._frame.setdefault(op, [])
            is_first = every(negated(each.exists) for each in earlier)
            self.piled_up += integers.choose(memory.exists & negated(is_first), 1, 0)
            earlier.append(memory)
        self.allocations.append(memory)
        low, high = layout.extent()
        is_inside = layout.is_nested and (layout.offset >= 0) is True
        length = integers.choose(layout.is_empty, 0, high + 1)
        return View([Region(memory, length)], layout, is_inside=is_inside or (low >= 0) is True)

    @contextmanager
    def stack_frame(self) -> Iterator[None]:
        outer, self._frame = self._frame, {}
        yield
        for memory in (each for made in self._frame.values() for each in made):
            memory.is_freed = True
        self._frame = outer

    def free(self, view: View) -> None:
        self.require(view.is_valid)
        self._touch(view, writes=True)
        for region in view.regions:
            memory = region.memory
            if memory.is_shared:
                raise NoEncoding("has no encoding: it frees an argument that may overlap another")
            self.require(negated(region.when & (memory.is_freed | (memory.kind in ("stack", "global")))))
            memory.is_freed |= self.path & region.when
            memory.is_written = True

    def _touch(self, view: View, point: Point | None = None, writes: bool = False) -> None:
        """Notes an access for the parallel loop around it. With no point, it is to any one."""
        if self.accesses is None:
            return
        when = self.is_running
        if point is None and are_known(view.shape) and math.prod(view.shape) <= FEW:
            for each in product(*map(range, view.shape)):
                self._touch(view, each, writes)
            return
        if point is None:
            point = self.any_point(view.shape, ("touched", next(self._whole_accesses)))
            when &= inside(point, view.shape)
        for region in view.regions:
            position = region.holding(view.layout).position(point)
            self.accesses.append(Access(region.memory, position, when & region.when, writes))

    def load(self, view: View, point: Point) -> Scalar:
        self.require(view.is_usable() & view.has(point))
        self._touch(view, point)
        return view.load(point)

    def store(self, view: View, point: Point, value: Scalar) -> None:
        self.require(view.is_usable(writes=True) & view.has(point))
        self._touch(view, point, writes=True)
        self.single_writes += 1
        view.store(point, value, self.path)

    def read(self, value: View | Tensor) -> Tensor:
        if isinstance(value, Tensor):
            return value
        self.require(value.is_usable() & value.has_all())
        self._touch(value)
        return value.read()

    def write(self, view: View, values: Tensor) -> None:
        self.require(view.is_usable(writes=True) & view.has_all() & same_sizes(view.shape, values.shape))
        if len(view.shape) != len(values.shape):
            return
        self._touch(view, writes=True)
        if view.layout.is_nested and not (are_known(view.shape) and math.prod(view.shape) <= FEW):
            for region in view.regions:
                region.memory.fill(region.holding(view.layout), values, self.path & region.when)
            return
        for point, _ in self.points(view.shape):
            self.single_writes += 1
            view.store(point, values[point], self.path)


def is_pure(region: OpRegion) -> bool:
    """Whether it may be run at any later time."""
    return all(op.is_terminator or is_effect_free(op) for block in region.blocks for op in block.ops)
