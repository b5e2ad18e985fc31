"""The ops of the dialect, and the attributes that it puts on other dialects' ops."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import (
    ANY_ATTR,
    BOOL,
    AnyMemRef,
    AnyShaped,
    AnyTensor,
    Attribute,
    BaseMemRefType,
    BaseTensorType,
    Derived,
    DestinationStyle,
    Effect,
    Flag,
    FunctionLike,
    MemRefLayout,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    OptionalOperand,
    OptionalResult,
    RankedType,
    Result,
    Results,
    ShapedType,
    StringAttr,
    TensorType,
    UnrankedTensorType,
    compatible_shapes,
    dialect,
    i1,
    index,
    same_as,
)

WRITABLE = "bufferization.writable"
ACCESS = "bufferization.access"
BUFFER_LAYOUT = "bufferization.buffer_layout"
MANUAL_DEALLOCATION = "bufferization.manual_deallocation"


def tensor_type_of(buffer: BaseMemRefType) -> BaseTensorType:
    """The tensor with a buffer's shape and elements."""
    if isinstance(buffer, RankedType):
        return TensorType(buffer.shape, buffer.element)
    return UnrankedTensorType(buffer.element)


def _shape(type: ShapedType) -> tuple[int | None, ...] | None:
    return type.shape if isinstance(type, RankedType) else None


class AllocTensor(Op, name="bufferization.alloc_tensor"):
    """A tensor that is sure to get a new buffer; its contents are those of `copy`, or else undefined."""

    dynamic_sizes = Operands(index)
    copy = OptionalOperand(AnyTensor, same_as("result"))
    size_hint = OptionalOperand(index)
    memory_space = OptionalAttr(ANY_ATTR)
    result = Result(AnyTensor, effect="write")
    syntax = (
        "`(` $dynamic_sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)? "
        "attr-dict `:` type($result)"
    )

    def verify_types(self) -> None:
        type = self.result.type
        if not isinstance(type, TensorType):
            raise self.error(f"needs a ranked tensor type, but got '{type}'")
        if self.copy is not None:
            self.check(not self.dynamic_sizes, "dynamic sizes not needed when copying a tensor")
        else:
            wanted = len(type.dynamic_dims)
            self.check(len(self.dynamic_sizes) == wanted, f"expected {wanted} dynamic sizes")


class DeallocTensor(Op, name="bufferization.dealloc_tensor"):
    """Frees the buffer behind a tensor."""

    tensor = Operand(AnyTensor, effect="write")
    syntax = "$tensor attr-dict `:` type($tensor)"


class Clone(Op, name="bufferization.clone"):
    """A new buffer with the contents of another."""

    input = Operand(AnyMemRef)
    output = Result(AnyMemRef)
    syntax = "$input attr-dict `:` type($input) `to` type($output)"

    def effects(self) -> Sequence[Effect]:
        return Effect("read", self.input), Effect("write", self.output), Effect("allocate", self.output)


class MaterializeInDestination(DestinationStyle, name="bufferization.materialize_in_destination"):
    """Copies a tensor into a buffer, or into the very buffer that another tensor gets.

    `restrict` promises that no caller passes the buffer for another argument that is restricted too.
    """

    source = Operand(AnyTensor)
    dest = Operand(AnyShaped)
    restrict = Flag()
    writable = Flag()
    output = OptionalResult(AnyTensor)
    syntax = (
        "$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest attr-dict "
        "`:` functional-type(operands, results)"
    )

    def effects(self) -> Sequence[Effect]:
        return (Effect("write", self.dest),) if isinstance(self.dest.type, BaseMemRefType) else ()

    def verify_types(self) -> None:
        source, dest = self.source.type, self.dest.type
        to_buffer = isinstance(dest, BaseMemRefType)
        self.check(source.element is dest.element, "failed to verify that all of {source, dest} have same element type")
        self.check(to_buffer or not self.restrict, "'restrict' is valid only for memref destinations")
        self.check(
            to_buffer == self.writable, "'writable' must be specified if and only if the destination is of memref type"
        )
        left, right = _shape(source), _shape(dest)
        matching = left is right if left is None or right is None else compatible_shapes(left, right)
        self.check(matching, "source/destination shapes are incompatible")


