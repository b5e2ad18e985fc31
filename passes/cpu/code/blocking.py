"""How a product is cut up for the registers, the caches and the threads.

A tile of the result stays in registers while the depth is run through. Its rows are a strip of the left side, and
its columns a panel of the right side. Several panels are a block, which stays in the second cache while every strip
passes by. A depth that is too long for that is done in slabs.
"""

from __future__ import annotations

from typing import NamedTuple

from pyopt.integers import ceil_div
from pyopt.ir.builtin.elements import storage_size
from pyopt.passes.cpu.code.points import scattered
from pyopt.passes.cpu.graph.constants import is_weight
from pyopt.passes.cpu.graph.expressions import Load
from pyopt.passes.cpu.graph.numbers import evenly, extent, likely
from pyopt.passes.cpu.graph.products import Product
from pyopt.passes.processors import Processor

# Each row needs a register for its address.
_MOST_ROWS = 8
_LONGEST_SLAB, _UNPACKED_SLAB = 512, 32


class Blocking(NamedTuple):
    lanes: int
    # Of a tile.
    rows: int
    columns: int
    # In a block.
    panels: int
    # How far a slab reaches along the outermost axis of the depth.
    slab: int
    packs_left: bool
    packs_right: bool
    # Whether threads divide the strips among them, and not the blocks.
    shares_strips: bool


def blocking_of(
    product: Product, processor: Processor, parts: int, is_packed_ahead: bool, most_vectors: int
) -> Blocking:
    size, lanes = storage_size(product.total.type), processor.lanes(product.total.type)
    height, width, batch = (
        likely(each) for each in (extent(product.rows), product.columns.size, extent(product.batch))
    )
    rows, vectors = _best_tile(height, ceil_div(width, lanes), processor, most_vectors)
    columns, strips = vectors * lanes, ceil_div(height, rows)
    outer, inner = likely(product.depth[0].size), likely(extent(product.depth[1:]))

    is_constant = is_packed_ahead or is_weight(product.right)
    reach = (
        0
        if not isinstance(product.right, Load)
        else max(likely(product.right.stride(each)) * likely(each.size) for each in product.depth)
    )
    is_near = reach * size <= processor.l1
    packs_right = is_constant or not product.is_right_in_rows or (strips > 2 and not is_near)
    # The next block of weights is fetched while this one is in use.
    room = processor.l2 // (3 if is_constant else 2) // size
    longest = _UNPACKED_SLAB if not (packs_right or is_near) else room // columns if is_constant else _LONGEST_SLAB
    deepest = max(1, longest // inner)
    slab = evenly(outer, deepest) if isinstance(product.depth[0].size, int) else deepest

    all_panels = ceil_div(width, columns)
    most_panels = max(1, room // (slab * inner * columns))
    blocks = ceil_div(all_panels, most_panels)
    is_static = isinstance(product.columns.size, int)
    shares_strips = parts > 1 and (not is_static or (batch % parts != 0 and (height > width or all_panels < 2 * parts)))
    if not shares_strips and batch % parts:
        blocks = ceil_div(blocks, parts) * parts
    panels = ceil_div(all_panels, blocks) if is_static else most_panels

    is_computed_in_rows = not isinstance(product.left, Load) and not scattered(product.depth[-1], product.left)
    packs_left = not product.is_left_along_depth and (panels > 1 or is_computed_in_rows)
    return Blocking(lanes, rows, columns, panels, slab, packs_left, packs_right, shares_strips)


def _best_tile(height: int, width: int, processor: Processor, most_vectors: int) -> tuple[int, int]:
    """Its rows, and the vectors in each. The right side's vectors and one of the left side's need registers too."""

    def cycles(rows: int, vectors: int) -> float:
        # Two multiply-adds or two loads start in a cycle, and each sum takes four. The second cache is not free.
        step = max(rows * vectors / 2, (rows + vectors) / 2, 4)
        return step + 0.1 * vectors * processor.vector_size / 16 + 0.1

    def total(tile: tuple[int, int]) -> float:
        rows, vectors = tile
        strips, (panels, rest) = ceil_div(height, rows), divmod(width, vectors)
        short, tall_strips = divmod(height, strips)
        heights = ((short + 1, tall_strips), (short, strips - tall_strips))
        return sum(
            count * (panels * cycles(each, vectors) + bool(rest) * cycles(each, rest)) for each, count in heights
        )

    tiles = [
        (rows, vectors)
        for vectors in range(1, min(width, most_vectors) + 1)
        for rows in range(1, min(height, _MOST_ROWS) + 1)
        if rows * vectors + (vectors if rows > 1 else 0) + 1 <= processor.registers
    ]
    return min(tiles, key=total)
