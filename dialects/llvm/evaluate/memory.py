"""Accesses through pointers, and the stack."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from pyopt.dialects import arith, llvm
from pyopt.dialects.arith.reductions import combining_op
from pyopt.dialects.llvm.evaluate.values import from_bytes, is_aggregate, number_of, to_bytes
from pyopt.dialects.llvm.layout import size_of, stored_size
from pyopt.execute import (
    Array,
    CannotRun,
    Machine,
    Translator,
    UndefinedBehaviour,
    dtype_of,
    evaluate,
    translate,
)
from pyopt.execute.addresses import OFFSET_BITS
from pyopt.execute.memory import Kind, has_fast_access
from pyopt.ir import IRError, MemRefType, Op, Type, VectorType, i8, i64

_BYTES = MemRefType((None,), i8)
_OFFSET_MASK = (1 << OFFSET_BITS) - 1
# The bit that makes a NaN quiet: in an f32, and in the seventh byte of an f64.
_QUIET_F32, _QUIET_IN_BYTE = 1 << 22, 1 << 3
# Poison raises IRError, an allocation that is new or too short LookupError, and one that is freed TypeError.
_UNUSUAL = (IRError, LookupError, TypeError)


def allocate(op: Op, machine: Machine, size: int, kind: Kind) -> int:
    return machine.address(machine.allocate(op, _BYTES, [size], kind=kind).buffer)


def load(machine: Machine, address: int, type: Type) -> Any:
    return from_bytes(machine.addresses.read(address, stored_size(type)), type)


def store(machine: Machine, address: int, value: Any, type: Type) -> None:
    machine.addresses.write(address, to_bytes(value, type))


def _quick_number(type: Type) -> Type | None:
    """The number as which a buffer's memoryview reads the type, if it does."""
    number = None if is_aggregate(type) or isinstance(type, VectorType) else number_of(type)
    return number if number and has_fast_access(dtype_of(number)) and 8 * size_of(number) == number.width else None


def _make_quick(machine: Machine, address: int, number: Type) -> None:
    if view := machine.addresses.view(address & ~_OFFSET_MASK, number):
        machine.addresses.typed[number][address >> OFFSET_BITS] = view


def _loader(machine: Machine, type: Type) -> Callable[[int], Any]:
    number, size = _quick_number(type), size_of(type)
    if number is None:
        return lambda address: load(machine, address, type)

    def quick(address: int) -> Any:
        try:
            buffer, at = machine.addresses.typed[number][address >> OFFSET_BITS], (address & _OFFSET_MASK) // size
            if not address % size and not buffer.flags[at]:
                value = buffer.readable[at]  # type: ignore[index]
                # Python's way between f32 and its own floats makes a signalling NaN quiet.
                if value == value or size == 8 or buffer.data.view(np.uint32)[at] & _QUIET_F32:
                    return value
        except _UNUSUAL:
            pass
        value = load(machine, address, type)
        _make_quick(machine, address, number)
        return value

    return quick


def _storer(machine: Machine, type: Type) -> Callable[[Any, int], None]:
    number, size = _quick_number(type), size_of(type)
    if number is None:
        return lambda value, address: store(machine, address, value, type)

    def quick(value: Any, address: int) -> None:
        try:
            buffer, at = machine.addresses.typed[number][address >> OFFSET_BITS], (address & _OFFSET_MASK) // size
            if not address % size and (value == value or struct.pack("<d", value)[6] & _QUIET_IN_BYTE):
                buffer.writable[at], buffer.flags[at] = value, 0  # type: ignore[index]
                return
        except _UNUSUAL:
            pass
        store(machine, address, value, type)
        _make_quick(machine, address, number)

    return quick


@translate(llvm.Load)
def _load(op: llvm.Load, t: Translator) -> None:
    t.line(f"{t.name(op.result)} = {t.constant(_loader(t.machine, op.result.type))}({t.name(op.address)})")


@translate(llvm.Store)
def _store(op: llvm.Store, t: Translator) -> None:
    t.line(f"{t.constant(_storer(t.machine, op.value.type))}({t.names(op.operands)})")


@evaluate(llvm.Alloca)
def _alloca(op: llvm.Alloca, machine: Machine, count: int) -> int:
    address = allocate(op, machine, count * size_of(op.element), "stack")
    if isinstance(op.element, llvm.StructType):
        # Upstream's convention puts a descriptor on the stack for each unranked memref: that is no miscompile.
        machine.stack.piled_up.pop(op, None)
    return address


