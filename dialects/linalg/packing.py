"""Packing a tensor into tiles, and unpacking it again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pyopt.dialects.linalg.primitives import inverse_permutation
from pyopt.integers import ceil_div
from pyopt.ir import (
    DENSE_I64S,
    Attr,
    DestinationStyle,
    Mixed,
    MixedIndices,
    Operand,
    OptionalOperand,
    Pure,
    RankedTensor,
    Result,
    Size,
    TensorType,
    compatible_shapes,
    constant_int,
    same_as,
    static_sizes,
)

_TILING = (
    "(`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos `inner_tiles` `=` $inner_tiles "
    "`into` $dest attr-dict `:` type($source) `->` type($dest)"
)


def _are_distinct_dims(dims: Sequence[int], rank: int) -> bool:
    return len(set(dims)) == len(dims) and all(0 <= dim < rank for dim in dims)


class RelayoutOp(DestinationStyle, Pure):
    """The packed tensor has an outer dimension for each plain one, in `outer_order`, and then those of a tile."""

    source = Operand(RankedTensor)
    dest = Operand(RankedTensor)
    outer_dims_perm = Attr(DENSE_I64S, default=(), shown=False)
    inner_dims_pos = Attr(DENSE_I64S)
    inner_tiles = MixedIndices("static_inner_tiles")
    result = Result(RankedTensor, same_as(dest))
    packs: ClassVar[bool]

    @property
    def plain_type(self) -> TensorType:
        return (self.source if self.packs else self.dest).type

    @property
    def packed_type(self) -> TensorType:
        return (self.dest if self.packs else self.source).type

    @property
    def outer_order(self) -> tuple[int, ...]:
        """The plain dimension behind each outer one."""
        return self.outer_dims_perm or tuple(range(self.plain_type.rank))

    @property
    def tiles(self) -> dict[int, Mixed]:
        """The tile size of each plain dimension that has one."""
        return dict(zip(self.inner_dims_pos, self.inner_tiles, strict=True))

    @property
    def outer_sizes(self) -> list[Size]:
        """The packed type's outer sizes, in the order of the plain dimensions."""
        return [self.packed_type.shape[at] for at in inverse_permutation(self.outer_order)]

    def packed_shape(self, plain: Sequence[Size]) -> tuple[Size, ...]:
        outer, tiles = [*plain], static_sizes(self.inner_tiles)
        for dim, tile in zip(self.inner_dims_pos, tiles, strict=True):
            size = plain[dim]
            outer[dim] = None if size is None or tile is None else ceil_div(size, tile)
        return (*[outer[dim] for dim in self.outer_order], *tiles)

    @property
    def has_constant_tiles(self) -> bool:
        return all(constant_int(tile) is not None for tile in self.inner_tiles)

    def can_speculate(self) -> bool:
        return self.has_constant_tiles and self.plain_type.is_static and self.packed_type.is_static

    def verify_types(self) -> None:
        plain, packed, tiles = self.plain_type, self.packed_type, static_sizes(self.inner_tiles)
        self.check(0 not in tiles, "invalid zero tile factor")
        self.check(all(tile is None or tile > 0 for tile in tiles), "invalid negative tile factor")
        self.check(_are_distinct_dims(self.inner_dims_pos, plain.rank), "invalid inner_dims_pos vector")
        self.check(_are_distinct_dims(self.outer_dims_perm, plain.rank), "invalid outer_dims_perm vector")
        self.check(len(self.outer_order) == plain.rank, "outer_dims_perm must be a permutation or empty")
        self.check(
            len(tiles) <= plain.rank,
            "tiling factors must be less than or equal to the input rank for pack or output rank for unpack",
        )
        self.check(len(tiles) == len(self.inner_dims_pos), "tiling factors must equal the number of dimensions to tile")
        self.check(
            packed.rank == plain.rank + len(tiles),
            f"packed rank != (unpacked rank + num tiling factors), got {packed.rank} != {plain.rank + len(tiles)}",
        )
        self.check(
            packed.shape[plain.rank :] == tiles,
            "mismatch in inner tile sizes specified and shaped of tiled dimension in the packed type",
        )
        expected = TensorType(self.packed_shape(plain.shape), plain.element)
        if not compatible_shapes(expected.shape, packed.shape):
            raise self.error(f"expected '{expected}' for the packed domain value, got '{packed}'")

    def verify(self) -> None:
        self.check(0 not in map(constant_int, self.inner_tiles), "invalid zero tile factor")


class Pack(RelayoutOp, name="linalg.pack", order=("source", "dest", "padding_value")):
    """Cuts dimensions into tiles, which become the innermost dimensions; `padding_value` completes partial tiles."""

    padding_value = OptionalOperand()
    result_name, packs = "pack", True
    syntax = f"$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)? {_TILING}"

    @property
    def has_partial_tiles(self) -> bool:
        """Whether the types and constants show that some tile is not full."""
        shape, outer = self.plain_type.shape, self.outer_sizes
        return any((shape[dim] or 0) % (constant_int(tile) or outer[dim] or 1) for dim, tile in self.tiles.items())

    def verify(self) -> None:
        padding, element = self.padding_value, self.source.type.element
        if padding is None:
            self.check(
                not self.has_partial_tiles,
                "invalid tile factor or output size provided. "
                "Only full tiles are supported when padding_value is not set",
            )
        elif padding.type is not element:
            raise self.error(f"expected padding_value has '{element}' but got: '{padding.type}'")


class Unpack(RelayoutOp, name="linalg.unpack"):
    """Puts the tiles of a packed tensor back in their places, and drops the padding."""

    result_name, packs = "unpack", False
    syntax = f"$source {_TILING}"
