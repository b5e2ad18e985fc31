"""The types that tensors get as buffers, and the rewriter that puts buffers in their place."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from pyopt.dialects import build, memref
from pyopt.dialects.bufferization.interface import Context, is_tensor
from pyopt.dialects.bufferization.ops import ToBuffer, ToTensor
from pyopt.ir import (
    Attribute,
    BaseMemRefType,
    BaseTensorType,
    Diagnostic,
    IRError,
    Location,
    MemRefType,
    Op,
    RankedType,
    ShapedType,
    StridedLayout,
    TensorType,
    Type,
    UnrankedMemRefType,
    Value,
    emit,
)
from pyopt.rewrite import Rewriter


def plain_type(like: Type, memory_space: Attribute | None, any_layout: bool = False) -> BaseMemRefType:
    """A buffer with a type's shape and elements. Its layout is the identity, or fits any strided buffer."""
    if not isinstance(like, RankedType):
        return UnrankedMemRefType(like.expect(ShapedType).element, memory_space)
    layout = StridedLayout((None,) * like.rank, None) if any_layout else None
    return MemRefType(like.shape, like.element, layout, memory_space)


def reshaped_type(buffer: BaseMemRefType, like: Type) -> BaseMemRefType:
    """What a cast makes of `buffer` in order to have the shape of `like`."""
    if isinstance(buffer, MemRefType) and isinstance(like, RankedType):
        return buffer.replace(shape=like.shape)
    return plain_type(like, buffer.memory_space, any_layout=True)


def strided_type(buffer: BaseMemRefType) -> MemRefType:
    """The type itself if views of it can be taken; else that of a copy."""
    ranked = buffer.expect(MemRefType)
    return ranked if ranked.strides_and_offset() is not None else ranked.replace(layout=None)


def is_safe_cast(source: BaseMemRefType, target: BaseMemRefType) -> bool:
    """Whether every buffer of one type also has the layout of the other."""
    if not memref.are_cast_compatible(source, target):
        return False
    if not isinstance(target, MemRefType) or (isinstance(source, MemRefType) and source.layout is target.layout):
        return True
    have, want = source.strides_and_offset() if isinstance(source, MemRefType) else None, target.strides_and_offset()
    if have is None or want is None:
        return target.layout is StridedLayout((None,) * target.rank, None)
    # The `?` strides of the identity layout are not free: they follow from the sizes.
    if target.has_identity_layout and None in have.strides:
        return False
    pairs = zip((*have.strides, have.offset), (*want.strides, want.offset), strict=True)
    return all(wanted in (None, given) for given, wanted in pairs)


def explain_copy(context: Context, loc: Location, *parts: object) -> None:
    """Makes the remark of `explain-copies`, if that was asked for; only then are the parts turned into text."""
    if context.options.explain_copies:
        emit(Diagnostic("remark", "".join(map(str, parts)), loc))


class BufferTypes:
    """Finds the type of each tensor's buffer before anything is rewritten."""

    def __init__(self, context: Context) -> None:
        self.context = context
        # For a new tensor that stands in for another, that other: it takes its memory space.
        self.stands_for: dict[Value, Value] = {}
        self._types: dict[Value, BaseMemRefType] = {}
        self._sources: dict[Value, list[tuple[Op, int]]] = {}
        self._joined: dict[Value, Sequence[Value]] = {}

    def infer(self, values: Sequence[Value], ops: Iterable[Op]) -> None:
        """Types the values, which are in the order of their definition, again and again until loops are settled."""
        for op in ops:
            for at, use in self.context.uses(op).items():
                for alias in use.aliases:
                    self._sources.setdefault(alias, []).append((op, at))
        settled = False
        while not settled:
            for value in values:
                self._types[value] = self._compute(value)
            settled = all(self.join(value, parts) is self._types[value] for value, parts in [*self._joined.items()])

    def _compute(self, value: Value) -> BaseMemRefType:
        owner = value.op or (value.block.parent_op if value.block.is_entry else None)
        model = self.context.model(owner) if owner else None
        try:
            if model is not None:
                return model.buffer_type(value, self)
            return self.join(value, self.sources(value)) if value in self._sources else self.unknown(value.type)
        except IRError as error:
            raise error.locate(value.loc) from None

    def of(self, value: Value) -> BaseMemRefType:
        if isinstance(value.type, BaseMemRefType):
            return value.type
        if value not in self._types:
            self._types[value] = value.op.buffer.type if isinstance(value.op, ToTensor) else self._compute(value)
        return self._types[value]

    def sources(self, value: Value) -> list[Value]:
        """The operands that a value aliases."""
        return [op.operands[at] for op, at in self._sources.get(value, ())]

    def join(self, value: Value, candidates: Sequence[Value]) -> BaseMemRefType:
        """The type for a value that may be any of the candidates: theirs if they agree, else one that fits all."""
        known = [self._types[each] for each in candidates if each in self._types]
        if len(candidates) > 1:
            self._joined[value] = candidates
            known += [self._types[value]] if value in self._types else []
        if not known:
            return self.unknown(value.type)
        if len(set(known)) == 1:
            return known[0]
        if len({each.memory_space for each in known}) > 1:
            raise IRError("inconsistent memory spaces: this value may be in buffers of several", value.loc)
        return plain_type(value.type, known[0].memory_space, any_layout=True)

    def default_space(self, type: Type) -> Attribute | None:
        from_encoding = self.context.options.encoding_is_memory_space and isinstance(type, TensorType)
        return type.expect(TensorType).encoding if from_encoding else None

    def new(self, type: Type) -> BaseMemRefType:
        """The type of a new buffer for a tensor."""
        return plain_type(type, self.default_space(type))

    def new_like(self, value: Value, source: Value) -> BaseMemRefType:
        """The same, in the memory space of another tensor."""
        return plain_type(value.type, self.of(source).memory_space)

    def unknown(self, type: Type) -> BaseMemRefType:
        """The type for a tensor that comes from an op which is left on tensors."""
        return self.laid_out(type, self.context.options.unknown_layout)

    def laid_out(self, type: Type, conversion: str) -> BaseMemRefType:
        return plain_type(type, self.default_space(type), any_layout=conversion != "identity-layout-map")