@evaluate(llvm.StackMark)
def _save_stack(op: Op, machine: Machine) -> int:
    return machine.stack.height


@evaluate(llvm.intrinsic("stackrestore"))
def _restore_stack(op: Op, machine: Machine, height: int) -> None:
    machine.stack.shrink(height, op)


_ATOMIC_KINDS = {
    "add": "add",
    "_and": "and",
    "_or": "or",
    "_xor": "xor",
    "fadd": "add",
    "max": "maxsi",
    "min": "minsi",
    "umax": "maxui",
    "umin": "minui",
    "fmax": "maxnumf",
    "fmin": "minnumf",
    "fmaximum": "maximumf",
    "fminimum": "minimumf",
}
_SUBTRACTIONS: dict[str, type[Op]] = {"sub": arith.SubI, "fsub": arith.SubF, "usub_sat": llvm.intrinsic("usub.sat")}


@evaluate(llvm.AtomicRMW)
def _atomic_rmw(op: llvm.AtomicRMW, machine: Machine, address: int, value: Any) -> Any:
    type = op.value.type
    old = load(machine, address, type)
    if op.operation != "xchg":
        kind = _SUBTRACTIONS.get(op.operation) or combining_op(_ATOMIC_KINDS.get(op.operation, ""), type.scalar)
        if kind is None:
            raise CannotRun(f"cannot be run: '{op.operation}' is not supported on '{type}'")
        value = machine.combiner(kind, type.scalar)(old, value)
    store(machine, address, value, type)
    return old


@evaluate(llvm.CmpXchg)
def _compare_and_exchange(op: llvm.CmpXchg, machine: Machine, address: int, expected: int, value: int) -> Any:
    old = load(machine, address, op.value.type)
    if old == expected:
        store(machine, address, value, op.value.type)
    return old, -(old == expected)


def copy_bytes(machine: Machine, dest: int, source: int, length: int, may_overlap: bool) -> None:
    if not may_overlap and 0 < abs(dest - source) < length:
        raise UndefinedBehaviour(f"copies {length} bytes between places that overlap")
    machine.spend(max(length, 0) >> 10)
    machine.addresses.write(dest, machine.addresses.read(source, length))


@evaluate(llvm.BlockCopy)
def _copy(op: llvm.BlockCopy, machine: Machine, dest: int, source: int, length: int) -> None:
    copy_bytes(machine, dest, source, length, may_overlap=op.llvm_name == "llvm.memmove")


@evaluate(llvm.BlockFill)
def fill_bytes(op: Op, machine: Machine, dest: int, byte: int, length: int) -> None:
    machine.addresses.write(dest, Array.splat(byte & 0xFF, [length], i64).map(lambda data: data.astype(np.uint8)))


def _lane_addresses(op: Op, address: int | Array, mask: Array, element: Type) -> dict[int, int]:
    """For each lane that is on. Those of a packed access follow one another."""
    lanes = np.flatnonzero(mask.defined()).tolist()
    if isinstance(address, Array):
        return {lane: address.item([lane]) for lane in lanes}
    if 8 * size_of(element) != number_of(element).width:
        raise CannotRun(f"cannot be run: elements of '{element}' are packed in a vector")
    places = range(len(lanes)) if isinstance(op, llvm.PackedRead | llvm.PackedWrite) else lanes
    return {lane: address + place * size_of(element) for lane, place in zip(lanes, places, strict=True)}


@evaluate(llvm.MaskedRead, llvm.PackedRead)
def _masked_read(op: Op, machine: Machine, address: int | Array, mask: Array, pass_thru: Array | None) -> Array:
    element = op.result.type.scalar
    items = pass_thru.items() if pass_thru else [machine.poison(op, "the lane is masked off")] * mask.shape[0]
    for lane, place in _lane_addresses(op, address, mask, element).items():
        items[lane] = load(machine, place, element)
    return Array.of(items, mask.shape, number_of(element))


@evaluate(llvm.MaskedWrite, llvm.PackedWrite)
def _masked_write(op: Op, machine: Machine, value: Array, address: int | Array, mask: Array) -> None:
    element, items = op.operands[0].type.scalar, value.items()
    for lane, place in _lane_addresses(op, address, mask, element).items():
        store(machine, place, items[lane], element)


@evaluate(llvm.Prefetch, llvm.Fence, llvm.intrinsic("lifetime.start"), llvm.intrinsic("lifetime.end"))
def _hint(op: Op, machine: Machine, *operands: Any) -> None:
    """It tells the optimizer or other threads something, and changes no value."""
