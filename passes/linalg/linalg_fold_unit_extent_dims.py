from __future__ import annotations

from collections.abc import Collection, Sequence

from pyopt.dialects import arith, build, linalg, memref, tensor
from pyopt.ir import (
    AffineDim,
    AffineExpr,
    AffineMap,
    MemRefType,
    Op,
    RankedType,
    Size,
    TensorType,
    Type,
    Value,
    compatible_shapes,
    constant_int,
)
from pyopt.ir.interfaces.reassociation import groups_of
from pyopt.ir.interfaces.slices import Slice, fold_mixed, with_dims, without_dims
from pyopt.passes.linalg.borrowed_patterns import canonicalizations
from pyopt.passes.linalg.operands import accesses_of, bound_all_loops, rebuild
from pyopt.passes.tidy.result_dims import dim_from_operands
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns


class FoldUnitExtentDims(Pass, name="linalg-fold-unit-extent-dims"):
    """Removes the loops of one trip from each `linalg.generic`, and the dimensions of size one from its operands.

    Pads and slices lose their unit dimensions too. An op with an operand that has a layout or an encoding stays.
    """

    use_rank_reducing_slices = Option(False, "Change the rank of operands with slices, instead of with reshapes.")

    example = """
        #id = affine_map<(i, j) -> (i, j)>
        func.func @f(%x: tensor<1x8xf32>) -> tensor<1x8xf32> {
          %out = tensor.empty() : tensor<1x8xf32>
          %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
              ins(%x : tensor<1x8xf32>) outs(%out : tensor<1x8xf32>) {
          ^bb0(%in: f32, %old: f32):
            %negative = arith.negf %in : f32
            linalg.yield %negative : f32
          } -> tensor<1x8xf32>
          return %0 : tensor<1x8xf32>
        }
    """

    def run(self, op: Op) -> None:
        ranks = _Slices() if self.use_rank_reducing_slices else _Reshapes()
        for each in op.walk(parents_last=True):
            if isinstance(each, linalg.Generic):
                _drop_from_generic(each, ranks, Rewriter().at(each))
            elif isinstance(each, tensor.Pad):
                _drop_from_pad(each, ranks, Rewriter().at(each))
        apply_patterns(op, *_tidying_patterns(self.use_rank_reducing_slices))


def _tidying_patterns(with_slices: bool) -> list[Patterns]:
    reshapes = (tensor.CollapseShape, tensor.ExpandShape)
    return [
        *([] if with_slices else [_slice_patterns, canonicalizations("tensor", *reshapes)]),
        canonicalizations("linalg", *reshapes, tensor.Concat, tensor.Extract, tensor.Pad, tensor.InsertSlice),
        canonicalizations("tensor", tensor.Empty),
        _clean_up,
    ]


def unit_extent_patterns(with_slices: bool) -> list[Patterns]:
    """All that the pass does, for a driver that has other patterns too."""
    ranks, dropping = _Slices() if with_slices else _Reshapes(), Patterns()
    dropping.add(linalg.Generic, lambda op, rewriter: _drop_from_generic(op, ranks, rewriter))
    dropping.add(tensor.Pad, lambda op, rewriter: _drop_from_pad(op, ranks, rewriter))
    return [dropping, *_tidying_patterns(with_slices)]


def _groups_without(rank: int, dropped: Collection[int]) -> list[list[int]]:
    """Each dropped dimension joins the kept one before it; those in front join the first."""
    starts = [0, *without_dims(range(rank), dropped)[1:]] if len(dropped) < rank else []
    return groups_of(stop - start for start, stop in zip(starts, [*starts[1:], rank], strict=False))


def _expanded(rewriter: Rewriter, value: Value, groups: Sequence[Sequence[int]], type: TensorType) -> Value:
    """A tensor with unit dimensions added, as `type` has them."""
    sizes = build.sizes(rewriter, value)
    shape = [sizes[dim] if type.shape[part] != 1 else 1 for dim, group in enumerate(groups) for part in group]
    return rewriter(tensor.ExpandShape(value, shape or [1] * type.rank, reassociation=groups, result=type))


