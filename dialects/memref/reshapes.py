"""Views that give the same elements, in the same order, another shape."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.memref.views import strides_of
from pyopt.ir import (
    AnyMemRef,
    IRError,
    MemRefType,
    Mixed,
    Operand,
    Pure,
    RankedMemRef,
    Result,
    SignlessIntegerOrIndex,
    Size,
    StridedLayout,
    StridedMemRef,
    Type,
    Value,
    ViewLike,
    static_sizes,
)
from pyopt.ir.builtin.layouts import multiply_sizes
from pyopt.ir.interfaces.reassociation import CollapseOp, ExpandOp, ReassociatingOp, Reassociation, collapsed_shape


def expanded_type(source: Type, reassociation: Reassociation, shape: Sequence[Size]) -> MemRefType:
    source = source.expect(MemRefType)
    if source.has_identity_layout:
        return source.replace(shape=tuple(shape), layout=None)
    outer, offset = strides_of(source)
    strides: list[Size] = [1] * len(shape)
    for group, stride in zip(reassociation, outer, strict=True):
        for dim in reversed(group):
            strides[dim], stride = stride, multiply_sizes(stride, shape[dim])
    return source.replace(shape=tuple(shape), layout=StridedLayout(tuple(strides), offset))


def _group_stride(sizes: Sequence[Size], strides: Sequence[Size]) -> Size:
    """That of the innermost dimension whose size is not one; unknown if a dynamic size may turn out to be one."""
    last = max([dim for dim, size in enumerate(sizes) if size != 1], default=0)
    return None if last and sizes[last] is None else strides[last]


def _is_contiguous(sizes: Sequence[Size], strides: Sequence[Size]) -> bool | None:
    """Whether one stride walks all the dimensions; None where that is known only at run time."""
    expected, verdict = _group_stride(sizes, strides), True
    for dim in reversed(range(len(sizes) - 1)):
        expected = multiply_sizes(expected, sizes[dim + 1])
        if sizes[dim] == 1:
            continue
        if expected is None or strides[dim] is None:
            verdict = False
        elif expected != strides[dim]:
            return False
    return verdict or None


def _groups(source: MemRefType, reassociation: Reassociation) -> list[tuple[list[Size], list[Size]]]:
    """The sizes and strides of each group."""
    strides = strides_of(source).strides
    return [([source.shape[dim] for dim in group], [strides[dim] for dim in group]) for group in reassociation]


def is_surely_collapsible(source: MemRefType, reassociation: Reassociation) -> bool:
    """Whether the type proves each group to be contiguous."""
    if source.has_identity_layout:
        return True
    return StridedMemRef.accepts(source) is True and all(
        _is_contiguous(*group) for group in _groups(source, reassociation)
    )


def collapsed_type(source: Type, reassociation: Reassociation) -> MemRefType | None:
    """None where the type proves that a group is not contiguous."""
    source = source.expect(MemRefType)
    shape = collapsed_shape(source.shape, reassociation)
    if source.has_identity_layout:
        return source.replace(shape=shape, layout=None)
    groups = _groups(source, reassociation)
    if any(_is_contiguous(*group) is False for group in groups):
        return None
    strides = tuple([_group_stride(*group) for group in groups])
    return source.replace(shape=shape, layout=StridedLayout(strides, strides_of(source).offset))


class _Regrouping(ReassociatingOp, Pure, ViewLike):
    src = Operand(StridedMemRef)
    result = Result(StridedMemRef)

    def verify_types(self) -> None:
        self.check(
            self.reassociation or all(size == 1 for size in self.expanded_type.shape),
            "rank 0 memrefs can only be extended/collapsed with/from ones",
        )


class ExpandShape(ExpandOp, _Regrouping, name="memref.expand_shape", order=["src"]):
    """A view in which each dimension is split into a group of dimensions."""

    result_name = "expand_shape"

    @classmethod
    def of(cls, source: Value, reassociation: Reassociation, sizes: Sequence[Mixed]) -> ExpandShape:
        type = expanded_type(source.type, reassociation, static_sizes(sizes))
        return cls(source, sizes, reassociation=reassociation, result=type)

    def verify_types(self) -> None:
        result = self.result.type
        expected = expanded_type(self.src.type, self.reassociation, result.shape)
        self.check(expected is result, f"expected expanded type to be '{expected}' but found '{result}'")
        for dim, (size, given) in enumerate(zip(result.shape, static_sizes(self.output_shape), strict=True)):
            self.check(size in (None, given), f"invalid output shape provided at pos {dim}")


class CollapseShape(CollapseOp, _Regrouping, name="memref.collapse_shape"):
    """A view in which each group of dimensions is merged into one. Each group must be contiguous in memory."""

    result_name = "collapse_shape"

    @classmethod
    def of(cls, source: Value, reassociation: Reassociation) -> CollapseShape:
        type = collapsed_type(source.type, reassociation)
        if type is None:
            raise IRError(f"cannot collapse dimensions of '{source.type}' that are not contiguous")
        return cls(source, reassociation=reassociation, result=type)

    def verify_types(self) -> None:
        expected, result = collapsed_type(self.src.type, self.reassociation), self.result.type
        self.check(expected, "invalid source layout map or collapsing non-contiguous dims")
        self.check(expected is result, f"expected collapsed type to be '{expected}' but found '{result}'")


class Reshape(ViewLike, name="memref.reshape"):
    """A view of a contiguous buffer, with the sizes that another buffer lists."""

    source = Operand(AnyMemRef)
    shape = Operand(
        RankedMemRef.of(SignlessIntegerOrIndex).where(
            "1D memref of signless integer or index values", lambda type: type.rank == 1
        ),
        effect="read",
    )
    result = Result(AnyMemRef)
    result_name = "reshape"
    syntax = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"

    def verify_types(self) -> None:
        source, (length,), result = self.source.type, self.shape.type.shape, self.result.type
        self.check(
            source.element is result.element, "element types of source and destination memref types should be the same"
        )
        for role, type in (("source", source), ("result", result)):
            if isinstance(type, MemRefType):
                self.check(type.has_identity_layout, f"{role} memref type should have identity affine map")
        if isinstance(result, MemRefType):
            self.check(
                length is not None,
                "cannot use shape operand with dynamic length to reshape to statically-ranked memref type",
            )
            self.check(length == result.rank, "length of shape operand differs from the result's memref rank")
