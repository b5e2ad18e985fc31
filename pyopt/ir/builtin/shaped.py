"""Tensors, vectors and memrefs. A size that is known only at run time is None."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from pyopt.diagnostics import IRError, require
from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.attributes import DictAttr, IntegerAttr, OpaqueAttr, StringAttr
from pyopt.ir.builtin.layouts import AffineMap, MemRefLayout, Size, Strides, row_major_strides, size_text
from pyopt.ir.builtin.types import ComplexType, NumberType, OpaqueType

if TYPE_CHECKING:
    from pyopt.ir.builtin.printer import AttrPrinter


class ShapedType(Type):
    """A container of elements of one type, of known rank or not."""

    if TYPE_CHECKING:

        @property
        def element(self) -> Type: ...

    @property
    def scalar(self) -> Type:
        return self.element

    def with_scalar(self, scalar: Type) -> Self:
        return self.replace(element=scalar)

    def replace(self, **changes: Any) -> Self:
        """The same type with other values for the named fields."""
        return type(self)(**{**dict(zip(self.field_names, self.params, strict=True)), **changes})


class RankedType(ShapedType):
    shape: tuple[Size, ...]
    element: Type

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_static(self) -> bool:
        return None not in self.shape

    @property
    def dynamic_dims(self) -> list[int]:
        return [dim for dim, size in enumerate(self.shape) if size is None]

    @property
    def static_shape(self) -> tuple[int, ...]:
        if None in self.shape:
            raise IRError(f"needs a static shape, but got '{self}'")
        return cast("tuple[int, ...]", self.shape)

    @property
    def element_count(self) -> int:
        return math.prod(self.static_shape)

    def verify(self) -> None:
        require(all(size is None or 0 <= size < 1 << 63 for size in self.shape), "invalid dimension size")

    def _dimensions(self) -> str:
        return "".join([f"{size_text(size)}x" for size in self.shape])


class BaseTensorType(ShapedType):
    """A ranked or unranked tensor."""

    def _verify_element(self) -> None:
        element = self.element
        allowed = element.mnemonic or isinstance(element, NumberType | ComplexType | VectorType | OpaqueType)
        if not allowed:
            raise IRError(f"invalid tensor element type: '{element}'")


class TensorType(RankedType, BaseTensorType):
    encoding: Attribute | None = None

    def verify(self) -> None:
        super().verify()
        self._verify_element()

    def format(self, p: AttrPrinter) -> str:
        encoding = f", {p.attr(self.encoding)}" if self.encoding else ""
        return f"tensor<{self._dimensions()}{p.attr(self.element)}{encoding}>"


class UnrankedTensorType(BaseTensorType):
    element: Type

    def verify(self) -> None:
        self._verify_element()

    def format(self, p: AttrPrinter) -> str:
        return f"tensor<*x{p.attr(self.element)}>"


class VectorType(RankedType):
    """`scalable` has a flag for each dimension; left out, no dimension is scalable."""

    is_memref_element: ClassVar[bool] = True
    shape: tuple[int, ...]
    scalable: tuple[bool, ...] = ()

    @classmethod
    def normalize(cls, *params: Any) -> tuple[Any, ...]:
        shape, element, scalable = params
        return shape, element, scalable if any(scalable) else (False,) * len(shape)

    @property
    def is_scalable(self) -> bool:
        return any(self.scalable)

    def verify(self) -> None:
        if not self.element.is_vector_element:
            raise IRError(f"vector elements must be int/index/float type but got '{self.element}'")
        require(all(size and size > 0 for size in self.shape), "vector types must have positive constant sizes")
        require(len(self.scalable) == len(self.shape), "a vector needs one scalable flag for each dimension")

    def format(self, p: AttrPrinter) -> str:
        sizes = [f"[{size}]x" if flag else f"{size}x" for size, flag in zip(self.shape, self.scalable, strict=True)]
        return f"vector<{''.join(sizes)}{p.attr(self.element)}>"


class BaseMemRefType(ShapedType):
    """A ranked or unranked memref."""

    is_memref_element: ClassVar[bool] = True

    if TYPE_CHECKING:

        @property
        def memory_space(self) -> Attribute | None: ...

    def _verify_parts(self) -> None:
        require(self.element.is_memref_element, "invalid memref element type")
        space = self.memory_space
        allowed = space is None or space.mnemonic or isinstance(space, IntegerAttr | StringAttr | DictAttr | OpaqueAttr)
        require(allowed, "unsupported memory space Attribute")

    def _space_text(self, p: AttrPrinter) -> str:
        return f", {p.bare_attr(self.memory_space)}" if self.memory_space else ""


def _normal_space(space: Attribute | None) -> Attribute | None:
    return None if isinstance(space, IntegerAttr) and space.value == 0 else space


class MemRefType(RankedType, BaseMemRefType):
    """A buffer. The identity layout and the default memory space are None.

    A lone attribute of an unregistered dialect could be either. It is kept as the memory space, and whatever needs
    the layout of such a type raises an error that says so.
    """

    layout: MemRefLayout | None = None
    memory_space: Attribute | None = None

    @classmethod
    def normalize(cls, *params: Any) -> tuple[Any, ...]:
        shape, element, layout, space = params
        if isinstance(layout, AffineMap) and layout.is_identity and layout.dims == len(shape):
            layout = None
        return shape, element, layout, _normal_space(space)

    def verify(self) -> None:
        super().verify()
        self._verify_parts()
        if self.layout is not None:
            self.layout.verify_layout(self.shape)

    def _known_layout(self) -> MemRefLayout | None:
        if self.layout is None and isinstance(self.memory_space, OpaqueAttr):
            raise IRError(
                f"cannot tell whether {self.memory_space} in '{self}' is a layout or a memory space; "
                "load its dialect, or write both"
            )
        return self.layout

    @property
    def has_identity_layout(self) -> bool:
        layout = self._known_layout()
        return layout is None or layout.is_identity

    def layout_map(self) -> AffineMap:
        layout = self._known_layout()
        return AffineMap.identity(self.rank) if layout is None else layout.layout_map(self.shape)

    def strides_and_offset(self) -> Strides | None:
        """None where the layout is not strided."""
        layout = self._known_layout()
        return Strides(row_major_strides(self.shape), 0) if layout is None else layout.strides_and_offset(self.shape)

    def format(self, p: AttrPrinter) -> str:
        element = p.attr(self.element)
        layout = f", {p.attr(self.layout)}" if self.layout else ""
        return f"memref<{self._dimensions()}{element}{layout}{self._space_text(p)}>"


class UnrankedMemRefType(BaseMemRefType):
    element: Type
    memory_space: Attribute | None = None

    @classmethod
    def normalize(cls, *params: Any) -> tuple[Any, ...]:
        return params[0], _normal_space(params[1])

    def verify(self) -> None:
        self._verify_parts()

    def format(self, p: AttrPrinter) -> str:
        return f"memref<*x{p.attr(self.element)}{self._space_text(p)}>"


def compatible_shapes(left: Sequence[Size], right: Sequence[Size]) -> bool:
    """Whether the two could be equal at run time."""
    return len(left) == len(right) and all(a is None or b is None or a == b for a, b in zip(left, right, strict=True))


def compatible_types(*types: Type) -> bool:
    """Whether all are shaped, with shapes that could be equal at run time, or none is shaped."""
    shaped = [each for each in types if isinstance(each, ShapedType)]
    if len(shaped) != len(types):
        return not shaped
    ranked = [each for each in shaped if isinstance(each, RankedType)]
    scalable = {each.scalable if isinstance(each, VectorType) and each.is_scalable else None for each in shaped}
    if len(scalable) > 1 or len({each.rank for each in ranked}) > 1:
        return False
    return all(len(set(sizes) - {None}) <= 1 for sizes in zip(*(each.shape for each in ranked), strict=True))
