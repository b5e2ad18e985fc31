"""Slices: offsets, sizes and strides that are partly static, as tensor slices and memref views have them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self, TypeVar

from pyopt.ir.builtin.layouts import Size
from pyopt.ir.builtin.shaped import RankedType
from pyopt.ir.core import Op
from pyopt.ir.declaration.fields import Mixed, MixedIndices, split_mixed
from pyopt.ir.interfaces.constants import constant_int, static_sizes
from pyopt.ir.interfaces.traits import Pure
from pyopt.ir.values import Value

T = TypeVar("T")


def fold_mixed(entries: Sequence[Mixed], allow_negative: bool = False) -> list[Mixed]:
    """The entries, with each constant value as its number. A negative one is no valid size, so it stays a value."""
    least = -(1 << 63) + 1 if allow_negative else 0
    numbers = map(constant_int, entries)
    return [entry if n is None or n < least else n for entry, n in zip(entries, numbers, strict=True)]


def same_mixed(left: Sequence[Mixed], right: Sequence[Mixed]) -> bool:
    """Whether the lists are known to be equal: the same values, or the same constants however they are written."""
    return fold_mixed(left, allow_negative=True) == fold_mixed(right, allow_negative=True)


def with_values(numbers: Sequence[Size], dynamic: Sequence[T]) -> list[int | T]:
    """What a type states, with the next of the values in place of each `?`."""
    remaining = iter(dynamic)
    return [next(remaining) if number is None else number for number in numbers]


def more_static_shape(shape: Sequence[Size], dynamic: Sequence[Value]) -> tuple[tuple[Size, ...], list[Value]] | None:
    """A shape and the operands for its dynamic sizes, once the constant ones have moved into it; None if none is."""
    sizes = fold_mixed(with_values(shape, dynamic))
    folded = static_sizes(sizes)
    return None if folded == tuple(shape) else (folded, split_mixed(sizes)[0])


class Slice(NamedTuple):
    """Along each dimension, the positions `offset + i * stride` for `i` below `size`."""

    offsets: Sequence[Mixed]
    sizes: Sequence[Mixed]
    strides: Sequence[Mixed]

    @classmethod
    def of(cls, sizes: Sequence[Mixed], offsets: Sequence[Mixed] | None = None) -> Self:
        """A slice with unit strides; without `offsets`, at the origin."""
        return cls([0] * len(sizes) if offsets is None else offsets, sizes, [1] * len(sizes))

    @property
    def shape(self) -> tuple[Size, ...]:
        return static_sizes(self.sizes)

    @property
    def has_unit_strides(self) -> bool:
        return all(constant_int(stride) == 1 for stride in self.strides)

    @property
    def has_zero_offsets(self) -> bool:
        return all(constant_int(offset) == 0 for offset in self.offsets)

    def folded(self) -> Slice:
        """The same slice, with constant values as numbers."""
        return Slice(fold_mixed(self.offsets), fold_mixed(self.sizes), fold_mixed(self.strides, allow_negative=True))

    def more_static(self, shape: Sequence[Size]) -> Slice | None:
        """`folded`; None if that is no different, or shows that the slice lies outside `shape`."""
        new = self.folded()
        return new if new != self and new.bounds_error(shape) is None else None

    def is_same(self, other: Slice) -> bool:
        return all(map(same_mixed, self, other))

    def covers(self, shape: Sequence[Size]) -> bool:
        """Whether it is known to be the whole of a static shape."""
        is_whole = None not in shape and list(map(constant_int, self.sizes)) == list(shape)
        return is_whole and self.has_zero_offsets and self.has_unit_strides

    def bounds_error(self, shape: Sequence[Size]) -> str | None:
        """Why the static entries lie outside `shape`; None if they may fit."""
        for dim, (extent, offset, size, stride) in enumerate(zip(shape, *self, strict=True)):
            if extent is None or not isinstance(offset, int):
                continue
            if offset >= extent:
                return f"offset {dim} is out-of-bounds: {offset} >= {extent}"
            if isinstance(size, int) and isinstance(stride, int) and offset + (size - 1) * stride >= extent:
                return f"slice along dimension {dim} runs out-of-bounds: {offset + (size - 1) * stride} >= {extent}"
        return None


class SliceOp(Op):
    """Has offsets, sizes and strides. An op lists its other operands in `order=`, so that they come first."""

    offsets = MixedIndices("static_offsets")
    sizes = MixedIndices("static_sizes")
    strides = MixedIndices("static_strides")

    @property
    def slice(self) -> Slice:
        return Slice(self.offsets, self.sizes, self.strides)

    @slice.setter
    def slice(self, new: Slice) -> None:
        self.offsets, self.sizes, self.strides = new

    def verify_slice(self, rank: int, offset_count: int | None = None) -> None:
        """Checks the length of each list, and the signs. There are `rank` offsets, unless `offset_count` says."""
        counts = (rank if offset_count is None else offset_count, rank, rank)
        for what, entries, count in zip(("offset", "size", "stride"), self.slice, counts, strict=True):
            self.check(len(entries) == count, f"expected {count} {what} values, got {len(entries)}")
        for what, entries in (("offsets", self.offsets), ("sizes", self.sizes)):
            for entry in entries:
                if isinstance(entry, int) and entry < 0:
                    raise self.error(f"expected {what} to be non-negative, but got {entry}")

    def verify_in_bounds(self, shape: Sequence[Size]) -> None:
        problem = self.slice.bounds_error(shape)
        if problem:
            raise self.error(problem)


class DimOp(Pure):
    """Gives the size of its first operand, a tensor or a buffer, along the dimension that its second names."""

    result_name = "dim"

    @property
    def constant_dim(self) -> int | None:
        """The dimension that is asked for, if that is constant and the source is known to have it."""
        type, dim = self.operands[0].type, constant_int(self.operands[1])
        return dim if dim is not None and isinstance(type, RankedType) and 0 <= dim < type.rank else None

    def can_speculate(self) -> bool:
        return self.constant_dim is not None


def dropped_dims(shape: Sequence[Size], reduced: Sequence[Size], keep_last: bool = False) -> list[int] | None:
    """The unit dimensions of `shape` whose removal leaves `reduced`; None if there are no such.

    Of neighbouring unit dimensions the first are kept, or with `keep_last`, the last.
    """
    step = -1 if keep_last else 1
    pending, dropped = list(reduced[::-step]), []
    for dim in range(len(shape))[::step]:
        if pending and pending[-1] == shape[dim]:
            pending.pop()
        elif shape[dim] == 1:
            dropped.append(dim)
        else:
            return None
    return None if pending else sorted(dropped)


def without_dims(entries: Sequence[T], dropped: Collection[int]) -> list[T]:
    return [entry for dim, entry in enumerate(entries) if dim not in dropped]


def with_dims(entries: Sequence[T], dropped: Collection[int], filler: T) -> list[T]:
    """Undoes `without_dims`, with `filler` at each dropped dimension."""
    kept = iter(entries)
    return [filler if dim in dropped else next(kept) for dim in range(len(entries) + len(dropped))]
