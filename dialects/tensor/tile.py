"""A tile of a padded tensor is a part of the source, padded."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pyopt.dialects import arith, build
from pyopt.dialects.tensor.ops import Empty, Generate, Yield
from pyopt.dialects.tensor.reshaping import Pad, padded_shape
from pyopt.dialects.tensor.shapes import sizes_from_operands
from pyopt.dialects.tiling import Extent, Tile, Tileable, Tiled, box, tileable
from pyopt.ir import AffineMap, Mixed, TensorType, Value, affine_dims, constant_int
from pyopt.rewrite import Declined, Rewriter

_x, _y = affine_dims(2)
_BOTH = AffineMap.identity(2)


class _Padded(NamedTuple):
    low: Mixed
    inside: Extent
    high: Mixed


def _padded(b: Rewriter, op: Pad, dim: int, extent: Extent) -> _Padded:
    def less(left: Mixed, right: Mixed) -> Mixed:
        return build.apply(b, _x - _y, [left, right])

    has_low, has_high = (constant_int(amounts[dim]) != 0 for amounts in (op.low, op.high))
    if not has_low and not has_high:
        return _Padded(0, extent, 0)
    whole = build.size(b, op.source, dim)
    low = build.maximum(b, _BOTH, [0, less(op.low[dim], extent.offset)]) if has_low else 0
    start = build.maximum(b, _BOTH, [less(extent.offset, op.low[dim]), 0]) if has_low else extent.offset
    start = build.minimum(b, _BOTH, [start, whole])
    size = build.minimum(b, _BOTH, [less(whole, start), less(extent.size, low)])
    if has_low:
        size = build.maximum(b, _BOTH, [size, 0])
    return _Padded(low, Extent(start, size), less(less(extent.size, size), low) if has_high else 0)


@tileable(Pad)
class PadTiling(Tileable[Pad]):
    @property
    def loop_count(self) -> int:
        return self.op.result.type.rank

    def check_cuts(self, loops: Collection[int]) -> None:
        if self.op.uniform_padding is None:
            raise Declined(self.op, "does not pad with one value")
        if any((constant_int(each) or 0) < 0 for each in (*self.op.low, *self.op.high)):
            raise Declined(self.op, "pads by a negative amount")

    def domain(self, b: Rewriter) -> list[Mixed]:
        return sizes_from_operands(b, self.op.result)

    def destinations(self, b: Rewriter) -> list[Value]:
        empty = b(Empty.of(self.domain(b), self.op.result.type.element))
        return [build.cast(b, empty, self.op.result.type)]

    def tiled(self, b: Rewriter, tile: Tile, destinations: Sequence[Value]) -> Tiled:
        op, dims, parts = self.op, list[_Padded](), list[Value[TensorType]]()
        type = op.result.type.replace(shape=box(tile).shape)
        is_outside: Value | None = None
        for dim, extent in enumerate(tile):
            dims.append(_padded(b, op, dim, extent))
            if dims[-1].inside is not extent:
                test = b(arith.CmpI(*build.index_values(b, [dims[-1].inside.size, 0]), predicate="eq"))
                is_outside = test if is_outside is None else b(arith.OrI(test, is_outside))

        def only_padding() -> list[Value]:
            generate = b.insert(Generate.of(box(tile).sizes, type.element))
            with b.inside(generate.body.block):
                b.insert(Yield(op.padding_at(b)))
            return [generate.result]

        def padded_part() -> list[Value]:
            parts.append(build.extract_slice(b, op.source, box([each.inside for each in dims])))
            lows, highs = [each.low for each in dims], [each.high for each in dims]
            result = type.replace(shape=padded_shape(parts[0].type.shape, lows, highs))
            pad = Pad(parts[0], lows, highs, body=op.body.clone(), nofold=op.nofold, result=result)
            return [build.cast(b, b(pad), type)]

        if any(each.inside.size == 0 for each in dims):
            (value,) = only_padding()
        else:
            (value,) = padded_part() if is_outside is None else build.if_else(b, is_outside, only_padding, padded_part)
        assert value.op is not None
        return Tiled(next(iter(parts[0].users)) if parts else value.op, [value], parts)
