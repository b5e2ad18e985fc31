"""The tiling interface: how an op does a part of its work. A dialect attaches it in its `tile` module:

    @tileable(Blur)
    class BlurTiling(Tileable[Blur]): ...

The work is a box of loops that start at 0, and a tile is a smaller box inside it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Generic, NamedTuple

from pyopt.dialects import build
from pyopt.ir import Builder, DestinationStyle, Mixed, Op, RankedType, Value
from pyopt.ir.interfaces.slices import Slice
from pyopt.ir.registry import OpTable
from pyopt.ir.values import OpT
from pyopt.rewrite import Declined, Rewriter

__all__ = ["Extent", "Tile", "Tileable", "Tiled", "box", "is_tileable", "tileable", "tiling_of"]


class Extent(NamedTuple):
    """A tile along one loop, and what is known of it."""

    offset: Mixed
    size: Mixed
    # Bounds of the size.
    least: int = 0
    most: int | None = None
    # A number that divides the offset.
    alignment: int = 1

    @property
    def may_be_past_end(self) -> bool:
        """An empty tile may start anywhere."""
        return self.least == 0 and self.offset != 0


Tile = Sequence[Extent]


def box(tile: Tile) -> Slice:
    return Slice.of([each.size for each in tile], [each.offset for each in tile])


class Tiled(NamedTuple):
    """The op that does a tile's work, its part of each result, and the parts that it takes of the operands."""

    op: Op
    values: Sequence[Value]
    parts: Sequence[Value]


class Tileable(Generic[OpT]):
    """As it stands, this tiles an op whose operands and results all have one shape, with a loop for each dimension."""

    def __init__(self, op: OpT) -> None:
        self.op = op

    @property
    def loop_count(self) -> int:
        return self.op.operands[-1].type.expect(RankedType).rank

    @property
    def reductions(self) -> Collection[int]:
        """The loops whose trips update the same elements."""
        return ()

    def check_cuts(self, loops: Collection[int]) -> None:
        """Raises `Declined` unless these loops may be cut into tiles."""

    def check_reordering(self, within_reductions: bool) -> None:
        """Raises `Declined` unless the trips may run in another order; with the flag, those on one element too."""

    def result_loops(self, position: int) -> Sequence[int | None] | None:
        """The loop along each dimension of a result, or None where a tile has all of it. Without these, no fusion."""
        return range(self.loop_count)

    def operand_loops(self, position: int) -> Sequence[int | None] | None:
        """The same for an operand."""
        return None

    def domain(self, b: Rewriter) -> list[Mixed]:
        """The trip count of each loop."""
        return build.sizes(b, self.op.operands[0])

    def destinations(self, b: Rewriter) -> list[Value]:
        """For each result, the tensor into which its tiles are put."""
        assert isinstance(self.op, DestinationStyle)
        return self.op.init_operands if self.op.results else []

    def operand_slices(self, b: Rewriter, tile: Tile, operands: Sequence[Value]) -> Iterable[Slice | None]:
        """The part of each operand that a tile works on; None to pass the operand on as it is."""
        return [box(tile)] * len(operands)

    def result_slice(self, b: Rewriter, tile: Tile, position: int) -> Slice:
        """Where a tile's result lies in the whole."""
        return box(tile)

    def tiled(self, b: Rewriter, tile: Tile, destinations: Sequence[Value]) -> Tiled:
        """Builds the work of one tile, and leaves the op as it is."""
        operands = self.operands_with(destinations)
        slices = self.operand_slices(b, tile, operands)
        parts = [
            each if part is None else build.extract_slice(b, each, part)
            for each, part in zip(operands, slices, strict=True)
        ]
        copy = self.copy_on(b, parts)
        return Tiled(copy, copy.results, [each for each in parts if each not in operands])

    def operands_with(self, destinations: Sequence[Value]) -> list[Value]:
        assert isinstance(self.op, DestinationStyle)
        replaced = dict(zip(self.op.init_positions(), destinations, strict=False))
        return [replaced.get(at, each) for at, each in enumerate(self.op.operands)]

    def copy_on(self, b: Builder, operands: Sequence[Value]) -> OpT:
        """Inserts a copy of the op that has these operands, and results to suit."""
        copy = self.op.clone()
        copy.set_operands(operands)
        assert isinstance(copy, DestinationStyle)
        copy.set_results([each.type for each in copy.init_operands] if copy.results else [])
        return b.insert(copy)


tileable: OpTable[type[Tileable[Any]]] = OpTable("tile")


def is_tileable(op: Op) -> bool:
    return tileable.get(type(op)) is not None


def tiling_of(op: Op) -> Tileable[Any]:
    kind = tileable.get(type(op))
    if kind is None:
        raise Declined(op, "cannot be tiled: only ops implementing TilingInterface are supported")
    return kind(op)