class _Reshapes:
    """Drops unit dimensions by collapsing, and restores them by expanding."""

    def drop(self, rewriter: Rewriter, value: Value, dims: Collection[int]) -> Value:
        type = value.type.expect(RankedType)
        collapse = memref.CollapseShape if isinstance(type, MemRefType) else tensor.CollapseShape
        return rewriter(collapse.of(value, _groups_without(type.rank, dims)))

    def restore(
        self, rewriter: Rewriter, value: Value, dims: Collection[int], type: TensorType, dest: Value | None
    ) -> Value:
        """`dest`, if given, is a tensor of the type and the sizes that are wanted."""
        return _expanded(rewriter, value, _groups_without(type.rank, dims), type)


class _Slices(_Reshapes):
    """Drops unit dimensions by taking a slice, and restores them by inserting one."""

    def drop(self, rewriter: Rewriter, value: Value, dims: Collection[int]) -> Value:
        return build.extract_slice(rewriter, value, Slice.of(build.sizes(rewriter, value)), dims)

    def restore(
        self, rewriter: Rewriter, value: Value, dims: Collection[int], type: TensorType, dest: Value | None
    ) -> Value:
        if dest is None:
            sizes = with_dims(tensor.sizes_from_operands(rewriter, value), dims, 1)
            dest = rewriter(tensor.Empty.of(sizes, type.element))
        return build.insert_slice(rewriter, value, dest, Slice.of(build.sizes(rewriter, dest)))


def _is_plain(type: Type) -> bool:
    if isinstance(type, MemRefType):
        return type.has_identity_layout
    return not isinstance(type, TensorType) or type.encoding is None


def _claims_too_much(old: AffineMap, new: AffineMap, shape: Sequence[Size], ranges: Sequence[Size]) -> bool:
    """Whether an index such as `i + j` has become a lone counter, whose loop may not span the dimension."""
    changed = zip(old.positions, new.positions, shape, strict=True)
    return any(
        was is None and loop is not None and (size is None or size != ranges[loop]) for was, loop, size in changed
    )


def _drop_from_generic(op: linalg.Generic, ranks: _Reshapes, rewriter: Rewriter) -> bool:
    units = [loop for loop, size in enumerate(op.loop_ranges) if size == 1]
    iterators = without_dims(op.iterator_types, units)
    counters: list[AffineExpr | int] = with_dims([AffineDim(loop) for loop in range(len(iterators))], units, 0)
    accesses, dropped = [each for part in accesses_of(op) for each in part], []
    for at, access in enumerate(accesses):
        old, shape = access.map, linalg.indexed_shape(access.value.type)
        new = old.substitute(counters, (), len(iterators), 0)
        if _claims_too_much(old, new, shape, without_dims(op.loop_ranges, units)):
            return False
        dropped.append([dim for dim, size in enumerate(shape) if size == 1 and new.results[dim].constant == 0])
        accesses[at] = access._replace(map=new.with_results(without_dims(new.results, dropped[at])))
    is_plain = all(_is_plain(operand.type) for operand, dims in zip(op.operands, dropped, strict=True) if dims)
    if not (units or any(dropped)) or not is_plain or not bound_all_loops(accesses, len(iterators)):
        return False
    operands = [
        ranks.drop(rewriter, each, dims) if dims else each for each, dims in zip(op.operands, dropped, strict=True)
    ]
    for counter in op.index_ops:
        with rewriter.excursion():
            loop = counters[counter.dim]
            rewriter.at(counter).replace(
                counter, linalg.Index(dim=loop.position) if isinstance(loop, AffineDim) else arith.Constant.of(0)
            )
    split, maps = len(op.inputs), [each.map for each in accesses]
    new_op = rewriter.insert(
        linalg.Generic(operands[:split], operands[split:], maps=maps, iterators=iterators, body=op.body.take())
    )
    results = zip(new_op.results, dropped[split:], op.outputs, strict=False)
    return rewriter.replace(
        op,
        [
            ranks.restore(rewriter, new, dims, old.type.expect(TensorType), old) if dims else new
            for new, dims, old in results
        ],
    )


