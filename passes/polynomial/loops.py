"""Builds loops: over the elements of tensors as `linalg.generic`, and explicit ones that carry values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from pyopt.dialects import affine, arith, linalg, scf, tensor
from pyopt.ir import (
    AffineConstant,
    AffineMap,
    Builder,
    IRError,
    Mixed,
    Op,
    RankedType,
    ShapedType,
    TensorType,
    Type,
    Value,
    affine_dims,
)
from pyopt.passes.polynomial.terms import Term

# From a loop's counters and the values that it carries, to the next values.
Step = Callable[[list[Value], list[Value]], Sequence[Value]]


class Column(NamedTuple):
    """A scalar or tensor; with `limb`, the part of a tensor that has that index in its last dimension."""

    value: Value
    limb: int | None = None

    def sizes(self, builder: Builder) -> list[Mixed] | None:
        """None for a scalar."""
        type = self.value.type
        if not isinstance(type, ShapedType):
            return None
        if not isinstance(type, TensorType):
            raise IRError(f"cannot lower '{type}': only scalars and ranked tensors are supported")
        return tensor.mixed_sizes(builder, self.value)[: type.rank - (self.limb is not None)]


def fill_elements(
    builder: Builder,
    outputs: Sequence[Value],
    inputs: Sequence[Column],
    compute: Callable[..., Sequence[Term]],
) -> Sequence[Value]:
    """Sets each element of tensors or buffers from a Term for each input, whose dimensions are the leading ones."""
    rank = outputs[0].type.expect(RankedType).rank
    shaped = [each for each in inputs if isinstance(each.value.type, RankedType)]

    def subscripts(column: Column) -> AffineMap:
        last = () if column.limb is None else (AffineConstant(column.limb),)
        return AffineMap(rank, 0, (*affine_dims(rank)[: column.value.type.expect(RankedType).rank - len(last)], *last))

    maps = [*map(subscripts, shaped), *[AffineMap.identity(rank)] * len(outputs)]
    op = linalg.Generic([each.value for each in shaped], outputs, maps=maps, iterators=["parallel"] * rank)
    block = builder.insert(op).body.block
    elements = dict(zip(shaped, block.args, strict=False))
    with builder.inside(block):
        computed = compute(*[Term(builder, elements.get(each, each.value)) for each in inputs])
        builder.insert(linalg.Yield([term.value for term in computed]))
    return op.results


def map_columns(
    builder: Builder, inputs: Sequence[Column], elements: Sequence[Type], compute: Callable[..., Sequence[Term]]
) -> Sequence[Value]:
    """One result for each of `elements`, in the shape of the first input. Later inputs may be scalars."""
    sizes = inputs[0].sizes(builder)
    if sizes is None:
        return [term.value for term in compute(*[Term(builder, each.value) for each in inputs])]
    return fill_elements(builder, [builder(tensor.Empty.of(sizes, each)) for each in elements], inputs, compute)


def map_elements(
    builder: Builder, inputs: Sequence[Column | Value], element: Type, compute: Callable[..., Term]
) -> Value:
    """As `map_columns`, with one result."""
    columns = [each if isinstance(each, Column) else Column(each) for each in inputs]
    return map_columns(builder, columns, [element], lambda *terms: [compute(*terms)])[0]


def position(builder: Builder, dim: int = 0) -> Term:
    """The index of the element that is being computed."""
    return Term(builder, builder(linalg.Index(dim=dim)))


def stack(builder: Builder, parts: Sequence[Value]) -> Value:
    """Scalars or tensors, side by side in a new last dimension."""
    sizes = Column(parts[0]).sizes(builder)
    if sizes is None:
        return builder(tensor.FromElements.of(parts))

    def pick(chosen: Term, *others: Term) -> list[Term]:
        for at, other in enumerate(others, 1):
            chosen = position(builder, len(sizes)).compare("eq", at).choose(other, chosen)
        return [chosen]

    output = builder(tensor.Empty.of([*sizes, len(parts)], parts[0].type.scalar))
    return fill_elements(builder, [output], list(map(Column, parts)), pick)[0]


def loop_nest(
    builder: Builder, sizes: Sequence[Mixed], inits: Sequence[Value], step: Step, is_affine: bool = False
) -> list[Value]:
    """Runs `step` at each point below `sizes`, and gives the last values that it carried."""
    if not sizes:
        return list(step([], list(inits)))
    loop: Op
    if is_affine:
        loop = affine.For.of(0, sizes[0], 1, inits)
    else:
        lower, upper, stride = (arith.index_value(builder, each) for each in (0, sizes[0], 1))
        loop = scf.For.over(lower, upper, stride, inits)
    block = builder.insert(loop).regions[0].block
    counter, *carried = block.args
    with builder.inside(block):
        carried = loop_nest(
            builder, sizes[1:], carried, lambda inner, values: step([counter, *inner], values), is_affine
        )
        if inits:
            builder.insert((affine.Yield if is_affine else scf.Yield)(carried))
    return list(loop.results)


@contextmanager
def counting(builder: Builder, count: int, step: int = 1) -> Iterator[Term]:
    """Builds inside a loop from 0 to `count`; where that is one trip, there is no loop."""
    if 0 < count <= step:
        yield Term.constant(builder, 0)
        return
    lower, upper, stride = (arith.index_value(builder, each) for each in (0, count, step))
    with scf.loop(builder, lower, upper, stride) as counter:
        yield Term(builder, counter)


def build_tensors(
    builder: Builder,
    sizes: Sequence[Mixed],
    types: Sequence[Type],
    elements_at: Callable[[list[Value]], Sequence[Value]],
    is_affine: bool = False,
) -> list[Value]:
    """Tensors of any element type, one element at a time."""

    def step(indices: list[Value], tensors: list[Value]) -> list[Value]:
        return [builder(tensor.Insert(*pair, indices)) for pair in zip(elements_at(indices), tensors, strict=True)]

    inits = []
    for type in (each.expect(TensorType) for each in types):
        dynamic = [arith.index_value(builder, sizes[dim]) for dim in type.dynamic_dims]
        inits.append(builder(tensor.Empty(dynamic, result=type)))
    return loop_nest(builder, sizes, inits, step, is_affine)


def scalarize(op: Op, builder: Builder, is_affine: bool = False) -> list[Value]:
    """The results of an elementwise op on tensors, from the same op on each element."""
    source = next(each for each in op.operands if isinstance(each.type, ShapedType))

    def elements_at(indices: list[Value]) -> Sequence[Value]:
        operands = [
            builder(tensor.Extract(each, indices)) if isinstance(each.type, ShapedType) else each
            for each in op.operands
        ]
        return builder.insert(op.create(operands, [type.scalar for type in op.result_types], op.attrs.copy())).results

    return build_tensors(builder, Column(source).sizes(builder) or [], op.result_types, elements_at, is_affine)
