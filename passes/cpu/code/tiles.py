"""The kernel of a product, as `blocking` describes it. What follows the sum is done on the tile, in its registers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyopt.dialects import memref
from pyopt.integers import ceil_div
from pyopt.ir import Value
from pyopt.ir.builtin.elements import storage_size
from pyopt.passes.cpu.code.blocking import blocking_of
from pyopt.passes.cpu.code.kernel import Kernel
from pyopt.passes.cpu.code.loops import Span
from pyopt.passes.cpu.code.points import WIDEST_WINDOW, Lanes, Point, multiply_add, scattered
from pyopt.passes.cpu.code.sweeps import sweep, with_merged_depth
from pyopt.passes.cpu.graph.constants import constant_buffer, is_weight, rearranged, static, values_of
from pyopt.passes.cpu.graph.expressions import Buffer, Expr, Load, combined, load, placed, replaced, store
from pyopt.passes.cpu.graph.jobs import in_memory_order, main_load
from pyopt.passes.cpu.graph.numbers import Axis, Number, Positions, extent, flat, likely, substituted
from pyopt.passes.cpu.graph.products import Product
from pyopt.passes.processors import CACHE_LINE


def pack_ahead(kernel: Kernel, product: Product) -> Load | None:
    """The whole right side, for `multiply` to use many times with other rows. None for weights and dynamic sizes."""
    if is_weight(product.right):
        return None
    tiles = _Tiles(kernel, _with_few_depth_axes(product), is_packed_ahead=True)
    return tiles.pack_all() if isinstance(tiles.all_size, int) else None


def multiply(kernel: Kernel, product: Product, packed: Load | None = None) -> None:
    product = _with_few_depth_axes(product)
    if isinstance(product.columns.size, int):
        _Tiles(kernel, product, packed is not None).emit(packed)
        return

    def if_wide_enough(vectors: int) -> None:
        """Else with narrower tiles, and at last with none."""
        if not vectors:
            sweep(kernel, product.roots, [*product.batch, *product.rows, product.columns], is_shared=True)
            return
        is_narrow = kernel.is_less(product.columns.size, vectors * kernel.processor.lanes(product.total.type))
        kernel.choose(
            is_narrow, lambda: if_wide_enough(vectors // 4), lambda: _Tiles(kernel, product, False, vectors).emit(None)
        )

    if_wide_enough(4)


def _with_few_depth_axes(product: Product) -> Product:
    """In the left side's order. Weights are put in that order first, so that they keep no axes apart."""
    depth = in_memory_order(product.depth, main_load(product.left, product.depth))
    roots = product.roots
    if is_weight(product.right):
        roots = replaced(roots, product.right, rearranged(product.right, [*product.batch, *depth, product.columns]))
    product = product._replace(roots=with_merged_depth(roots, product.left))
    *outer, last = product.depth
    if outer and len(product.rows) == 1 and likely(last.size) <= WIDEST_WINDOW:
        # LLVM would unroll it, and keep in registers what the windows of neighbouring rows share. There are too few.
        turned = product.total.but(over=(*outer[:-1], last, outer[-1]))
        return product._replace(roots=replaced(product.roots, product.total, turned))
    return product


class _Slab(NamedTuple):
    """One step of the outer loops."""

    batch: Positions
    panels: Span
    number: Number
    # Along the outermost axis of the depth.
    start: Number
    length: Number
    # Of its block, where the whole right side is packed.
    offset: Number
    # The right side, whose columns count from the start of a panel if it is packed.
    right: Expr


class _Panels(NamedTuple):
    numbers: Span
    width: int
    # Of their first columns, from where their numbers put them.
    shift: Number


class _Tile(NamedTuple):
    rows: list[Positions]
    column: Number
    vectors: list[tuple[int, int]]
    # Among those of its block.
    number: Number


