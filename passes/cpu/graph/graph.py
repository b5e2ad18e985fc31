"""Decides which tensors are stored, and in which layout. All others are computed inside the jobs that use them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable

from pyopt.analysis import LONGEST_SEARCH
from pyopt.dialects import arith, build, tensor
from pyopt.ir import (
    Builder,
    DenseAttr,
    DenseResourceAttr,
    Mixed,
    Op,
    RankedType,
    Value,
    constant_int,
    index,
    number_attr,
)
from pyopt.passes.cpu.graph.constants import constant_buffer, data_of
from pyopt.passes.cpu.graph.expressions import (
    Apply,
    Buffer,
    Expr,
    Load,
    NumberAttr,
    Reduce,
    Scalar,
    constant,
    counter,
    find,
    load,
    nodes,
    reduction_in,
    store,
)
from pyopt.passes.cpu.graph.jobs import Job, main_load
from pyopt.passes.cpu.graph.numbers import Axis, Known, Number, extent, flat, product, terms_of
from pyopt.passes.cpu.graph.products import axes_of_one_factor, product_in
from pyopt.passes.cpu.graph.tensors import Dim, Lazy, axes_of, dims_of
from pyopt.passes.processors import Processor

# These bound the work of each step, so that a long chain of ops takes linear time.
_MOST_NODES, _MOST_TERMS = 64, 8
_QUICK_OPS = (arith.AddF, arith.SubF, arith.MulF, arith.NegF, arith.ExtF, arith.TruncF, arith.ExtSI, arith.ExtUI)
_INDEX_ARITHMETIC: dict[type[Op], Callable[[Number, Number], Number]] = {
    arith.AddI: operator.add,
    arith.SubI: operator.sub,
    arith.MulI: operator.mul,
}


class Graph:
    """The tensors of one block. `shared` are those that more than one job will need."""

    def __init__(self, b: Builder, processor: Processor, shared: set[Value]) -> None:
        self.b, self._processor, self._shared = b, processor, shared
        self.tensors: dict[Value, Lazy] = {}
        self.numbers: dict[Value, Number] = {}
        self._outside: dict[Value, Lazy] = {}
        self._sizes: dict[tuple[Value, int], Number] = {}
        # Those that have not been turned into calls yet, and the only tensors that may read what those store.
        self.jobs: list[Job] = []
        self.recent: set[Value] = set()
        self.has_checks = False

    def define(self, value: Value, lazy: Lazy) -> None:
        self.tensors[value] = lazy
        self.recent.add(value)

    def number(self, entry: Mixed, depth: int = LONGEST_SEARCH) -> Number:
        """Index arithmetic is followed back for `depth` steps."""
        if (static := constant_int(entry)) is not None:
            return static
        assert isinstance(entry, Value)
        if entry not in self.numbers:
            self.numbers[entry] = self._traced(entry, depth)
        return self.numbers[entry]

    def _traced(self, value: Value, depth: int) -> Number:
        op = value.op
        if isinstance(op, tensor.Dim) and op.constant_dim is not None:
            return self._sizes.setdefault((op.source, op.constant_dim), Known(value))
        number = polynomial_of(op, (self.number(each, depth - 1) for each in op.operands)) if op and depth else None
        return Known(value) if number is None else number

    def sizes(self, value: Value) -> list[Number]:
        if value in self.tensors:
            return self.tensors[value].sizes
        if empty := value.defined_by(tensor.Empty):
            return [*map(self.number, empty.sizes)]
        shape = enumerate(value.type.expect(RankedType).shape)
        return [self._dynamic_size(value, dim) if size is None else size for dim, size in shape]

    def size_asked(self, op: tensor.Dim) -> Number | None:
        """None unless it names a dimension that there is."""
        sizes, dim = self.sizes(op.source), op.constant_dim
        return sizes[dim] if dim is not None and 0 <= dim < len(sizes) else None

    def _dynamic_size(self, value: Value, dim: int) -> Number:
        if (value, dim) not in self._sizes:
            self._sizes[value, dim] = self.number(build.size(self.b, value, dim))
        return self._sizes[value, dim]

    def scalar(self, value: Value) -> Expr:
        if value.type is index:
            return counter(self.number(value))
        attr = defined.value if (defined := value.defined_by(arith.Constant)) else None
        return constant(attr) if isinstance(attr, NumberAttr) else Scalar(value.type, (), value)

    def peek(self, value: Value) -> Lazy:
        """The tensor as it is now, stored or not."""
        if value not in self.tensors and value not in self._outside:
            self._outside[value] = self._from_outside(value)
        return self.tensors.get(value) or self._outside[value]

    def _from_outside(self, value: Value) -> Lazy:
        sizes, element = self.sizes(value), value.type.scalar
        if value.defined_by(tensor.Empty):
            return Lazy(dims_of(sizes), constant(number_attr(0, element)))
        attr = defined.value if (defined := value.defined_by(arith.Constant)) else None
        if isinstance(attr, DenseResourceAttr) and attr.resource.blob is not None:
            attr = attr.to_dense()
        if not isinstance(attr, DenseAttr):
            return Lazy.row_major(Buffer(element, product(sizes), tensor=value), sizes)
        if attr.is_splat:
            return Lazy(dims_of(sizes), constant(attr.element()))
        return Lazy.row_major(constant_buffer(data_of(attr), element), sizes)

    def use(self, value: Value, repeatedly: bool = False) -> Lazy:
        """The tensor, stored first if its elements would else be computed more than once."""
        lazy = self.peek(value)
        is_large = len(nodes(lazy.element)) > _MOST_NODES
        return (
            self.stored(value)
            if is_large or ((repeatedly or value in self._shared) and not _is_cheap(lazy.element))
            else lazy
        )

    def stored(self, value: Value, linear: bool = False) -> Lazy:
        """The tensor as a load. With `linear`, that has one axis for each dimension."""
        lazy = self.peek(value)
        if isinstance(lazy.element, Load) and not lazy.element.operands and (lazy.is_linear or not linear):
            return lazy
        order = self.layout(lazy, linear)
        place = load(Buffer(lazy.element.type, extent(order)), flat(order))
        self.add_store(lazy, place, value)
        self.define(value, Lazy(lazy.dims, place).simplified())
        return self.tensors[value]

    def add_store(self, lazy: Lazy, place: Load, origin: Value) -> None:
        self.jobs.append(Job(lazy.axes, [store(lazy.element, place)], origin.loc))

    def layout(self, lazy: Lazy, linear: bool) -> list[Axis]:
        """Its axes in order, but with those last along which vectors of it are best computed."""
        fast = self._fast_axes(lazy)
        dims = [lazy.dims[dim] for dim in self.dim_order(lazy)]
        return axes_of(dims if linear else (_with_last(dim, fast) for dim in dims))

    def dim_order(self, lazy: Lazy) -> list[int]:
        fast = self._fast_axes(lazy)
        return sorted(range(len(lazy.dims)), key=lambda dim: any(axis in fast for axis in lazy.dims[dim]))

    def _fast_axes(self, lazy: Lazy) -> list[Axis]:
        total = reduction_in(lazy.element)
        if total and (way := product_in([total], lazy.axes, self._processor.lanes(total.type))):
            return axes_of_one_factor(total, way.side, lazy.axes)
        source = main_load(total or lazy.element, lazy.axes)
        return [axis for axis in lazy.axes if source and source.buffer.data is None and source.stride(axis) == 1]


def polynomial_of(op: Op, operands: Iterable[Number]) -> Number | None:
    """The result of index arithmetic. None for another op, and if it would be long."""
    if type(op) not in _INDEX_ARITHMETIC:
        return None
    number = _INDEX_ARITHMETIC[type(op)](*operands)
    return number if sum(map(len, terms_of(number))) <= _MOST_TERMS else None


def _with_last(dim: Dim, last: list[Axis]) -> Dim:
    return tuple(sorted(dim, key=last.__contains__))


def _is_cheap(element: Expr) -> bool:
    """Whether computing it again costs no more than storing and loading it."""
    steps = find(Apply, element)
    is_quick = len(steps) < 2 and all(each.kind in _QUICK_OPS for each in steps)
    return is_quick and len(find(Load, element)) < 2 and not find(Reduce, element)
