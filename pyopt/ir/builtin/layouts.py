"""How a memref's indices map to memory; affine maps, which are one such way, and integer sets."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from pyopt.affine.expressions import AffineBinary, AffineConstant, AffineDim, AffineExpr, AffineSymbol
from pyopt.affine.maps import Map, Set
from pyopt.diagnostics import require
from pyopt.ir.builtin.attribute import Attribute

if TYPE_CHECKING:
    from pyopt.ir.builtin.printer import AttrPrinter

# A size, stride or offset; None where it is known only at run time.
Size = int | None


class Strides(NamedTuple):
    strides: tuple[Size, ...]
    offset: Size


def size_text(size: Size) -> str:
    return "?" if size is None else str(size)


def multiply_sizes(left: Size, right: Size) -> Size:
    if left == 0 or right == 0:
        return 0
    return None if left is None or right is None else left * right


def add_sizes(left: Size, right: Size) -> Size:
    return None if left is None or right is None else left + right


def row_major_strides(shape: Sequence[Size]) -> tuple[Size, ...]:
    strides: list[Size] = []
    running: Size = 1
    for size in reversed(shape):
        strides.append(running)
        running = running * size if running is not None and size else None
    return tuple(reversed(strides))


def row_major_position(indices: Sequence[int | None], shape: Sequence[Size]) -> int | None:
    """None unless the indices are all known, and lie within a static shape."""
    position = 0
    for at, size in zip(indices, shape, strict=True):
        if at is None or size is None or not 0 <= at < size:
            return None
        position = position * size + at
    return position


class MemRefLayout(Attribute):
    """The interface of an attribute that can be a memref's layout. Only `layout_map` has to be defined."""

    def layout_map(self, shape: Sequence[Size]) -> AffineMap:
        """The map from indices to the position in memory."""
        raise NotImplementedError

    @property
    def is_identity(self) -> bool:
        return False

    def verify_layout(self, shape: Sequence[Size]) -> None:
        dims = self.layout_map(shape).dims
        require(dims == len(shape), f"memref layout mismatch between rank and affine map: {len(shape)} != {dims}")

    def strides_and_offset(self, shape: Sequence[Size]) -> Strides | None:
        """None where the position is not a sum of multiples of the indices."""
        layout = self.layout_map(shape)
        if layout.is_identity:
            return Strides(row_major_strides(shape), 0)
        if len(layout.results) != 1:
            return None
        # One term for each dimension, then the offset.
        terms: list[AffineExpr] = [AffineConstant(0)] * (len(shape) + 1)
        pending: list[tuple[AffineExpr, AffineExpr]] = [(layout.results[0], AffineConstant(1))]
        while pending:
            expr, factor = pending.pop()
            if isinstance(expr, AffineDim):
                terms[expr.position] += factor
            elif not isinstance(expr, AffineBinary):
                terms[-1] += expr * factor
            elif expr.kind == "+":
                pending += [(expr.right, factor), (expr.left, factor)]
            elif expr.kind == "*":
                scale, rest = (expr.left, expr.right) if expr.left.is_symbolic else (expr.right, expr.left)
                pending.append((rest, factor * scale))
            else:
                return None
        *strides, offset = [term.constant for term in terms]
        return Strides(tuple(strides), offset)


class AffineMap(Map, MemRefLayout):
    """`affine_map<(d0, d1)[s0] -> (d0 + s0, d1)>`"""

    dims: int
    symbols: int
    results: tuple[AffineExpr, ...]

    def layout_map(self, shape: Sequence[Size]) -> AffineMap:
        return self

    def alias(self) -> str:
        return "map"

    def format(self, p: AttrPrinter) -> str:
        return f"affine_map<{self.text}>"


class IntegerSet(Set, Attribute):
    """`affine_set<(d0) : (d0 - 4 >= 0)>`"""

    dims: int
    symbols: int
    constraints: tuple[AffineExpr, ...]
    equalities: tuple[bool, ...]

    @classmethod
    def normalize(cls, *params: Any) -> tuple[Any, ...]:
        return params if params[2] else (*params[:2], (AffineConstant(0),), (True,))

    def alias(self) -> str:
        return "set"

    def format(self, p: AttrPrinter) -> str:
        return f"affine_set<{self.text}>"


class StridedLayout(MemRefLayout):
    """`strided<[4, 1], offset: ?>`"""

    strides: tuple[Size, ...]
    offset: Size = 0

    def verify(self) -> None:
        fits = all(abs(size or 0) < 1 << 63 for size in (self.offset, *self.strides))
        require(fits, "a stride or offset of the buffer does not fit in 64 bits")

    @property
    def is_identity(self) -> bool:
        """Without the shape, only this case is known to be."""
        return self.strides == (1,) and self.offset == 0

    def layout_map(self, shape: Sequence[Size]) -> AffineMap:
        symbols = map(AffineSymbol, count())
        sizes = (self.offset, *self.strides)
        offset, *factors = [next(symbols) if size is None else AffineConstant(size) for size in sizes]
        position = sum([AffineDim(dim) * factor for dim, factor in enumerate(factors)], offset)
        return AffineMap(len(self.strides), sizes.count(None), (position,))

    def verify_layout(self, shape: Sequence[Size]) -> None:
        require(len(shape) == len(self.strides), "expected the number of strides to match the rank")

    def strides_and_offset(self, shape: Sequence[Size]) -> Strides:
        return Strides(self.strides, self.offset)

    def format(self, p: AttrPrinter) -> str:
        offset = "" if self.offset == 0 else f", offset: {size_text(self.offset)}"
        return f"strided<[{', '.join(map(size_text, self.strides))}]{offset}>"
