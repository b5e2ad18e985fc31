"""Between a named op and the `linalg.generic` that it stands for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from pyopt.affine.simplify import summands
from pyopt.dialects import linalg
from pyopt.dialects.linalg.layouts import layout_maps
from pyopt.dialects.linalg.roles import combiner_of, contraction_loops, convolution_loops
from pyopt.ir import (
    AffineDim,
    AffineMap,
    Block,
    Commutative,
    DenseAttr,
    IRError,
    TensorType,
    Value,
    dialect,
    i64,
    is_effect_free,
    verify,
)
from pyopt.passes.structured.pieces import generic_like, named_op, require_structured
from pyopt.rewrite import Declined, Rewriter, transformation

# The pointwise ops that mlir-opt looks for, by the number of their inputs.
_POINTWISE = {1: ("copy", "exp"), 2: ("add", "sub", "mul", "div")}
_CASTS = (None, "cast_unsigned")
# A named op, and the input of the generic one that each of its own is.
_Candidate = tuple[type[linalg.Structured], Sequence[int], Mapping[str, object]]


@transformation
def generalize(op: linalg.Structured) -> linalg.Generic:
    """Spells out the loops, the indexing maps and the body."""
    require_structured(op)
    if isinstance(op, linalg.Generic):
        return op
    generic = generic_like(op, op.operands, op.indexing_maps, op.iterator_types)
    Rewriter().at(op).replace(op, generic)
    return generic


def _pointwise(op: linalg.Generic) -> Iterator[_Candidate]:
    if op.is_all_parallel and all(map.is_identity for map in op.indexing_maps):
        for name in _POINTWISE.get(len(op.inputs), ()):
            kind = named_op(f"linalg.{name}")
            if name != "copy" or op.yielded[0] is op.body.args[0]:
                yield from ((kind, order, {}) for order in permutations(range(len(op.inputs))))


def _rearrangements(op: linalg.Generic) -> Iterator[_Candidate]:
    source, target = op.indexing_maps[0], op.indexing_maps[-1]
    if (
        len(op.inputs) != 1
        or not op.is_all_parallel
        or not (target.is_permutation and source.is_projected_permutation())
    ):
        return
    kept = [target.positions.index(loop) for loop in source.positions]
    if len(kept) == op.loop_count:
        yield linalg.Transpose, [0], {"permutation": linalg.inverse_permutation(kept)}
    elif kept == sorted(kept):
        yield linalg.Broadcast, [0], {"dimensions": [dim for dim in range(op.loop_count) if dim not in kept]}


def _in_order(op: linalg.Structured, order: Sequence[int]) -> tuple[AffineMap, ...]:
    """The op's indexing maps, had it its loops in that order."""
    renamed = [AffineDim(at) for at in linalg.inverse_permutation(order)]
    return tuple([map.substitute(renamed, (), len(order), 0) for map in op.indexing_maps])


def _products(op: linalg.Generic) -> Iterator[_Candidate]:
    loops = contraction_loops(op)
    if loops is None or not len(loops.m) == len(loops.n) == len(loops.k) == 1 or len(loops.batch) > 1:
        return
    order = [loop for role in loops for loop in role]
    if len(order) == op.loop_count:
        kind, maps = linalg.BatchMatmul if loops.batch else linalg.Matmul, _in_order(op, order)
        yield from (
            (kind, [0, 1], {"maps": None if maps == layout_maps(kind.layout) else maps, "cast": cast})
            for cast in _CASTS
        )


def _window_steps(steps: Sequence[int]) -> DenseAttr:
    return DenseAttr.of(TensorType((len(steps),), i64), steps)