class BufferRewriter(Rewriter):
    """Until its users are rewritten too, a buffer is handed to them through a `to_tensor`."""

    def __init__(self, types: BufferTypes) -> None:
        super().__init__()
        self.types = types
        self.context = types.context
        self.seams: list[ToTensor] = []
        self._buffers: dict[Value, Value] = {}

    def buffer(self, tensor: Value) -> Value[Any]:
        """The buffer of a tensor; any other value is given back."""
        if isinstance(tensor.op, ToTensor):
            return tensor.op.buffer
        if is_tensor(tensor) and tensor not in self._buffers:
            with self.excursion():
                self._buffers[tensor] = self.after(tensor)(ToBuffer(tensor, buffer=self.types.of(tensor)))
        return self._buffers.get(tensor, tensor)

    def tensor(self, buffer: Value, type: Type) -> Value[Any]:
        self.seams.append(self.insert(ToTensor(buffer, result=type)))
        return self.seams[-1].result

    def replace_with_buffers(self, op: Op, values: Sequence[Value]) -> None:
        """Replaces an op, given a buffer for each tensor result and a value for each other."""
        # The last comes first, as in mlir-opt's output.
        pairs = reversed([*zip(op.results, values, strict=True)])
        seams = [self.tensor(new, old.type) if is_tensor(old) and not is_tensor(new) else new for old, new in pairs]
        self.replace(op, seams[::-1])

    def retype(self, values: Iterable[Value]) -> None:
        """Turns results or block arguments that are tensors into buffers, for an op that stays."""
        for value in filter(is_tensor, values):
            type = self.types.of(value)
            with self.excursion():
                tensor = self.after(value).tensor(value, value.type)
            value.replace_uses(tensor, lambda user: user is not self.seams[-1])
            value.type = type

    def use_buffers(self, op: Op) -> None:
        """Gives an op that stays the buffers of its operands."""
        op.set_operands([self.buffer(operand) for operand in op.operands])

    def pass_buffers(self, op: Op, first: int, receivers: Sequence[Value]) -> None:
        """The same for the operands from `first` on, which get the types of the values that they become."""
        operands = [*op.operands]
        for at, receiver in enumerate(receivers, first):
            if is_tensor(operands[at]):
                operands[at] = self.convert(self.buffer(operands[at]), self.types.of(receiver))
        op.set_operands(operands)

    def allocate(self, type: Type, dynamic_sizes: Sequence[Value] = ()) -> Value[MemRefType]:
        return self(memref.Alloc(dynamic_sizes, result=type, alignment=self.context.options.alignment or None))

    def allocate_like(self, type: Type, model: Value) -> Value[MemRefType]:
        """A new buffer that takes its dynamic sizes from another."""
        return self.allocate(type, build.dynamic_sizes(self, model, type))

    def copy(self, source: Value, target: Value) -> None:
        self.insert(memref.Copy(source, target))

    def duplicate(self, buffer: Value, type: Type) -> Value[MemRefType]:
        """A new buffer of `type` with the same elements."""
        copy = self.allocate_like(type, buffer)
        self.copy(buffer, copy)
        return copy

    def convert(self, buffer: Value, type: BaseMemRefType) -> Value[Any]:
        """The buffer under another type of its shape: a cast where that is always right, else a copy."""
        have = buffer.type.expect(BaseMemRefType)
        if have is type:
            return buffer
        if is_safe_cast(have, type):
            return self(memref.Cast(buffer, result=type))
        if not isinstance(have, MemRefType):
            raise IRError(f"cannot copy the unranked '{have}' to make it a '{type}'", self.loc)
        plain = plain_type(have, type.memory_space)
        made = plain if plain is type or is_safe_cast(plain, type) else type
        if isinstance(made, MemRefType) and made.layout_map().symbols:
            raise IRError(f"cannot allocate a '{type}' for a copy of the '{have}'", self.loc)
        explain_copy(self.context, self.loc, f"a '{have}' is copied, because a '{type}' is needed here")
        return self.convert(self.duplicate(buffer, made), type)

    def build_on_buffers(self, op: Op) -> Sequence[Value]:
        """Inserts a new op on tensors and rewrites it in place, unless its dialect is filtered out; gives its results.

        Only its own rewrite is run, so it suits an op that writes into a buffer which nothing else has seen.
        """
        self.insert(op)
        model, holder = self.context.model(op), Op.create(op.results)
        if model is not None:
            with self.excursion():
                model.rewrite(self.before(op))
        results = holder.operands
        holder.drop_references()
        return results


def has_tensors(op: Op) -> bool:
    """Whether an operand, a result or an argument of an entry block is a tensor."""
    for value in (*op.operands, *op.results):
        if isinstance(value.type, BaseTensorType):
            return True
    return any(is_tensor(arg) for region in op.regions if region.blocks for arg in region.args)
