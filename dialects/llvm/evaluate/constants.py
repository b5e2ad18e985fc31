"""Constants and globals."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import bits_of
from pyopt.dialects import llvm
from pyopt.dialects.llvm.evaluate.memory import allocate
from pyopt.dialects.llvm.evaluate.values import filled, is_aggregate, member_types, number_of, to_bytes
from pyopt.dialects.llvm.layout import size_of
from pyopt.execute import (
    Array,
    CannotRun,
    Kernel,
    Machine,
    MemRef,
    Translator,
    as_array,
    constant_value,
    evaluate,
    fit_array,
    kernel,
    translate,
)
from pyopt.execute.conventions import global_view
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    FloatType,
    MemRefType,
    NumberType,
    Op,
    StringAttr,
    Type,
    TypedAttribute,
    i1,
)


def _numbers(attr: Attribute, number: NumberType) -> Array:
    """Those in an attribute, in a row. They may have another type than they are used as."""
    if isinstance(attr, StringAttr):
        return Array(fit_array(np.frombuffer(attr.value.encode("utf-8", "surrogateescape"), np.int8), number))
    value = constant_value(attr)
    source = attr.expect(TypedAttribute).type.scalar
    data = as_array(value, source).data.reshape(-1)
    if data.dtype.kind == "c":
        data = np.stack([data.real, data.imag], axis=1).reshape(-1)
    elif isinstance(source, FloatType) and not isinstance(number, FloatType):
        data = bits_of(data, source)
    return Array(fit_array(data & 1 if source is i1 else data, number))


def _leaves(type: Type) -> Iterator[Type]:
    if not is_aggregate(type):
        yield type
    for member in member_types(type) if is_aggregate(type) else ():
        yield from _leaves(member)


def _value_of(attr: Attribute, type: Type) -> Any:
    if isinstance(attr, ArrayAttr) and is_aggregate(type) and len(attr.elements) == len(member_types(type)):
        return tuple(map(_value_of, attr.elements, member_types(type)))
    if attr is llvm.ZeroAttr():
        return filled(type, 0)
    leaves = [*_leaves(type)]
    if not leaves:
        return filled(type, 0)
    numbers, shape = _numbers(attr, number_of(leaves[0])), getattr(leaves[0], "shape", ())
    if len(set(leaves)) > 1 or numbers.data.size != len(leaves) * math.prod(shape):
        raise CannotRun(f"cannot be run: its value does not fit the type '{type}'")
    rows = iter(numbers.map(lambda data: data.reshape(-1, *shape)).rows())

    def take(part: Type) -> Any:
        if is_aggregate(part):
            return tuple(map(take, member_types(part)))
        return next(rows) if shape else next(rows).item()

    return take(type)


@kernel(llvm.Constant)
def _constant(op: llvm.Constant, machine: Machine) -> Kernel:
    results = (_value_of(op.value, op.result.type),)
    return lambda: results


@translate(llvm.Zero, llvm.Undef, llvm.Poison)
def _filler(op: Op, t: Translator) -> None:
    """An undefined value counts as poison: nothing that is shown may depend on either."""
    scalar = 0 if isinstance(op, llvm.Zero) else t.machine.poison(op, "the undefined value comes from here")
    t.line(f"{t.name(op.result)} = {t.constant(filled(op.result.type, scalar))}")


def _as_memref(type: Type) -> MemRefType | None:
    """The type of nested arrays of numbers."""
    shape = []
    while isinstance(type, llvm.ArrayType):
        shape.append(type.count)
        type = type.element
    return MemRefType(tuple(shape), type) if isinstance(type, NumberType) else None


def _view(machine: Machine, address: int, type: Type) -> tuple[MemRef, MemRefType] | None:
    numbers = _as_memref(type)
    buffer = numbers and machine.addresses.view(address, numbers.element)
    return (MemRef(buffer, 0, numbers.static_shape), numbers) if buffer and numbers else None


def _initialise(op: llvm.Global, machine: Machine, address: int) -> None:
    view = _view(machine, address, op.type)
    if view and isinstance(op.value, TypedAttribute):
        # Weights go in whole.
        numbers = _numbers(op.value, view[1].element.expect(NumberType))
        if numbers.data.size == math.prod(view[0].sizes):
            view[0].write(numbers.map(lambda data: data.reshape(view[0].sizes)))
            return
    if op.value:
        machine.addresses.write(address, to_bytes(_value_of(op.value, op.type), op.type))
    elif op.initializer.blocks:
        returned = op.initializer.block.terminator.operands[0]
        if not isinstance(returned.op, llvm.Undef | llvm.Poison):
            machine.addresses.write(address, to_bytes(machine.compiled(op.initializer)()[0], op.type))
    elif op.linkage in ("external", "extern_weak"):
        raise CannotRun(f"cannot be run: @{op.sym_name} is defined somewhere else")


def address_of(definition: Op, machine: Machine) -> int:
    """Of a global, or of a function, whose buffer is empty."""
    if definition not in machine.globals:
        siblings = definition.parent_op.child_ops if definition.parent_op and not machine.globals else ()
        if any(isinstance(each, llvm.GlobalCtors) and each.ctors for each in siblings):
            raise CannotRun("cannot be run: the module's constructors may have changed its globals")
        size = size_of(definition.type) if isinstance(definition, llvm.Global) else 0
        address = allocate(definition, machine, size, "global")
        buffer = machine.addresses.find(address)[0]
        machine.globals[definition] = MemRef(buffer, 0, [size])
        if isinstance(definition, llvm.Global):
            _initialise(definition, machine, address)
        for each in (buffer, *buffer.views) if getattr(definition, "constant", True) else ():
            each.make_constant()
    return machine.address(machine.globals[definition].buffer)


@evaluate(llvm.AddressOf)
def _address_of(op: llvm.AddressOf, machine: Machine) -> int:
    definition = machine.symbols.lookup(op, op.symbol)
    if not isinstance(definition, llvm.Global | llvm.Func):
        raise CannotRun(f"cannot be run: @{op.symbol} is neither a global nor a function")
    return address_of(definition, machine)


@global_view(llvm.Global)
def _global_view(op: llvm.Global, machine: Machine) -> tuple[MemRef, MemRefType] | None:
    return _view(machine, address_of(op, machine), op.type)
