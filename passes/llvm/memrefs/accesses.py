"""Loads, stores, atomics and copies."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import llvm, memref
from pyopt.ir import FloatType, IntegerType, MemRefType, Op, Type, Value, i1, i64
from pyopt.ir.builtin.layouts import row_major_strides
from pyopt.passes.llvm.base import (
    call_external,
    index_constant,
    integer_constant,
    is_emulated,
    may_have_blocks,
    member,
    packed,
    size_in_bytes,
)
from pyopt.passes.llvm.descriptors import ALIGNED, OFFSET, SIZES, Descriptor, on_stack
from pyopt.passes.llvm.memrefs.allocation import lowerings
from pyopt.rewrite import Converter


def _address(op: Any, b: Converter, in_bounds: bool = False) -> Value[Any]:
    return Descriptor.of(b, op.memref).address(b.all_converted(op.indices), in_bounds)


@lowerings(memref.Load)
def load(op: memref.Load, b: Converter) -> Op:
    address, type = _address(op, b, in_bounds=True), b.types(op.result.type)
    return llvm.Load(address, result=type, alignment=op.alignment, nontemporal=bool(op.nontemporal))


@lowerings(memref.Store)
def store(op: memref.Store, b: Converter) -> Op:
    value = b.converted(op.value)
    return llvm.Store(value, _address(op, b, in_bounds=True), alignment=op.alignment, nontemporal=bool(op.nontemporal))


@lowerings(memref.Prefetch)
def prefetch(op: memref.Prefetch, b: Converter) -> Op:
    return llvm.intrinsic("prefetch")(
        _address(op, b), rw=int(op.is_write), hint=op.locality, cache=int(op.is_data_cache)
    )


@lowerings(memref.AssumeAlignment)
def assume_alignment(op: memref.AssumeAlignment, b: Converter) -> Value:
    pointer, true = Descriptor.of(b, op.memref).first_element(), integer_constant(b, 1, i1)
    b.insert(llvm.Assume.of(true, [("align", [pointer, index_constant(b, op.alignment)])]))
    return b.converted(op.memref)


@lowerings(memref.DistinctObjects)
def assume_distinct(op: memref.DistinctObjects, b: Converter) -> list[Value]:
    if len(op.operands) > 1:
        pointers = [Descriptor.of(b, each).first_element() for each in op.operands]
        true = integer_constant(b, 1, i1)
        for at, first in enumerate(pointers):
            for second in pointers[at + 1 :]:
                b.insert(llvm.Assume.of(true, [("separate_storage", [first, second])]))
    return b.all_converted(op.operands)


_ATOMIC_OPERATIONS = {
    "addf": "fadd",
    "addi": "add",
    "assign": "xchg",
    "andi": "_and",
    "ori": "_or",
    "xori": "_xor",
    "maxs": "max",
    "maxu": "umax",
    "mins": "min",
    "minu": "umin",
    "maximumf": "fmaximum",
    "minimumf": "fminimum",
    "maxnumf": "fmax",
    "minnumf": "fmin",
}


def _can_be_atomic(type: Type) -> bool:
    """LLVM exchanges only whole bytes, and only a power of two of them."""
    return not isinstance(type, IntegerType | FloatType) or (type.width >= 8 and type.width.bit_count() == 1)


@lowerings(memref.AtomicRMW)
def atomic(op: memref.AtomicRMW, b: Converter) -> Op | None:
    if op.kind not in _ATOMIC_OPERATIONS or not _can_be_atomic(b.types(op.value.type)):
        return None
    if is_emulated(op.value.type) and op.kind != "assign":
        return None
    value = b.converted(op.value)
    return llvm.AtomicRMW(_address(op, b), value, operation=_ATOMIC_OPERATIONS[op.kind], ordering="acq_rel")


@lowerings(memref.GenericAtomicRMW)
def atomic_loop(op: memref.GenericAtomicRMW, b: Converter) -> Value | None:
    """Computes the new value from what was last seen, until no one else has changed that meanwhile."""
    if not may_have_blocks(op) or not _can_be_atomic(b.types(op.result.type)):
        return None
    type, rest = b.types(op.result.type), b.split_block()
    # Only integers can be compared and exchanged.
    bits = IntegerType(type.width) if isinstance(type, FloatType) else type

    def as_type(value: Value, wanted: Type) -> Value:
        return value if value.type is wanted else b(llvm.Bitcast(value, result=wanted))

    trip, address = b.add_block(rest, [type]), _address(op, b)
    b.insert(llvm.Br([b(llvm.Load(address, result=type))], target=trip))
    b.at_end(trip)
    (new,) = b.clone_body(op.body.block, [b.cast(trip.args[0], op.result.type)])
    expected, value = as_type(trip.args[0], bits), as_type(b.converted(new), bits)
    outcome = b(llvm.CmpXchg(address, expected, value, success_ordering="acq_rel", failure_ordering="monotonic"))
    found, has_stored = as_type(member(b, outcome, 0), type), member(b, outcome, 1)
    b.insert(llvm.CondBr(has_stored, [], [found], true_target=rest, false_target=trip))
    return found


def is_contiguous(type: Type) -> bool:
    """Whether the elements are known to lie one after another, in order."""
    if not isinstance(type, MemRefType) or type.has_identity_layout:
        return isinstance(type, MemRefType)
    layout = type.strides_and_offset()
    if layout is None or not type.is_static or not type.element_count:
        return False
    triples = zip(type.shape, layout.strides, row_major_strides(type.shape), strict=True)
    return all(stride == wanted or size == 1 for size, stride, wanted in triples)


@lowerings(memref.Copy)
def copy(op: memref.Copy, b: Converter) -> Op:
    source, target = b.all_converted(op.operands)
    element = b.types(op.source.type.element)
    if is_contiguous(op.source.type) and is_contiguous(op.target.type):
        count = index_constant(b, 1)
        for dim in range(op.source.type.expect(MemRefType).rank):
            count = b(llvm.Mul(count, member(b, source, SIZES, dim)))
        size = b(llvm.Mul(count, size_in_bytes(b, element)))
        start, end = (
            b(llvm.GetElementPtr.of(member(b, each, ALIGNED), element, [member(b, each, OFFSET)]))
            for each in (source, target)
        )
        return llvm.intrinsic("memcpy")(end, start, size, is_volatile=False)

    def unranked(descriptor: Value, type: Type) -> Value:
        if not isinstance(type, MemRefType):
            return descriptor
        rank = integer_constant(b, type.rank, i64)
        return packed(b, [rank, on_stack(b, descriptor)])

    mark = b(llvm.intrinsic("stacksave")(result=llvm.ptr))
    both, one, places = [*map(unranked, (source, target), op.operand_types)], index_constant(b, 1), []
    for each in both:
        places.append(b(llvm.Alloca(one, element=each.type, result=llvm.ptr)))
        b.insert(llvm.Store(each, places[-1]))
    call_external(b, "memrefCopy", [size_in_bytes(b, element), *places])
    return llvm.intrinsic("stackrestore")(mark)
