"""Views that choose their own offset, sizes and strides."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pyopt.ir import (
    AFFINE_MAP,
    AffineMap,
    AnyMemRef,
    Attr,
    BaseMemRefType,
    IRError,
    MemRefType,
    Mixed,
    Operand,
    Operands,
    Pure,
    RankedMemRef,
    Result,
    Size,
    StridedLayout,
    StridedMemRef,
    Strides,
    Type,
    Value,
    ViewLike,
    i8,
    index,
    static_sizes,
)
from pyopt.ir.builtin.layouts import add_sizes, multiply_sizes
from pyopt.ir.interfaces.slices import Slice, SliceOp, dropped_dims, with_values, without_dims
from pyopt.syntax import Directive, Parser, Printer
from pyopt.syntax.parse_affine import parse_affine_map


def strides_of(type: Type) -> Strides:
    """The strides and offset of a ranked memref; an error if its layout has none."""
    strides = type.expect(MemRefType).strides_and_offset()
    if strides is None:
        raise IRError(f"base type '{type}' is not strided")
    return strides


def layout_numbers(type: MemRefType) -> tuple[Size, ...]:
    """The offset, sizes and strides that a strided type states, in that order."""
    strides, offset = strides_of(type)
    return (offset, *type.shape, *strides)


def strided_type(like: BaseMemRefType, shape: Sequence[Size], strides: Sequence[Size], offset: Size) -> MemRefType:
    """A memref with a `strided<>` layout, and the element type and memory space of another."""
    return MemRefType(tuple(shape), like.element, StridedLayout(tuple(strides), offset), like.memory_space)


def subview_type(source: Type, slice: Slice, dropped: Collection[int] = ()) -> MemRefType:
    """The type of a slice of `source`, without the unit dimensions `dropped`."""
    outer, offset = strides_of(source)
    for start, stride in zip(static_sizes(slice.offsets), outer, strict=True):
        offset = add_sizes(offset, multiply_sizes(start, stride))
    strides = list(map(multiply_sizes, outer, static_sizes(slice.strides)))
    return strided_type(
        source.expect(MemRefType), without_dims(slice.shape, dropped), without_dims(strides, dropped), offset
    )


def _dims_dropped_between(full: MemRefType, reduced: MemRefType) -> list[int] | None:
    """The unit dimensions whose removal leaves the sizes and strides of `reduced`; the first, if there is a choice."""
    layout = reduced.strides_and_offset()
    if layout is None:
        return None
    pending, dropped = list(zip(reduced.shape, layout.strides, strict=True)), []
    for dim, (size, stride) in reversed(list(enumerate(zip(full.shape, strides_of(full).strides, strict=True)))):
        if pending and pending[-1] == (size, stride):
            pending.pop()
        elif size == 1:
            dropped.append(dim)
        else:
            return None
    return None if pending else dropped[::-1]


class SubView(SliceOp, Pure, ViewLike, name="memref.subview", order=["source"]):
    """A strided part of a buffer. The result type may leave out dimensions of size one."""

    source = Operand(RankedMemRef)
    result = Result(RankedMemRef)
    result_name = "subview"
    syntax = "$source `` $offsets $sizes $strides attr-dict `:` type($source) `to` type($result)"

    @classmethod
    def of(cls, source: Value, slice: Slice, shape: Sequence[Size] | None = None) -> SubView:
        """Infers the result type; with `shape`, a rank-reduced one of that shape."""
        dropped = () if shape is None else dropped_dims(slice.shape, shape)
        if dropped is None:
            raise IRError(f"a slice of the shape {slice.shape} cannot be reduced to {shape}")
        return cls.dropping(source, slice, dropped)

    @classmethod
    def dropping(cls, source: Value, slice: Slice, dropped: Collection[int]) -> SubView:
        """Infers the result type, which lacks the unit dimensions `dropped`."""
        return cls(source, *slice, result=subview_type(source.type, slice, dropped))

    @property
    def dropped_dims(self) -> list[int]:
        """The dimensions of the source that the result lacks."""
        source, result = self.source.type, self.result.type
        if source.rank == result.rank:
            return []
        return _dims_dropped_between(subview_type(source, self.slice), result) or []

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        self.verify_slice(source.rank)
        if source.memory_space is not result.memory_space:
            raise self.error(
                f"different memory spaces specified for base memref type '{source}' and subview memref type '{result}'"
            )
        self.check(StridedMemRef.accepts(source), f"base type '{source}' is not strided")
        self.check(result.rank <= source.rank, "expected result rank to be smaller or equal to the source rank")
        self.check(result.element is source.element, f"expected result element type to be '{source.element}'")
        full = subview_type(source, self.slice)
        if _dims_dropped_between(full, result) is None or strides_of(full).offset != strides_of(result).offset:
            what = "sizes" if dropped_dims(full.shape, result.shape) is None else "layout"
            raise self.error(
                f"expected result type to be '{full}' or a rank-reduced version. (mismatch of result {what})"
            )
        self.verify_in_bounds(source.shape)


class ReinterpretCast(SliceOp, Pure, ViewLike, name="memref.reinterpret_cast", order=["source"]):
    """A view of the allocation under a buffer, with a new offset, sizes and strides. Those of the source are ignored.

    The operands say what the view is. The result type repeats them, or says `?`, and may never disagree.
    """

    source = Operand(AnyMemRef)
    result = Result(StridedMemRef)
    result_name = "reinterpret_cast"
    syntax = (
        "$source `to` `offset` `` `:` $offsets `` `,` `sizes` `` `:` $sizes `` `,` `strides` `` `:` $strides "
        "attr-dict `:` type($source) `to` type($result)"
    )

    @classmethod
    def of(cls, source: Value, offset: Mixed, sizes: Sequence[Mixed], strides: Sequence[Mixed]) -> ReinterpretCast:
        """Derives the result type, which has a `strided<>` layout."""
        shape, steps, (start,) = static_sizes(sizes), static_sizes(strides), static_sizes([offset])
        type = strided_type(source.type.expect(BaseMemRefType), shape, steps, start)
        return cls(source, [offset], sizes, strides, result=type)

    @classmethod
    def to(cls, source: Value, type: MemRefType, dynamic: Sequence[Value] = ()) -> ReinterpretCast:
        """Derives the offset, sizes and strides from the type; `dynamic` has a value for each `?`, in that order."""
        numbers = layout_numbers(type)
        if numbers.count(None) != len(dynamic):
            raise IRError(f"a cast to '{type}' needs {numbers.count(None)} dynamic values, but got {len(dynamic)}")
        start, *rest = with_values(numbers, dynamic)
        return cls(source, [start], rest[: type.rank], rest[type.rank :], result=type)

    @property
    def offset(self) -> Mixed:
        return self.offsets[0]

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        self.verify_slice(result.rank, offset_count=1)
        both = f"specified for source type '{source}' and result memref type '{result}'"
        self.check(source.memory_space is result.memory_space, f"different memory spaces {both}")
        self.check(source.element is result.element, f"different element types {both}")
        strides, offset = strides_of(result)
        for what, stated, entries in (
            ("size", result.shape, self.sizes),
            ("offset", [offset], self.offsets),
            ("stride", strides, self.strides),
        ):
            for dim, (number, given) in enumerate(zip(stated, static_sizes(entries), strict=True)):
                if number is not None and number != given:
                    raise self._mismatch(what, "" if what == "offset" else f" in dim = {dim}", number, given)

    def _mismatch(self, what: str, where: str, stated: int, given: Size) -> IRError:
        operand = f"the dynamic {what} operand" if given is None else f"the op's {what} ({given})"
        return self.error(
            f"expected result type with {what} = {'dynamic' if given is None else given} instead of {stated}{where}: "
            f"the result type's {what} ({stated}) does not match {operand}"
        )


class BareAffineMap(Directive):
    """`(d0, d1) -> (d1, d0)`"""

    @staticmethod
    def parse(p: Parser) -> AffineMap:
        return parse_affine_map(p)

    @staticmethod
    def print(p: Printer, map: AffineMap) -> str:
        return map.text


def _transposed_type(source: Type, order: Sequence[int]) -> MemRefType:
    source, (strides, offset) = source.expect(MemRefType), strides_of(source)
    return strided_type(source, [source.shape[dim] for dim in order], [strides[dim] for dim in order], offset)


class Transpose(Pure, ViewLike, name="memref.transpose"):
    """The same elements with the dimensions in another order; nothing is moved."""

    source = Operand(StridedMemRef)
    permutation = Attr(AFFINE_MAP)
    result = Result(StridedMemRef)
    result_name = "transpose"
    syntax = "$source custom<BareAffineMap>($permutation) attr-dict `:` type($source) `to` type($result)"

    @classmethod
    def of(cls, source: Value, order: Sequence[int]) -> Transpose:
        """Dimension `i` of the result is dimension `order[i]` of the source."""
        permutation = AffineMap.selecting(len(order), order)
        return cls(source, permutation=permutation, result=_transposed_type(source.type, order))

    @property
    def source_dims(self) -> list[int]:
        """For each dimension of the result, the dimension of the source that it is."""
        return [dim for dim in self.permutation.positions if dim is not None]

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        self.check(self.permutation.is_permutation, "expected a permutation map")
        self.check(self.permutation.dims == source.rank, "expected a permutation map of same rank as the input")
        expected = _transposed_type(source, self.source_dims)
        if strided_type(result, result.shape, *strides_of(result)) is not expected:
            raise self.error(
                f"result type '{result}' is not equivalent to the canonical transposed input type '{expected}'"
            )


class View(Pure, ViewLike, name="memref.view"):
    """Reads the bytes of a flat `i8` buffer, from `byte_shift` on, as a contiguous buffer of any element type."""

    source = Operand(
        RankedMemRef.where(
            "1D memref of 8-bit signless integer values", lambda type: type.rank == 1 and type.element is i8
        )
    )
    byte_shift = Operand(index)
    dynamic_sizes = Operands(index)
    result = Result(RankedMemRef)
    result_name = "view"
    syntax = "$source `[` $byte_shift `]` `` `[` $dynamic_sizes `]` attr-dict `:` type($source) `to` type($result)"

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        self.check(source.has_identity_layout, f"unsupported map for base memref type '{source}'")
        self.check(result.has_identity_layout, f"unsupported map for result memref type '{result}'")
        if source.memory_space is not result.memory_space:
            raise self.error(
                f"different memory spaces specified for base memref type '{source}' and view memref type '{result}'"
            )
        self.check(
            len(self.dynamic_sizes) == len(result.dynamic_dims),
            f"incorrect number of size operands for type '{result}'",
        )
