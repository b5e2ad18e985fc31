"""Turns a convolution or a pooling into one plain op for each place in its window, on strided slices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product

from pyopt.dialects import build, linalg
from pyopt.dialects.linalg.roles import Window, convolution_loops
from pyopt.dialects.linalg.tile.structured import StructuredTiling
from pyopt.ir import AffineDim, Mixed, Value
from pyopt.ir.interfaces.slices import Slice
from pyopt.rewrite import Declined, Rewriter
from pyopt.rewrite.changes import require

_MOST_PLACES = 128


def windows_of(op: linalg.Structured) -> list[Window]:
    """Declines unless `unroll_windows` applies."""
    loops = convolution_loops(op)
    if loops is None or op.index_ops:
        raise Declined(op, "has subscripts that are neither plain loops nor sliding windows")
    places = math.prod(op.loop_ranges[each.offset] or _MOST_PLACES + 1 for each in loops.windows)
    require(op, places <= _MOST_PLACES, f"needs a static window of at most {_MOST_PLACES} places; tile it first")
    return loops.windows


def unroll_windows(op: linalg.Structured, windows: Sequence[Window]) -> list[linalg.Generic]:
    """The new ops have the same loops, with one trip in those that go over the window."""
    b, (image, kernel, *scalars) = Rewriter().at(op), op.inputs
    image_map, kernel_map, *others = op.indexing_maps
    trips, outputs, made = StructuredTiling(op).domain(b), op.outputs, []
    positions = {each.dim: AffineDim(each.position) for each in windows}
    maps = [image_map.with_results(positions.get(*pair) for pair in enumerate(image_map.results)), kernel_map, *others]

    def part(whole: Value, along: dict[int, tuple[Mixed, Mixed, Mixed]]) -> Value:
        entries = [along.get(dim, (0, size, 1)) for dim, size in enumerate(build.sizes(b, whole))]
        return build.extract_slice(b, whole, Slice(*zip(*entries, strict=True)))

    for place in product(*(range(op.loop_ranges[each.offset] or 0) for each in windows)):
        pairs = [*zip(windows, place, strict=True)]
        inputs = [
            part(image, {each.dim: (at * each.dilation, trips[each.position], each.stride) for each, at in pairs}),
            part(kernel, {kernel_map.positions.index(each.offset): (at, 1, 1) for each, at in pairs}),
        ]
        step = linalg.Generic(
            [*inputs, *scalars], outputs, maps=maps, iterators=op.iterator_types, body=op.body.clone()
        )
        made.append(b.insert(step))
        outputs = [*step.results] or outputs
    b.replace(op, made[-1].results)
    return made
