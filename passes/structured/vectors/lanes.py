"""A box of loops as the lanes of a vector, with masks for the lanes that lie past a loop's end."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pyopt.dialects import build, vector
from pyopt.dialects.vector.common import Dim, vector_of
from pyopt.ir import Mixed, Op, Size, Type, Value, VectorType, i1
from pyopt.passes.loops import bounds
from pyopt.rewrite import Rewriter
from pyopt.rewrite.changes import require

# Each lane becomes machine code, so a larger vector is a tiling that was forgotten.
MOST_LANES = 1 << 16


def fitting_dims(op: Op, wanted: Sequence[Dim], extents: Sequence[int | bounds.Size]) -> list[Dim]:
    """The vector's dimensions: those that were asked for, or else the static extents."""
    if not wanted:
        require(op, all(isinstance(each, int) for each in extents), "has dynamic sizes, so it needs vector sizes")
        wanted = [Dim(each) for each in extents if isinstance(each, int)]
    require(op, len(wanted) == len(extents), f"needs {len(extents)} vector sizes, but is given {len(wanted)}")
    require(op, 0 not in extents, "has no elements")
    for dim, extent in zip(wanted, extents, strict=True):
        least = bounds.lower_bound(extent) or 0
        require(op, least <= dim.size or dim.scalable, f"has a size of {least}, over its vector size {dim}")
    lanes = math.prod(dim.size for dim in wanted)
    require(op, lanes <= MOST_LANES, f"needs {lanes} lanes, over the limit of {MOST_LANES}; tile it first")
    return [*wanted]


def extents_of(shaped: Value, shape: Sequence[Size]) -> list[int | bounds.Size]:
    return [bounds.Size(shaped, dim) if size is None else size for dim, size in enumerate(shape)]


class Lanes:
    """`dims` covers loops of the trip counts `sizes`. Only the loops in `ragged` may have lanes to spare."""

    def __init__(self, b: Rewriter, dims: Sequence[Dim], sizes: Sequence[Mixed], assume_full: bool = False) -> None:
        self.b, self.dims, self._sizes = b, dims, build.index_values(b, sizes)
        self.all = range(len(dims))
        self.ragged = {
            loop
            for loop, (dim, size) in enumerate(zip(dims, sizes, strict=True))
            if (Dim(size) != dim if isinstance(size, int) else not assume_full)
        }
        self._masks: dict[tuple[int, ...], Value] = {}

    def type(self, element: Type, loops: Sequence[int] | None = None) -> VectorType:
        return vector_of([self.dims[loop] for loop in (self.all if loops is None else loops)], element)

    def mask(self, loops: Sequence[int]) -> Value | None:
        """Over these loops, in this order; None if all its lanes would be on."""
        key = tuple(loops)
        if key not in self._masks and not self.ragged.isdisjoint(key):
            self._masks[key] = self.b(vector.CreateMask([self._sizes[loop] for loop in key], result=self.type(i1, key)))
        return self._masks.get(key)

    def masked(self, op: Op, loops: Sequence[int]) -> Sequence[Value[Any]]:
        """Inserts an op, which leaves out the spare lanes, and gives its results."""
        mask = self.mask(loops)
        if mask is not None and isinstance(op, vector.TransferOp):
            op.in_bounds = [True] * len(op.in_bounds)
        return self.b.insert(op if mask is None else vector.Mask.around(op, mask)).results

    def spread(self, value: Value, loops: Sequence[int] | None = None) -> Value[Any]:
        """A scalar in each lane; a vector as it is."""
        is_vector = isinstance(value.type, VectorType)
        return value if is_vector else self.b(vector.Broadcast(value, result=self.type(value.type, loops)))