def _windows(op: linalg.Generic) -> Iterator[_Candidate]:
    loops = convolution_loops(op)
    if loops is None or combiner_of(op) is None:
        return
    strides, dilations = (
        tuple(steps) for steps in zip(*((each.stride, each.dilation) for each in loops.windows), strict=True)
    )
    subscripts = [loop for map in op.indexing_maps[1:] for loop in map.positions]
    for kind in dialect("linalg").ops.values():
        if not issubclass(kind, linalg.LayoutOp) or "+" not in kind.layout:
            continue
        has_steps = issubclass(kind, linalg.WindowOp)
        maps = layout_maps(kind.layout, strides, dilations) if has_steps else layout_maps(kind.layout)
        # The kernel and the output have every loop between them.
        ours = dict(zip((loop for map in maps[1:] for loop in map.positions), subscripts, strict=False))
        order = [ours.get(loop) for loop in range(maps[0].dims)]
        is_renaming = set(order) == set(range(op.loop_count)) and len(order) == op.loop_count
        if is_renaming and _are_alike(maps, _in_order(op, [loop or 0 for loop in order])):
            steps = {"strides": _window_steps(strides), "dilations": _window_steps(dilations)}
            yield kind, range(len(op.inputs)), steps if has_steps else {}


def _are_alike(left: Sequence[AffineMap], right: Sequence[AffineMap]) -> bool:
    """Whether they differ only in the order of terms."""
    ours, theirs = ([[{*summands(expr)} for expr in map.results] for map in maps] for maps in (left, right))
    return ours == theirs


def _computes_alike(named: linalg.Structured, op: linalg.Generic, order: Sequence[int]) -> bool:
    """A named op's body is a few ops deep, which bounds the recursion."""
    args = dict(zip(named.body.args, [*(op.body.args[at] for at in order), op.body.args[-1]], strict=True))

    def same(ours: Value, theirs: Value) -> bool:
        one, other = ours.op, theirs.op
        if one is None or other is None:
            return args.get(ours) is theirs
        if (type(one), one.attrs, ours.type, len(one.operands)) != (
            type(other),
            other.attrs,
            theirs.type,
            len(other.operands),
        ):
            return False
        choices = [other.operands, other.operands[::-1]] if isinstance(one, Commutative) else [other.operands]
        return any(all(map(same, one.operands, operands)) for operands in choices)

    return same(named.yielded[0], op.yielded[0])


def _as_fill(op: linalg.Generic) -> linalg.Fill | None:
    value, output = op.yielded[0], op.outputs[0]
    if value in op.body.args[:-1] and not linalg.is_indexed(op.operands[value.index].type):
        value = op.operands[value.index]
    elif op.inputs:  # mlir-opt keeps these
        return None
    return linalg.Fill.of(value, output) if not op.contains(value) and op.overwrites(len(op.inputs)) else None


def _as_named(op: linalg.Generic) -> linalg.Structured | None:
    if len(op.outputs) != 1 or not all(map(is_effect_free, op.body.block.ops[:-1])):
        return None
    if fill := _as_fill(op):
        return fill
    if not all(linalg.is_indexed(type) for type in op.operand_types[:2]):
        return None
    for family in (_pointwise, _rearrangements, _products, _windows):
        for kind, order, fields in family(op):
            named = _built(kind, [op.inputs[at] for at in order], op.outputs[0], fields)
            if named is not None and _computes_alike(named, op, order):
                return named
            if named is not None:
                named.erase()
    return None


def _built(
    kind: type[linalg.Structured], inputs: list[Value], output: Value, fields: Mapping[str, object]
) -> linalg.Structured | None:
    """None if there is no such op on these types. It is tried on stand-ins, so that a failure leaves no uses behind."""
    stand_ins = Block([each.type for each in (*inputs, output)]).args
    try:
        trial = kind(*((stand_ins[:-1], stand_ins[-1:]) if issubclass(kind, linalg.NamedOp) else stand_ins), **fields)
        verify(trial)
    except IRError:
        return None
    trial.set_operands([*inputs, output])
    return trial


@transformation
def specialize(op: linalg.Structured) -> linalg.Structured:
    """Finds the fill, copy, transpose, broadcast, arithmetic, matrix product, convolution or pooling that an op is."""
    require_structured(op)
    if not isinstance(op, linalg.Generic):
        return op
    named = _as_named(op)
    if named is None:
        raise Declined(op, "is none of the named ops that it could be specialized to")
    Rewriter().at(op).replace(op, named)
    return named
