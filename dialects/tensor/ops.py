"""Making tensors, asking about their shape, and reading or replacing one element."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from pyopt.ir import (
    AnyFloat,
    AnyInteger,
    AnyTensor,
    Attribute,
    Body,
    DestinationStyle,
    Mixed,
    NumberType,
    Op,
    Operand,
    Operands,
    Pure,
    RankedTensor,
    RecursiveEffects,
    Region,
    Result,
    ReturnLike,
    ShapedType,
    TensorType,
    Type,
    Value,
    compatible_types,
    constant_int,
    element_of,
    index,
    same_as,
    static_sizes,
)
from pyopt.ir.builtin.layouts import row_major_position
from pyopt.ir.declaration.fields import split_mixed
from pyopt.ir.interfaces.slices import DimOp, with_values

StaticTensor = RankedTensor.where("statically shaped tensor", lambda type: type.is_static)
_NumberTensor = AnyTensor.of(AnyInteger | AnyFloat)
_TensorWithDims = AnyTensor.where(
    "non-0-ranked or unranked tensor", lambda type: not isinstance(type, TensorType) or type.rank
)


def is_static_tensor(type: Type) -> bool:
    return isinstance(type, TensorType) and type.is_static


def preserves_static_sizes(source: Type, target: Type) -> bool:
    """Whether `target` is the ranked tensor type `source` with the same or more static sizes."""
    if not isinstance(source, TensorType) or not isinstance(target, TensorType):
        return False
    alike = (source.element, source.rank, source.encoding) == (target.element, target.rank, target.encoding)
    return alike and all(old is None or new is not None for old, new in zip(source.shape, target.shape, strict=True))


class TensorOp(Pure):
    """Undefined where an index is out of bounds or sizes disagree, so it is speculated only if all are static."""

    def can_speculate(self) -> bool:
        types = (*self.operand_types, *self.result_types)
        return all(is_static_tensor(type) if isinstance(type, ShapedType) else type is not index for type in types)


class _Conversion(TensorOp):
    source = Operand(AnyTensor)
    result = Result(AnyTensor)
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def _converts(self, before: Type, after: Type) -> bool:
        return before is after

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        if not self._converts(source.element, result.element) or not compatible_types(source, result):
            raise self.error(f"operand type '{source}' and result type '{result}' are cast incompatible")

    def can_speculate(self) -> bool:
        source, result = self.source.type, self.result.type
        return not isinstance(result, TensorType) or preserves_static_sizes(result, source.with_scalar(result.element))


class Cast(_Conversion, name="tensor.cast"):
    """The same tensor under a type that says more or less about its shape."""

    result_name = "cast"

    @property
    def only_forgets(self) -> bool:
        """Whether the source's type says all that the result's does, so that a user may as well take the source."""
        return preserves_static_sizes(self.result.type, self.source.type)

    @property
    def only_refines(self) -> bool:
        """Whether the result's type says all that the source's does, so that the producer may as well give it."""
        return preserves_static_sizes(self.source.type, self.result.type)


class Bitcast(_Conversion, name="tensor.bitcast"):
    """Reads the bits of each element as another type of the same width."""

    source = Operand(_NumberTensor)
    result = Result(_NumberTensor)

    def _converts(self, before: Type, after: Type) -> bool:
        return before.expect(NumberType).width == after.expect(NumberType).width


class Dim(DimOp, name="tensor.dim"):
    """The size of one dimension."""

    source = Operand(_TensorWithDims)
    result = Result(index)
    index = Operand(index)
    syntax = "attr-dict $source `,` $index `:` type($source)"


class Rank(Pure, name="tensor.rank"):
    """The number of dimensions."""

    tensor = Operand(AnyTensor)
    result = Result(index)
    syntax = "$tensor attr-dict `:` type($tensor)"
    result_name = "rank"


class SizedOp(Op):
    """Makes a tensor, and has an operand for each of its dynamic sizes."""

    dynamic_sizes = Operands(index)
    result = Result(RankedTensor)

    @property
    def sizes(self) -> list[Mixed]:
        return with_values(self.result.type.shape, self.dynamic_sizes)

    def verify_types(self) -> None:
        found, wanted = len(self.dynamic_sizes), self.result.type.shape.count(None)
        self.check(found == wanted, f"incorrect number of dynamic sizes, has {found}, expected {wanted}")


class Empty(SizedOp, TensorOp, name="tensor.empty"):
    """A tensor of a given shape whose elements are not defined."""

    syntax = "`(` $dynamic_sizes `)` attr-dict `:` type($result)"

    @classmethod
    def of(cls, sizes: Sequence[Mixed], element: Type, encoding: Attribute | None = None) -> Self:
        return cls(split_mixed(sizes)[0], result=TensorType(static_sizes(sizes), element, encoding))


class Splat(SizedOp, TensorOp, name="tensor.splat", order=("input",)):
    """A tensor with one value in every element."""

    input = Operand(element_of("result"))
    syntax = "$input (`[` $dynamic_sizes^ `]`)? attr-dict `:` type($result)"
    result_name = "splat"

    @classmethod
    def of(cls, input: Value, sizes: Sequence[Mixed]) -> Self:
        return cls(input, split_mixed(sizes)[0], result=TensorType(static_sizes(sizes), input.type))


class Yield(ReturnLike, name="tensor.yield"):
    """Gives the element that the body of a `tensor.generate` or `tensor.pad` has computed."""

    value = Operand()
    parents = ("tensor.generate", "tensor.pad")
    syntax = "$value attr-dict `:` type($value)"


class ElementBodyOp(RecursiveEffects):
    """Its body is given the indices of an element of the result, and yields that element."""

    body = Body("tensor.yield")
    result = Result(RankedTensor)

    @property
    def yielded(self) -> Value:
        return self.body.block.terminator.operands[0]

    def verify_regions(self) -> None:
        type = self.result.type
        self.check(
            self.body.block.arg_types == [index] * type.rank,
            f"expected the block to have {type.rank} arguments of type index, one for each dimension",
        )
        self.check(self.yielded.type is type.element, "expected yield type to match shape element type")


class Generate(SizedOp, ElementBodyOp, name="tensor.generate"):
    """A tensor whose elements are computed from their indices."""

    syntax = "$dynamic_sizes $body attr-dict `:` type($result)"
    result_name = "generated"

    @classmethod
    def of(cls, sizes: Sequence[Mixed], element: Type) -> Self:
        """The caller fills the body's block, and ends it with a `Yield`."""
        type = TensorType(static_sizes(sizes), element)
        return cls(split_mixed(sizes)[0], result=type, body=Region.of([index] * type.rank))

    def can_speculate(self) -> bool:
        return False