def _drop_from_pad(op: tensor.Pad, ranks: _Reshapes, rewriter: Rewriter) -> bool:
    amounts, type = zip(op.source.type.shape, op.low, op.high, strict=True), op.result.type
    units = [
        dim
        for dim, (size, *sides) in enumerate(amounts)
        if size == 1 == type.shape[dim] and all(constant_int(side) == 0 for side in sides)
    ]
    if not units or op.uniform_padding is None or not _is_plain(op.source.type) or not _is_plain(type):
        return False
    low, high = fold_mixed(op.low), fold_mixed(op.high)
    if not compatible_shapes(tensor.padded_shape(op.source.type.shape, low, high), type.shape):
        return False
    source = ranks.drop(rewriter, op.source, units)
    padded = op.rebuilt(
        rewriter, source, without_dims(low, units), without_dims(high, units), without_dims(type.shape, units)
    )
    restored = ranks.restore(
        rewriter, padded, units, type.replace(shape=tuple(with_dims(padded.type.shape, units, 1))), None
    )
    return rewriter.replace(op, build.cast(rewriter, restored, type))


_slice_patterns, _clean_up = Patterns(), Patterns()


def _unit_groups(type: TensorType) -> list[list[int]] | None:
    """Each unit dimension joins the next other one, and those at the end join the last. None if it has none."""
    stops = [dim + 1 for dim, size in enumerate(type.shape) if size != 1]
    stops[-1:] = [type.rank] * bool(stops)
    groups = groups_of(stop - start for start, stop in zip([0, *stops], stops, strict=False))
    return groups if len(groups) < type.rank and _is_plain(type) else None


@_slice_patterns(tensor.ExtractSlice)
def extract_without_units(op: tensor.ExtractSlice, rewriter: Rewriter) -> bool:
    """A slice with unit dimensions is the expansion of one without."""
    type, groups = op.result.type, _unit_groups(op.result.type)
    if groups is None:
        return False
    reduced = type.replace(shape=tuple([size for size in type.shape if size != 1]))
    part = rewriter(tensor.ExtractSlice(op.source, *op.slice, result=reduced))
    return rewriter.replace(op, _expanded(rewriter, part, groups, type))


@_slice_patterns(tensor.InsertSliceOp)
def insert_without_units(op: tensor.InsertSliceOp, rewriter: Rewriter) -> bool:
    """A tensor is inserted without its unit dimensions."""
    groups = _unit_groups(op.source.type)
    if groups is None:
        return False
    return rewriter.set_operand(op, 0, rewriter.before(op.statement)(tensor.CollapseShape.of(op.source, groups)))


@_clean_up(linalg.Generic)
def read_inits_as_inputs(op: linalg.Generic, rewriter: Rewriter) -> bool:
    """Where no loop reduces any more, an output that is read becomes an input, and an empty tensor takes its place."""
    inputs, outputs = accesses_of(op)
    read = [each for each in outputs if each.arg.users]
    if not op.results or not op.is_all_parallel or not read:
        return False
    if not all(bound_all_loops([each], op.loop_count) and op.overwrites(each.arg.index) for each in read):
        return False
    for each in read:
        empty = build.empty_like(rewriter.after(each.value), each.value)
        outputs[outputs.index(each)] = each._replace(value=empty, arg=Value(each.arg.type))
    new = rebuild(op, rewriter, [*inputs, *read], outputs, attrs=op.attrs)
    return new is not None and rewriter.replace(op, new)


@_clean_up(tensor.ExtractSlice, tensor.CollapseShape, tensor.ExpandShape, tensor.Concat)
def rearrange_empty(op: Op, rewriter: Rewriter) -> bool:
    """Whatever is made only of empty tensors is empty."""
    if not all(isinstance(each.op, tensor.Empty) for each in op.operands if isinstance(each.type, TensorType)):
        return False
    type = op.result.type.expect(TensorType)
    sizes = [tensor.size_from_operands(rewriter, op.result, dim) for dim in type.dynamic_dims]
    return rewriter.replace(op, tensor.Empty(sizes, result=type))


_clean_up(tensor.Dim)(dim_from_operands)
