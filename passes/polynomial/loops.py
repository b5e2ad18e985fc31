"""Builds loops over the elements of tensors: as `linalg.generic`, or explicit ones for elements of any type."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from pyopt.dialects import build, linalg, tensor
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
from pyopt.ir.interfaces.slices import fold_mixed
from pyopt.passes.polynomial.terms import Term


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
        return build.sizes(builder, self.value)[: type.rank - (self.limb is not None)]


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


@contextmanager
def counting(builder: Builder, count: int | Term, step: int = 1) -> Iterator[Term]:
    """Builds inside a loop from 0 to `count`; where that is one trip, there is no loop."""
    end = count if isinstance(count, int) else fold_mixed([count.value])[0]
    if isinstance(end, int) and 0 < end <= step:
        yield Term.constant(builder, 0)
        return
    with build.loop_nest(builder, [build.Range(0, end, step)]) as nest:
        yield Term(builder, nest.counters[0])


def build_tensors(
    builder: Builder,
    sizes: Sequence[Mixed],
    types: Sequence[Type],
    elements_at: Callable[[list[Value]], Sequence[Value]],
    is_affine: bool = False,
) -> list[Value]:
    """Tensors of any element type, one element at a time."""
    inits = [build.empty(builder, type, [sizes[dim] for dim in type.expect(TensorType).dynamic_dims]) for type in types]
    with build.loop_nest(builder, sizes, inits, is_affine) as nest:
        pairs = zip(elements_at(nest.counters), nest.carried, strict=True)
        nest.carried = [build.store(builder, *pair, nest.counters) for pair in pairs]
    return nest.results


def scalarize_all(ops: Sequence[Op], builder: Builder, wanted: Sequence[Value], is_affine: bool = False) -> list[Value]:
    """Results of elementwise ops on tensors of one shape, from the same ops on each element, in one loop nest."""
    source = next(each for each in ops[0].operands if isinstance(each.type, ShapedType))

    def elements_at(indices: list[Value]) -> Sequence[Value]:
        elements: dict[Value, Value] = {}
        for op in ops:
            for each in op.operands:
                if each not in elements:
                    elements[each] = build.load(builder, each, indices) if isinstance(each.type, ShapedType) else each
            copy = op.remade(map(elements.__getitem__, op.operands), [type.scalar for type in op.result_types])
            elements.update(zip(op.results, builder.insert(copy).results, strict=True))
        return [elements[each] for each in wanted]

    sizes = Column(source).sizes(builder) or []
    return build_tensors(builder, sizes, [each.type for each in wanted], elements_at, is_affine)


def scalarize(op: Op, builder: Builder, is_affine: bool = False) -> list[Value]:
    return scalarize_all([op], builder, op.results, is_affine)