class SeamOp(Op):
    """Turns a tensor into a buffer of the same shape and elements, or back."""

    def verify_types(self) -> None:
        given, made = self.operands[0].type.expect(ShapedType), self.results[0].type.expect(ShapedType)
        self.check(given.element is made.element, "requires the same element type for all operands and results")
        self.check((_shape(given) or ()) == (_shape(made) or ()), "shapes do not match")


class ToTensor(SeamOp, name="bufferization.to_tensor"):
    """The present contents of a buffer, as a tensor.

    `restrict` promises that no other tensor is made from the buffer; `writable` lets bufferization write into it.
    """

    buffer = Operand(AnyMemRef, effect="read")
    restrict = Flag()
    writable = Flag()
    result = Result(AnyTensor)
    syntax = (
        "$buffer (`restrict` $restrict^)? (`writable` $writable^)? attr-dict `:` type($buffer) "
        "custom<TensorOfBuffer>(ref(type($buffer)), type($result))"
    )


class ToBuffer(SeamOp, name="bufferization.to_buffer"):
    """A buffer that starts with a tensor's contents; `read_only` promises that nothing writes into it."""

    tensor = Operand(AnyTensor)
    read_only = Flag()
    buffer = Result(AnyMemRef)
    syntax = "$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($buffer)"

    def effects(self) -> Sequence[Effect]:
        """One that may be written is a new buffer each time, though not one that the program frees."""
        return () if self.read_only else (Effect("allocate", self.buffer),)

    def can_speculate(self) -> bool:
        return True


class Dealloc(Op, name="bufferization.dealloc"):
    """Frees, once each, the buffers whose condition holds and that share no allocation with a retained one.

    There is a result for each retained buffer: whether it shares one with a buffer whose condition holds.
    """

    memrefs = Operands(AnyMemRef)
    conditions = Operands(i1)
    retained = Operands(AnyMemRef)
    updated_conditions = Results(Derived(lambda retained: [i1] * len(retained), retained))
    syntax = (
        "(` ` `(` $memrefs^ `:` type($memrefs) `)` `if` ` ` `(` $conditions `)`)? "
        "(`retain` ` ` `(` $retained^ `:` type($retained) `)`)? attr-dict"
    )

    def verify_types(self) -> None:
        self.check(
            len(self.memrefs) == len(self.conditions),
            "must have the same number of conditions as memrefs to deallocate",
        )


def _verify_attribute(op: Op, name: str, value: Attribute) -> None:
    op.check(name == MANUAL_DEALLOCATION, f"attribute '{name}' not supported as an op attribute")
    owns = any(effect.kind in ("allocate", "free") for effect in op.effects() or ())
    op.check(
        owns and not isinstance(op, ToBuffer),
        f"attribute '{name}' can be used only on ops that have an allocation and/or free side effect",
    )


def _verify_argument_attribute(op: Op, name: str, value: Attribute) -> None:
    assert isinstance(op, FunctionLike)
    if not any(each.mapping.get(name) is value for each in op.arg_attrs or ()):
        return
    if name == WRITABLE:
        op.check(BOOL.matches(value), f"'{name}' is expected to be a boolean attribute")
        op.check(not op.is_declaration, f"'{name}' is invalid on external functions")
    elif name == ACCESS:
        op.check(isinstance(value, StringAttr), f"'{name}' is expected to be a string attribute")
        op.check(
            value.expect(StringAttr).value in ("none", "read", "write", "read-write"), f"invalid value for '{name}'"
        )
    else:
        op.check(name == BUFFER_LAYOUT, f"attribute '{name}' not supported as a region arg attribute")
        op.check(isinstance(value, MemRefLayout), f"'{name}' is expected to be a memref layout attribute")


dialect("bufferization").verify_attribute = _verify_attribute
dialect("bufferization").verify_signature_attribute = _verify_argument_attribute
