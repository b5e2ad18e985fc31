"""Buffers whose bounds the hardware checks, and the ways into and out of shared memory."""

from __future__ import annotations

from pyopt.dialects import gpu
from pyopt.ir import (
    ANY_TYPE,
    BOOL,
    I32,
    AnyType,
    AnyVector,
    Attr,
    Enum,
    Flag,
    IntegerAttr,
    IntegerType,
    MemRefType,
    NumberType,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    OptionalOperand,
    Pure,
    RankedMemRef,
    Result,
    Type,
    Value,
    VectorType,
    ViewLike,
    i32,
    i64,
    index,
)

ADDRESS_SPACE = Enum("amdgpu.address_space", ["fat_raw_buffer", "buffer_rsrc", "fat_structured_buffer"])
FAT_RAW_BUFFER = ADDRESS_SPACE.wrap("fat_raw_buffer")
_COUNTERS = ("load", "store", "ds", "exp", "tensor")


def bit_size(type: Type) -> int:
    """Of a number or a vector; 0 for anything else."""
    count = type.element_count if isinstance(type, VectorType) else int(type is type.scalar)
    return count * type.scalar.width if isinstance(type.scalar, NumberType) else 0


class _IndexedOp(Op):
    def check_indices(self, buffer: Value[MemRefType], indices: list[Value]) -> None:
        self.check(len(indices) == buffer.type.rank, f"expected {buffer.type.rank} indices to memref")


class FatRawBufferCast(Pure, ViewLike, name="amdgpu.fat_raw_buffer_cast"):
    """The same memory, where a load beyond `validBytes` gives zero and a store there does nothing."""

    source = Operand(RankedMemRef)
    valid_bytes = OptionalOperand(i64)
    swizzle_stride = OptionalOperand(IntegerType(14))
    bounds_check = Attr(BOOL, "boundsCheck", default=True)
    reset_offset = Flag("resetOffset")
    result = Result(RankedMemRef)
    syntax = (
        "$source oilist(`validBytes` `(` $valid_bytes `)` | `cacheSwizzleStride` `(` $swizzle_stride `)` "
        "| `boundsCheck` `(` $bounds_check `)` | `resetOffset` $reset_offset) "
        "attr-dict `:` type($source) `to` type($result)"
    )

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        old, new = source.strides_and_offset(), result.strides_and_offset()
        is_alike = (result.shape, result.element, result.memory_space) == (source.shape, source.element, FAT_RAW_BUFFER)
        if self.reset_offset:
            is_alike = is_alike and bool(old and new and (new.strides, new.offset) == (old.strides, 0))
        self.check(
            is_alike and (self.reset_offset or result.layout is source.layout),
            f"expected a result like '{source}' in {FAT_RAW_BUFFER}{', with no offset' * self.reset_offset}",
        )


class RawBufferOp(_IndexedOp):
    """An access whose bounds the hardware checks against the size of the whole buffer."""

    buffer = Operand(RankedMemRef)
    indices = Operands(i32)
    scalar_offset = OptionalOperand(i32)
    bounds_check = Attr(BOOL, "boundsCheck", default=True)
    index_offset = OptionalAttr(I32, "indexOffset")

    def check_access(self, value: Value) -> None:
        self.check_indices(self.buffer, self.indices)
        self.check(value.type.scalar is self.buffer.type.element, "expects a value of the buffer's element type")
        is_global = self.buffer.type.memory_space in (None, gpu.GLOBAL, IntegerAttr(gpu.GLOBAL_SPACE))
        self.check(is_global, "Buffer ops must operate on a memref in global memory")


_PLACE = "$buffer `[` $indices `]` (`sgprOffset` $scalar_offset^)? `:`"
_PLACE_TYPES = "type($buffer) (`,` type($indices)^)?"


class RawBufferLoad(RawBufferOp, name="amdgpu.raw_buffer_load"):
    """Loads a number or a vector; zero if it is outside the buffer."""

    buffer = Operand(RankedMemRef, effect="read")
    result = Result(AnyType)
    syntax = f"attr-dict {_PLACE} {_PLACE_TYPES} `->` type($result)"

    def verify(self) -> None:
        self.check_access(self.result)


class RawBufferStore(RawBufferOp, name="amdgpu.raw_buffer_store", order=("value",)):
    """Stores a number or a vector, unless it is outside the buffer."""

    value = Operand(AnyType)
    buffer = Operand(RankedMemRef, effect="write")
    syntax = f"attr-dict $value `->` {_PLACE} type($value) `->` {_PLACE_TYPES}"

    def verify(self) -> None:
        self.check_access(self.value)


class GatherToLds(_IndexedOp, name="amdgpu.gather_to_lds"):
    """Each lane loads from its own place, and the wave stores the pieces one after another in shared memory."""

    source = Operand(RankedMemRef, effect="read")
    source_indices = Operands(index)
    target = Operand(RankedMemRef, effect="write")
    target_indices = Operands(index)
    piece = Attr(ANY_TYPE, "transferType")
    syntax = (
        "$source `[` $source_indices `]` `,` $target `[` $target_indices `]` attr-dict "
        "`:` $piece `,` type($source) `,` type($target)"
    )

    def verify(self) -> None:
        self.check_indices(self.source, self.source_indices)
        self.check_indices(self.target, self.target_indices)
        source, target = self.source.type, self.target.type
        self.check(source.element is target.element, "source and destination element types must match")
        self.check(
            bit_size(self.piece) in (8, 16, 32, 96, 128), "Transfering type size must be 8, 16, 32, 96 or 128 bits"
        )
        self.check(not gpu.is_shared(source), "source memory address space must be global or fat raw buffer")
        self.check(gpu.is_shared(target), "destination memory address space must be Workgroup")


class TransposeLoad(_IndexedOp, name="amdgpu.transpose_load"):
    """Each group of 16 lanes loads rows of 16 elements from shared memory, and each lane gets one column."""

    source = Operand(RankedMemRef, effect="read")
    indices = Operands(index)
    result = Result(AnyVector)
    syntax = "$source `[` $indices `]` attr-dict `:` type($source) `->` type($result)"

    def verify(self) -> None:
        self.check_indices(self.source, self.indices)
        self.check(gpu.is_shared(self.source.type), "source memory address space must be Workgroup")
        shape = bit_size(self.result.type.element), self.result.type.element_count
        self.check(shape in ((4, 16), (6, 16), (8, 8), (16, 4)), f"cannot load a '{self.result.type}'")


class LdsBarrier(Op, name="amdgpu.lds_barrier"):
    """Waits for every thread of the workgroup, and makes their writes to shared memory visible."""

    syntax = "attr-dict"


class MemoryCounterWait(Op, name="amdgpu.memory_counter_wait"):
    """Waits until no more accesses of each kind are under way than it says."""

    load = OptionalAttr(I32)
    store = OptionalAttr(I32)
    ds = OptionalAttr(I32)
    exp = OptionalAttr(I32)
    tensor = OptionalAttr(I32)
    syntax = f"oilist({' | '.join(f'`{name}` `(` ${name} `)`' for name in _COUNTERS)}) attr-dict"
