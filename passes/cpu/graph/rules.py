"""What each tensor op makes of lazy tensors. A rule that cannot take its op declines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyopt.dialects import tensor
from pyopt.dialects.linalg.structured import Structured
from pyopt.ir import Op, RankedType, Value
from pyopt.passes.cpu.graph.bodies import Body, require_plain, require_positive
from pyopt.passes.cpu.graph.expressions import Buffer, Load, Scalar, counter, load
from pyopt.passes.cpu.graph.graph import Graph
from pyopt.passes.cpu.graph.numbers import Number, extent, flat
from pyopt.passes.cpu.graph.structured import read_structured
from pyopt.passes.cpu.graph.tensors import Dim, Lazy, axes_of, common_factors, dims_of, grouped, new_axes, sizes_of
from pyopt.rewrite import Declined


def _collapse(op: tensor.CollapseShape, graph: Graph) -> Lazy:
    source = graph.use(op.src)
    dims = tuple(tuple(axes_of(source.dims[dim] for dim in group)) for group in op.reassociation)
    return Lazy(dims, source.element).simplified()


def _expand(op: tensor.ExpandShape, graph: Graph) -> Lazy:
    source, sizes = graph.use(op.src), [*map(graph.number, op.output_shape)]
    if not source.dims:
        return Lazy(dims_of(sizes), source.element)
    parts = [[sizes[dim] for dim in group] for group in op.reassociation]
    factors = [common_factors(each, sizes_of(dim)) for each, dim in zip(parts, source.dims, strict=True)]
    if None not in factors:
        fine = [new_axes(each or ()) for each in factors]
        dims = tuple(dim for axes, each in zip(fine, parts, strict=True) for dim in grouped(axes, each))
        # In an empty tensor, equal products do not make equal factors.
        if source.is_linear or [*map(extent, dims)] == sizes:
            return Lazy(dims, source.at(fine))
    graph.stored(op.src, linear=True)
    return _expand(op, graph)


def _cast(op: tensor.Cast, graph: Graph) -> Lazy:
    source, shape = graph.use(op.source), op.results[0].type.expect(RankedType).shape
    if all(size in (None, known) for size, known in zip(shape, source.sizes, strict=True)):
        return source
    source = source if source.is_linear else graph.stored(op.source, linear=True)
    dims = dims_of(size or known for size, known in zip(shape, source.sizes, strict=True))
    return Lazy(dims, source.at(map(flat, dims)))


def _slice(op: tensor.ExtractSlice, graph: Graph) -> Lazy:
    source = graph.use(op.source)
    dims: list[Dim] = []
    subscripts: list[Number | Dim] = []
    for dim, *entries in zip(source.dims, *op.slice, strict=True):
        offset, size, step = map(graph.number, entries)
        is_whole = (offset, size, step) == (0, extent(dim), 1)
        if len(dim) > 1 and not is_whole:
            graph.stored(op.source, linear=True)
            return _slice(op, graph)
        dims.append(dim if is_whole else new_axes([size]))
        subscripts.append(dim if is_whole else offset + flat(dims[-1]) * step)
    return Lazy(tuple(dim for at, dim in enumerate(dims) if at not in op.dropped_dims), source.at(subscripts))


def _splat(op: tensor.Splat, graph: Graph) -> Lazy:
    return Lazy(dims_of(map(graph.number, op.sizes)), graph.scalar(op.input))


def _generate(op: tensor.Generate, graph: Graph) -> Lazy:
    dims = dims_of(map(graph.number, op.sizes))
    body = Body(graph, op.body.block, [counter(flat(dim)) for dim in dims], ())
    if body.checks:
        raise Declined(op, "has an assertion in its body")
    return Lazy(dims, body.yielded[0])


def _new_tensor(graph: Graph, like: Lazy, sizes: Sequence[Number]) -> Lazy:
    """Of a buffer that is still to be filled, laid out as suits the job that computes `like`."""
    dims = dims_of(sizes)
    order = axes_of(dims[dim] for dim in graph.dim_order(like))
    return Lazy(dims, load(Buffer(like.element.type, extent(order)), flat(order)))


def _put(graph: Graph, part: Lazy, whole: Lazy, offsets: Sequence[Number], origin: Value) -> Lazy:
    """Gives the part as it now lies in the whole."""
    place = whole.at(offset + flat(dim) for offset, dim in zip(offsets, part.dims, strict=True))
    assert isinstance(place, Load)
    if 0 not in part.sizes:
        graph.add_store(part, place, origin)
    return Lazy(part.dims, place).simplified()


def _pad(op: tensor.Pad, graph: Graph) -> Lazy:
    """The source is computed straight into the middle, and its other users read it there."""
    uniform, source = op.uniform_padding, graph.peek(op.source)
    padding = None if uniform is None else graph.scalar(uniform)
    low, high = [*map(graph.number, op.low)], [*map(graph.number, op.high)]
    if padding is None or (isinstance(padding, Scalar) and padding.value.block is op.body.block):
        raise Declined(op, "pads with a value that its body makes")
    if any(isinstance(each, int) and each < 0 for each in (*low, *high)):
        raise Declined(op, "pads by a negative amount")
    sizes = [before + size + after for before, size, after in zip(low, source.sizes, high, strict=True)]
    whole = _new_tensor(graph, source, sizes)
    middle = _put(graph, source, whole, low, op.source)
    if op.source in graph.tensors:
        graph.define(op.source, middle)
    offsets: list[Number] = [0] * len(sizes)
    for dim in graph.dim_order(source):
        for offsets[dim], sizes[dim] in ((0, low[dim]), (low[dim] + source.sizes[dim], high[dim])):
            _put(graph, Lazy(dims_of(sizes), padding), whole, offsets, op.result)
        offsets[dim], sizes[dim] = low[dim], source.sizes[dim]
    return whole


def _concatenate(op: tensor.Concat, graph: Graph) -> Lazy:
    first = graph.peek(op.inputs[0])
    sizes = first.sizes
    sizes[op.dim] = sum(graph.sizes(each)[op.dim] for each in op.inputs)
    whole = _new_tensor(graph, first, sizes)
    offsets: list[Number] = [0] * len(sizes)
    for each in op.inputs:
        offsets[op.dim] += _put(graph, graph.use(each), whole, offsets, each).sizes[op.dim]
    return whole


# These only choose elements.
VIEWS: dict[type[Op], Callable[[Any, Graph], Lazy]] = {
    tensor.CollapseShape: _collapse,
    tensor.ExpandShape: _expand,
    tensor.Cast: _cast,
    tensor.ExtractSlice: _slice,
}
_RULES: dict[type[Op], Callable[[Any, Graph], Lazy]] = {
    **VIEWS,
    tensor.Splat: _splat,
    tensor.Generate: _generate,
    tensor.Pad: _pad,
    tensor.Concat: _concatenate,
}


def has_rule(op: Op) -> bool:
    return type(op) in _RULES or (isinstance(op, Structured) and bool(op.results))


def read(op: Op, graph: Graph) -> None:
    require_plain(op, [*op.operand_types, *op.result_types])
    results = read_structured(op, graph) if isinstance(op, Structured) else [_RULES[type(op)](op, graph)]
    require_positive(op, [size for lazy in results if lazy for size in lazy.sizes])
    for result, lazy in zip(op.results, results, strict=True):
        if lazy:
            graph.define(result, lazy)
