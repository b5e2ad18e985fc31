"""A structured op as lazy tensors."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.arith.reductions import REDUCTION_KINDS, combining_op, neutral_value
from pyopt.dialects.linalg.structured import PARALLEL, Structured, is_indexed
from pyopt.ir import AffineMap, FloatType, Value, number_attr
from pyopt.passes.cpu.graph.bodies import Body, is_linear, require_positive
from pyopt.passes.cpu.graph.expressions import Apply, Constant, Expr, Reduce, Scalar, combined, find, nodes
from pyopt.passes.cpu.graph.folding import folded
from pyopt.passes.cpu.graph.graph import Graph
from pyopt.passes.cpu.graph.jobs import Job
from pyopt.passes.cpu.graph.numbers import Number, extent, flat
from pyopt.passes.cpu.graph.tensors import Dim, Lazy, axes_of, common_factors, new_axes, sizes_of
from pyopt.rewrite import Declined


def read_structured(op: Structured, graph: Graph) -> list[Lazy | None]:
    """None stands for a result that nothing uses."""
    if not all(is_linear(expr) for map in op.indexing_maps for expr in map.results):
        raise Declined(op, "divides in an indexing map")
    maps = dict(zip(range(len(op.operands)), op.indexing_maps, strict=True))
    read = {at: map for at, map in maps.items() if op.body_reads(at) and is_indexed(op.operands[at].type)}
    ranges = [graph.sizes(op.operands[at])[dim] for at, dim in op.loop_sources]
    _store_what_must_be(op, graph, read, ranges)
    loops = _loop_axes(op, graph, read, ranges)
    require_positive(op, [axis.size for axis in axes_of(loops)])
    elements = _elements(op, graph, read, loops)
    # A job has one reduction at most: the latest is the one whose tiles are finished here.
    if len(find(Reduce, *elements.values())) > op.is_all_parallel:
        holders = [op.operands[at] for at in read if find(Reduce, elements[at])]
        latest = holders[0]
        for each in holders:
            latest = each if each.op and latest.op and latest.op.is_before(each.op) else latest
        for each in holders:
            if each is not latest or holders.count(each) > 1 or not op.is_all_parallel:
                graph.stored(each)
        return read_structured(op, graph)
    arguments = [
        Scalar(arg.type, (), arg)
        if at in op.init_positions() and not op.is_all_parallel
        else elements.get(at) or (Scalar(arg.type, (), arg) if is_indexed(operand.type) else graph.scalar(operand))
        for at, (arg, operand) in enumerate(zip(op.body.args, op.operands, strict=True))
    ]
    body = Body(graph, op.body.block, arguments, [*map(flat, loops)])
    results = [
        _result(op, at, loops, body.yielded[number], elements.get(at)) if op.results[number].users else None
        for number, at in enumerate(op.init_positions())
    ]
    if body.checks:
        if any(each.value in op.body.args for each in find(Scalar, *body.checks)):
            raise Declined(op, "asserts something about a partial result")
        needed = frozenset().union(*(each.axes for each in body.checks))
        axes = [axis for axis in axes_of(loops) if axis in needed or not isinstance(axis.size, int)]
        graph.jobs.append(Job(axes, body.checks, op.loc))
        graph.has_checks = True
    return results


def _store_what_must_be(op: Structured, graph: Graph, read: dict[int, AffineMap], ranges: Sequence[Number]) -> None:
    """Operands whose elements are read several times, and those whose subscripts their axes cannot follow."""
    for at, map in read.items():
        loops = {loop for loop, size in enumerate(ranges) if size != 1 and loop not in map.positions}
        if at in op.init_positions():
            loops = {loop for loop in loops if op.iterator_types[loop] is PARALLEL}
        lazy = graph.use(op.operands[at], repeatedly=bool(loops))
        if any(len(dim) > 1 and loop is None for dim, loop in zip(lazy.dims, map.positions, strict=True)):
            graph.stored(op.operands[at], linear=True)


def _loop_axes(op: Structured, graph: Graph, read: dict[int, AffineMap], ranges: Sequence[Number]) -> list[Dim]:
    """Each loop is cut wherever an operand's dimension is."""
    factors: list[list[Number]] = [[size] for size in ranges]
    for at, map in read.items():
        for dim, loop in enumerate(map.positions):
            if loop is not None:
                finer = common_factors(factors[loop], sizes_of(graph.peek(op.operands[at]).dims[dim]))
                if finer is None:
                    graph.stored(op.operands[at], linear=True)
                else:
                    factors[loop] = finer
    return [new_axes(each) for each in factors]


def _elements(op: Structured, graph: Graph, read: dict[int, AffineMap], loops: list[Dim]) -> dict[int, Expr]:
    counters = [flat(loop) for loop in loops]
    return {
        at: graph.peek(op.operands[at]).at(
            expr.evaluate(counters) if loop is None else loops[loop]
            for expr, loop in zip(map.results, map.positions, strict=True)
        )
        for at, map in read.items()
    }


def _result(op: Structured, at: int, loops: list[Dim], yielded: Expr, init: Expr | None) -> Lazy:
    map, output = op.indexing_maps[at], op.operands[at]
    kept = [loop for loop in map.positions if loop is not None]
    sizes = zip(map.positions, output.type.shape, strict=True)  # type: ignore[attr-defined]
    if len(set(kept)) < len(kept) or any(loop is None and size != 1 for loop, size in sizes):
        raise Declined(op, "writes only a part of an output")
    dims = tuple(() if loop is None else loops[loop] for loop in map.positions)
    over = tuple(axes_of(axes for loop, axes in enumerate(loops) if loop not in kept))
    if op.is_all_parallel and extent(over) == 1:
        return Lazy(dims, folded(yielded)).simplified()
    return Lazy(dims, folded(_reduction(op, op.body.args[at], over, yielded, init))).simplified()


def _reduction(op: Structured, partial: Value, over: Dim, yielded: Expr, init: Expr | None) -> Expr:
    carried, type = Scalar(partial.type, (), partial), partial.type
    step = yielded.kind if isinstance(yielded, Apply) else None
    kind = next((kind for kind in REDUCTION_KINDS if step and combining_op(kind, type) is step), None)
    terms = [each for each in yielded.operands if each is not carried]
    if kind is None or init is None or len(terms) != 1:
        raise Declined(op, "is no sum, product, extreme or bitwise reduction")
    if any(isinstance(each, Scalar) and each.value in op.body.args for each in nodes(*terms)):
        raise Declined(op, "has terms that depend on a partial result")
    if not over:
        return combined(kind, init, terms[0])
    start = neutral_value(kind, type)
    if isinstance(init, Constant) and (init.value is start or kind.startswith(("min", "max"))):
        return Reduce(type, (*terms,), kind, over, init.value)
    # Only -0.0 leaves every float as it is.
    start = number_attr(-0.0, type) if kind == "add" and isinstance(type, FloatType) else start
    return combined(kind, Reduce(type, (*terms,), kind, over, start), init)
