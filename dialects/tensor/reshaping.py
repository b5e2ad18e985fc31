"""Ops that give whole tensors another shape: reshapes, padding and concatenation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from pyopt.dialects.tensor.ops import ElementBodyOp, TensorOp, Yield, is_static_tensor
from pyopt.ir import (
    I64,
    AnyTensor,
    Attr,
    Builder,
    Flag,
    IRError,
    Mixed,
    MixedIndices,
    Operand,
    Operands,
    RankedTensor,
    Region,
    Result,
    SignlessIntegerOrIndex,
    Size,
    TensorType,
    Value,
    compatible_shapes,
    constant_of,
    index,
    is_effect_free,
    static_sizes,
)
from pyopt.ir.interfaces.reassociation import CollapseOp, ExpandOp, ReassociatingOp, Reassociation, collapsed_shape

_ShapeTensor = RankedTensor.of(SignlessIntegerOrIndex).where(
    "1D tensor of signless integer or index values", lambda type: type.rank == 1
)


class Reshape(TensorOp, name="tensor.reshape"):
    """The same elements, in the shape that another tensor lists."""

    source = Operand(AnyTensor)
    shape = Operand(_ShapeTensor)
    result = Result(AnyTensor)
    syntax = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"
    result_name = "reshape"

    def can_speculate(self) -> bool:
        return False

    def verify_types(self) -> None:
        source, result, (length,) = self.source.type, self.result.type, self.shape.type.shape
        self.check(
            source.element is result.element, "element types of source and destination tensor types should be the same"
        )
        if not isinstance(result, TensorType):
            return
        if is_static_tensor(source) and result.is_static:
            self.check(
                source.expect(TensorType).element_count == result.element_count,
                "source and destination tensor should have the same number of elements",
            )
        self.check(
            length is not None,
            "cannot use shape operand with dynamic length to reshape to statically-ranked tensor type",
        )
        self.check(length == result.rank, "length of shape operand differs from the result's tensor rank")


class TensorReassociatingOp(ReassociatingOp, TensorOp):
    src = Operand(RankedTensor)
    result = Result(RankedTensor)

    def verify_types(self) -> None:
        collapsed = self.collapsed_type
        expected = collapsed.with_scalar(self.expanded_type.element)
        if expected is not collapsed:
            raise self.error(f"expected collapsed type to be '{expected}', but got '{collapsed}'")


class CollapseShape(CollapseOp, TensorReassociatingOp, name="tensor.collapse_shape"):
    """Merges groups of neighbouring dimensions."""

    result_name = "collapsed"

    @classmethod
    def of(cls, source: Value, reassociation: Reassociation) -> Self:
        type = source.type.expect(TensorType)
        result = type.replace(shape=collapsed_shape(type.shape, reassociation))
        return cls(source, reassociation=reassociation, result=result)


class ExpandShape(ExpandOp, TensorReassociatingOp, name="tensor.expand_shape", order=("src",)):
    """Splits dimensions into groups."""

    result_name = "expanded"

    @classmethod
    def of(cls, source: Value, reassociation: Reassociation, sizes: Sequence[Mixed]) -> Self:
        result = source.type.expect(TensorType).replace(shape=static_sizes(sizes))
        return cls(source, sizes, reassociation=reassociation, result=result)


def _total(sizes: Sequence[Size]) -> Size:
    return None if None in sizes else sum(size or 0 for size in sizes)


def merged_shape(*shapes: Sequence[Size]) -> tuple[Size, ...]:
    """Each size that one of the compatible shapes knows."""
    return tuple([next((size for size in sizes if size is not None), None) for sizes in zip(*shapes, strict=True)])


def padded_shape(shape: Sequence[Size], low: Sequence[Mixed], high: Sequence[Mixed]) -> tuple[Size, ...]:
    return tuple(map(_total, zip(shape, static_sizes(low), static_sizes(high), strict=True)))


class Pad(ElementBodyOp, name="tensor.pad"):
    """Surrounds a tensor with elements that the body computes. With `nofold` it stays even if it adds none."""

    source = Operand(RankedTensor)
    low = MixedIndices("static_low")
    high = MixedIndices("static_high")
    nofold = Flag()
    syntax = (
        "$source (`nofold` $nofold^)? `low` `` $low `high` `` $high $body attr-dict "
        "`:` type($source) `to` type($result)"
    )
    result_name = "padded"

    @classmethod
    def of(
        cls, source: Value, low: Sequence[Mixed], high: Sequence[Mixed], padding: Value, type: TensorType | None = None
    ) -> Self:
        """Pads with one value. `type` may know more sizes than follow from the operands."""
        inner = source.type.expect(TensorType)
        result = type or TensorType(padded_shape(inner.shape, low, high), inner.element)
        return cls(source, low, high, body=Region.of([index] * inner.rank, Yield(padding)), result=result)

    @property
    def uniform_padding(self) -> Value | None:
        """The value of all the padding, if it is a constant or comes from outside. A constant may be in the body."""
        value = self.yielded
        is_uniform = constant_of(value) is not None or value.block is not self.body.block
        return value if is_uniform and is_effect_free(self) else None

    def padding_at(self, builder: Builder) -> Value:
        """Its `uniform_padding`, as a value that the builder can use."""
        value = self.yielded
        return builder(value.op.clone()) if value.op is not None and value.block is self.body.block else value

    def rebuilt(
        self, builder: Builder, source: Value, low: Sequence[Mixed], high: Sequence[Mixed], shape: Sequence[Size]
    ) -> Value[TensorType]:
        """Pads a tensor of any rank as this op does, which has `uniform_padding`. `shape` is what is known of it."""
        padding, sizes = self.padding_at(builder), padded_shape(source.type.expect(TensorType).shape, low, high)
        pad = Pad.of(source, low, high, padding, self.result.type.replace(shape=merged_shape(sizes, shape)))
        pad.nofold = self.nofold
        return builder(pad)

    def can_speculate(self) -> bool:
        is_fixed = all(isinstance(amount, int) and amount >= 0 for amount in (*self.low, *self.high))
        return is_fixed and self.source.type.is_static and super().can_speculate()

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        self.check(
            len(self.low) == len(self.high) == source.rank,
            f"expected {source.rank} low and high paddings, one for each dimension of the source",
        )
        shape = padded_shape(source.shape, self.low, self.high)
        self.check(all(size is None or size >= 0 for size in shape), "has a negative size after padding")
        fits = result.rank == source.rank and all(
            new in (None, old) for new, old in zip(shape, result.shape, strict=True)
        )
        if not fits or source.element is not result.element:
            raise self.error(
                f"specified type '{result}' does not match the inferred type '{TensorType(shape, source.element)}'"
            )


def concatenated_type(types: Sequence[TensorType], dim: int) -> TensorType:
    """The most static type of the tensors joined along `dim`."""
    shape = []
    for at, sizes in enumerate(zip(*(type.shape for type in types), strict=True)):
        known = set(sizes) - {None}
        if at != dim and len(known) > 1:
            raise IRError(f"static concatenation size mismatch along non-concatenated dimension {at}")
        shape.append(_total(sizes) if at == dim else next(iter(known), None))
    return TensorType(tuple(shape), types[0].element)


class Concat(TensorOp, name="tensor.concat"):
    """Joins tensors along one dimension."""

    inputs = Operands(RankedTensor)
    dim = Attr(I64)
    result = Result(RankedTensor)
    syntax = "`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)"
    result_name = "concat"

    @classmethod
    def of(cls, inputs: Sequence[Value], dim: int) -> Self:
        return cls(inputs, dim=dim, result=concatenated_type([each.type.expect(TensorType) for each in inputs], dim))

    def verify_types(self) -> None:
        types, result = [each.type for each in self.inputs], self.result.type
        self.check(types, "requires at least one input")
        self.check(
            all(type.rank == result.rank for type in types), "rank of concatenated inputs must match result rank"
        )
        self.check(all(type.element is result.element for type in types), "inputs and result element type must match")
        self.check(0 <= self.dim < result.rank, "concatenation dim must be less than the tensor rank")
        inferred = concatenated_type(types, self.dim)
        if not compatible_shapes(inferred.shape, result.shape):
            raise self.error(f"result type '{result}' does not match inferred shape '{inferred}' static sizes")