class _Tiles:
    def __init__(self, kernel: Kernel, product: Product, is_packed_ahead: bool, most_vectors: int = 8) -> None:
        self.kernel, self.product = kernel, product
        self.plan = plan = blocking_of(product, kernel.processor, kernel.parts, is_packed_ahead, most_vectors)
        self.total, self.left, self.right = product.total, product.left, product.right
        self.height, self.width, self.depth = extent(product.rows), product.columns.size, self.total.over
        self.strips = kernel.ceil_div(self.height, plan.rows)
        self.all_panels = kernel.ceil_div(self.width, plan.columns)
        self.blocks = kernel.ceil_div(self.all_panels, plan.panels)
        # Even an empty depth has one, in which the results are stored.
        self.slabs = kernel.greatest(kernel.ceil_div(self.depth[0].size, plan.slab), 1)
        # A packed block is laid out along these.
        self.panel, self.lane = Axis(plan.panels), Axis(plan.columns)
        self.steps = (Axis(plan.slab), *self.depth[1:])
        self.block_size = extent([self.panel, *self.steps, self.lane])
        self.right_batch = [axis for axis in product.batch if axis in self.right.axes]
        self.all_size = extent(self.right_batch) * self.blocks * self.slabs * self.block_size
        # The sums of the slabs so far, tile after tile.
        self.tile_size = plan.rows * plan.columns
        all_rows = self.strips * plan.rows if isinstance(self.strips, int) else self.height + plan.rows
        self.sums_size = all_rows * plan.panels * plan.columns

    def emit(self, packed: Load | None) -> None:
        kernel = self.kernel
        self.sums = kernel.scratch(self.total.type, self.sums_size) if self.slabs != 1 else None
        packed = load(self._packed_weights(), 0) if is_weight(self.right) else packed
        for slab in self._each_slab(self.product.batch):
            right = self.right
            if packed:
                right = self._in_block(packed.shifted(slab.offset))
            elif self.plan.packs_right:
                right = self._pack_right(slab, kernel.scratch(self.right.type, self.block_size))
            self._multiply_slab(slab._replace(right=right))

    def pack_all(self) -> Load:
        packed = self.kernel.scratch(self.right.type, self.all_size)
        for slab in self._each_slab(self.right_batch):
            self._pack_right(slab, packed.shifted(slab.offset))
        return packed

    def _each_slab(self, batch_axes: Sequence[Axis]) -> Iterator[_Slab]:
        kernel, plan, whole = self.kernel, self.plan, self.depth[0].size
        tasks = extent(batch_axes) * self.blocks
        for task in kernel.each(Span(0, tasks) if plan.shares_strips else kernel.own(tasks)):
            outer = kernel.floor_div(task, self.blocks) if extent(batch_axes) != 1 else 0
            batch, block = kernel.unflatten(outer, batch_axes), task - outer * self.blocks
            first = block * plan.panels
            panels = Span(first, kernel.least(first + plan.panels, self.all_panels))
            for number in kernel.each(Span(0, self.slabs)):
                is_even = isinstance(whole, int) and whole % plan.slab == 0
                length = plan.slab if is_even else kernel.least(whole - number * plan.slab, plan.slab)
                before = (substituted(flat(self.right_batch), batch) * self.blocks + block) * self.slabs + number
                yield _Slab(batch, panels, number, number * plan.slab, length, before * self.block_size, self.right)

    def _in_block(self, start: Load) -> Load:
        return start.shifted(flat([self.panel, *self.steps, self.lane]))

    def _packed_weights(self) -> Buffer:
        plan, blocks, slabs = self.plan, static(self.blocks), static(self.slabs)
        axes = [*self.product.batch, *self.depth, self.product.columns]
        values = values_of(self.right, axes)
        sizes = [static(axis.size) for axis in axes[len(self.product.batch) :]]
        values = np.broadcast_to(values, (*values.shape[: -len(sizes)], *sizes))
        values = values.reshape(-1, sizes[0], static(extent(self.depth[1:])), sizes[-1])
        lacking = (0, slabs * plan.slab - sizes[0], 0, blocks * plan.panels * plan.columns - sizes[-1])
        values = np.pad(values, [(0, each) for each in lacking])
        values = values.reshape(len(values), slabs, -1, blocks, plan.panels, plan.columns)
        return constant_buffer(values.transpose(0, 3, 1, 4, 2, 5), self.right.type)

    def _panel_runs(self, panels: Span) -> Iterator[_Panels]:
        """The whole panels, and then the last one of all if it is special.

        That one is narrower where the width is static, and else starts early enough to end with the columns.
        """
        kernel, columns = self.kernel, self.plan.columns
        whole = kernel.floor_div(self.width, columns)
        end = panels.upper if whole == self.all_panels else kernel.least(panels.upper, whole)
        if whole != 0:
            yield _Panels(Span(panels.lower, end), columns, 0)
        if whole != self.all_panels:
            width = self.width % columns if isinstance(self.width, int) else columns
            yield _Panels(Span(end, panels.upper), width, self.width - width - whole * columns)

    def _pack_right(self, slab: _Slab, start: Load) -> Load:
        kernel, plan, steps = self.kernel, self.plan, Axis(slab.length)
        packed = self._in_block(start)
        for (first, end, _), width, shift in self._panel_runs(slab.panels):
            panel, lane = Axis(end - first), Axis(width)
            column = (first + panel) * plan.columns + shift + lane
            (value,) = placed(
                [self.right], {**slab.batch, self.depth[0]: slab.start + steps, self.product.columns: column}
            )
            place = {self.panel: first - slab.panels.lower + panel, self.steps[0]: steps, self.lane: lane}
            copy = store(value, placed([packed], place)[0])
            if not self.product.is_right_in_rows:
                sweep(kernel, [copy], [panel, steps, *self.depth[1:], lane])
                continue
            # Row after row, which is what the hardware fetches ahead.
            for positions in kernel.points([steps, *self.depth[1:], panel]):
                for at, count in self._vectors(width):
                    Point(kernel, {**positions, lane: at}, Lanes(lane, count)).run([copy])
        return packed

    def _vectors(self, width: int) -> list[tuple[int, int]]:
        """Where each starts in a panel, and its lanes."""
        return [(at, min(self.plan.lanes, width - at)) for at in range(0, width, self.plan.lanes)]

    def _each_strip(self) -> Iterator[tuple[Number, list[Positions]]]:
        """Its number and its rows. Static rows are dealt out evenly; else the last row is repeated to fill a strip."""
        kernel, height, axes = self.kernel, self.height, self.product.rows
        lower, upper, _ = kernel.own(self.strips) if self.plan.shares_strips else Span(0, self.strips)
        if not isinstance(height, int):
            for strip in kernel.each(Span(lower, upper)):
                rows = [kernel.least(strip * self.plan.rows + at, height - 1) for at in range(self.plan.rows)]
                yield strip, [kernel.unflatten(row, axes) for row in rows]
            return
        short, tall_strips = divmod(height, static(self.strips))
        kinds = [(Span(kernel.greatest(lower, tall_strips) if tall_strips else lower, upper), short, tall_strips)]
        if tall_strips:
            kinds.insert(0, (Span(lower, kernel.least(upper, tall_strips)), short + 1, 0))
        for span, count, shift in kinds:
            for strip in kernel.each(span):
                yield strip, [kernel.unflatten(strip * count + shift + at, axes) for at in range(count)]

    def _multiply_slab(self, slab: _Slab) -> None:
        kernel, plan = self.kernel, self.plan
        packed = kernel.scratch(self.left.type, plan.rows * extent(self.steps)) if plan.packs_left else None
        for strip, rows in self._each_strip():
            rows = [{**slab.batch, **row} for row in rows]
            lefts = [placed([self.left], {**row, self.depth[0]: slab.start + self.steps[0]})[0] for row in rows]
            if packed:
                lefts = self._pack_left(lefts, packed, slab.length)
            for panels, width, shift in self._panel_runs(slab.panels):
                for panel in kernel.each(panels):
                    column, place = panel * plan.columns + shift, panel - slab.panels.lower
                    tile = _Tile(rows, column, self._vectors(width), strip * plan.panels + place)
                    self._finish(slab, tile, self._sum(slab, tile, lefts, place))

    def _pack_left(self, lefts: list[Expr], packed: Load, length: Number) -> list[Expr]:
        steps = Axis(length)
        if not scattered(self.steps[-1], *lefts):
            places = [packed.shifted(at * extent(self.steps) + flat(self.steps)) for at in range(len(lefts))]
            sweep(self.kernel, placed([*map(store, lefts, places)], {self.steps[0]: steps}), [steps, *self.depth[1:]])
            return [*places]
        places = [packed.shifted(flat(self.steps) * len(lefts) + at) for at in range(len(lefts))]
        copies = [*map(store, lefts, places)]
        for positions in self.kernel.points([steps, *self.depth[1:]]):
            Point(self.kernel, {**positions, self.steps[0]: positions[steps]}).run(copies)
        return [*places]

    def _sum(self, slab: _Slab, tile: _Tile, lefts: list[Expr], place: Number) -> Sequence[Value]:
        """The innermost loop. It gives the vectors of the tile, row after row."""
        kernel, is_packed = self.kernel, self.plan.packs_right
        along, first = (self.lane, 0) if is_packed else (self.product.columns, tile.column)

        def step(positions: Positions, sums: Sequence[Value]) -> Sequence[Value]:
            positions = {**positions, self.depth[0]: slab.start + positions[self.steps[0]]}
            self._fetch_ahead(slab, tile, positions)
            points = [
                Point(kernel, {**positions, along: first + at}, Lanes(along, count)) for at, count in tile.vectors
            ]
            rights = [point.wide(slab.right) for point in points]
            by_width = {count: point for (_, count), point in zip(tile.vectors, points, strict=True)}
            pairs = (
                (by_width[count].wide(left), right)
                for left in lefts
                for (_, count), right in zip(tile.vectors, rights, strict=True)
            )
            return [multiply_add(kernel, *pair, total) for pair, total in zip(pairs, sums, strict=True)]

        starts = [Point(kernel, {}, Lanes(along, count)).splat(self.total.start) for _, count in tile.vectors]
        loops = [(self.steps[0], Span(0, slab.length)), *((axis, Span(0, axis.size)) for axis in self.steps[1:])]
        return kernel.fold(loops, {**slab.batch, self.panel: place}, starts * len(lefts), step)

    def _fetch_ahead(self, slab: _Slab, tile: _Tile, positions: Positions) -> None:
        """Weights come from main memory. The next block is asked for bit by bit, as this one is gone through."""
        strips = likely(self.strips) // (self.kernel.parts if self.plan.shares_strips else 1)
        if not is_weight(self.right) or not isinstance(slab.right, Load) or not 1 < strips <= 2 * self.plan.columns:
            return
        start = substituted(slab.right.number, {**positions, **dict.fromkeys((self.panel, *self.steps, self.lane), 0)})
        done = tile.number * extent(self.steps) + substituted(flat(self.steps), positions)
        pace, memory = ceil_div(self.plan.columns, strips), self.kernel.memory(slab.right.buffer)
        for at in range(0, pace, CACHE_LINE // storage_size(self.right.type)):
            ahead = self.kernel.index(start + self.block_size + done * pace + at)
            self.kernel.b.insert(memref.Prefetch(memory, [ahead], is_write=False, locality=2, is_data_cache=True))

    def _finish(self, slab: _Slab, tile: _Tile, sums: Sequence[Value]) -> None:
        kernel, columns = self.kernel, self.product.columns
        places = [(number, at, count) for number in range(len(tile.rows)) for at, count in tile.vectors]

        def points(values: Sequence[Value]) -> Iterator[Point]:
            for (row, at, count), value in zip(places, values, strict=True):
                positions = {**tile.rows[row], columns: tile.column + at, self.lane: row * self.plan.columns}
                point = Point(kernel, positions, Lanes(columns, count))
                point.values[self.total] = value
                yield point

        def finish() -> None:
            for point in points(sums):
                point.run(self.product.roots)

        if self.sums is None:
            finish()
            return
        so_far = self.sums.shifted(tile.number * self.tile_size + self.lane + columns - tile.column)
        fresh = sums

        def add_earlier() -> Sequence[Value]:
            return [point.value(combined("add", so_far, self.total)) for point in points(fresh)]

        def keep() -> None:
            for point in points(sums):
                point.run([store(self.total, so_far)])

        sums = kernel.choose(kernel.is_less(0, slab.number), add_earlier, lambda: fresh)
        kernel.choose(kernel.is_less(slab.number + 1, self.slabs), keep, finish)