class FromElements(Pure, name="tensor.from_elements"):
    """A tensor of the operands, in row-major order."""

    elements = Operands(element_of("result"))
    result = Result(StaticTensor)
    syntax = "$elements attr-dict `:` type($result)"
    result_name = "from_elements"

    @classmethod
    def of(cls, elements: Sequence[Value]) -> Self:
        """A tensor of rank one, from at least one element."""
        return cls(elements, result=TensorType((len(elements),), elements[0].type))

    def verify_types(self) -> None:
        found, wanted = len(self.operands), self.result.type.element_count
        self.check(found == wanted, f"number of operands and types do not match: got {found} operands for {wanted}")


class _ElementAccess(Pure):
    """The last operand before the indices is the tensor."""

    indices = Operands(index)

    @property
    def accessed_type(self) -> TensorType:
        return self.operands[-len(self.indices) - 1].type.expect(TensorType)

    @property
    def constant_position(self) -> int | None:
        """The element's row-major position, if the indices are constant and within a static shape."""
        return row_major_position([*map(constant_int, self.indices)], self.accessed_type.shape)

    def can_speculate(self) -> bool:
        return self.constant_position is not None

    def verify_types(self) -> None:
        found, rank = len(self.indices), self.accessed_type.rank
        self.check(found == rank, f"incorrect number of indices: has {found}, expected {rank}")


class Extract(_ElementAccess, name="tensor.extract", order=("tensor",)):
    """Reads one element."""

    tensor = Operand(RankedTensor)
    result = Result(element_of(tensor))
    syntax = "$tensor `[` $indices `]` attr-dict `:` type($tensor)"
    result_name = "extracted"


class Insert(_ElementAccess, DestinationStyle, name="tensor.insert", order=("scalar", "dest")):
    """A copy of a tensor with one element replaced."""

    scalar = Operand(element_of("dest"))
    dest = Operand(RankedTensor)
    result = Result(RankedTensor, same_as(dest))
    syntax = "$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)"
    result_name = "inserted"
