"""Calls, the ops that stop a program, and the functions of C and of MLIR's runner that work on pointers."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyopt.algebra.meanings import Abort
from pyopt.dialects import llvm, ub
from pyopt.dialects.llvm.evaluate.descriptors import described, load_descriptor
from pyopt.dialects.llvm.evaluate.memory import allocate, copy_bytes, fill_bytes, load
from pyopt.execute import CannotRun, Machine, MemRef, Translator, UndefinedBehaviour, evaluate, translate
from pyopt.execute.runtime import ELEMENTS, EXTERNAL_FUNCTIONS, PRINTED_RANKS, c_text
from pyopt.ir import FloatType, FunctionLike, IntegerType, Op, Type, bf16, f16, i8, i64
from pyopt.pipeline.lowering import C_INTERFACE_PREFIX

translate(llvm.Unreachable)(translate.all_for(ub.Unreachable)[0])


@evaluate(llvm.Trap)
def _abort(op: Op, machine: Machine) -> None:
    raise Abort("aborts the program")


@evaluate(llvm.Assume)
def _assume(op: llvm.Assume, machine: Machine, condition: int, bundles: list[Any]) -> None:
    if not condition:
        raise UndefinedBehaviour("assumes what is false")


def _malloc(op: Op, machine: Machine, size: int) -> int:
    return allocate(op, machine, size, "heap")


def _calloc(op: Op, machine: Machine, count: int, size: int) -> int:
    address = _malloc(op, machine, count * size)
    fill_bytes(op, machine, address, 0, count * size)
    return address


def _aligned_alloc(op: Op, machine: Machine, alignment: int, size: int) -> int:
    if alignment <= 0 or alignment & alignment - 1:
        raise UndefinedBehaviour(f"asks for the alignment {alignment}, which is no power of two")
    return _malloc(op, machine, size)


def _free(op: Op, machine: Machine, address: int) -> None:
    if address:
        buffer, offset = machine.addresses.find(address)
        if offset:
            raise UndefinedBehaviour(f"frees a pointer that is {offset} bytes into its allocation")
        machine.free(op, MemRef(buffer, 0, ()))
        buffer.discard()


def _string(machine: Machine, address: int) -> str:
    found = bytearray()
    while byte := load(machine, address + len(found), i8):
        found.append(byte & 0xFF)
    return found.decode("utf-8", "surrogateescape")


def _written(machine: Machine, text: str) -> int:
    machine.write(text)
    return len(text)


_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d+)?)(l{0,2}|z)(.?)")


def _printf(op: Op, machine: Machine, template: int, *values: Any) -> int:
    remaining = [*reversed(values)]

    def text(conversion: re.Match[str]) -> str:
        flags, length, kind = conversion.groups()
        if kind == "%":
            return "%"
        if not kind or kind not in "diuxXocsfFeEgG":
            raise CannotRun(f"cannot be run: printf's {conversion[0]} is not supported")
        if not remaining or isinstance(+remaining[-1], float) != (kind in "fFeEgG"):
            raise UndefinedBehaviour(f"gives printf no fitting value for {conversion[0]}")
        value, width = remaining.pop(), 8 if kind == "c" else 64 if length else 32
        if isinstance(value, int):
            type = IntegerType(width, "s" if kind in "di" else "u")
            value = _string(machine, value) if kind == "s" else type.wrap(value)
        return str(f"%{flags}{kind}" % value)

    return _written(machine, _CONVERSION.sub(text, _string(machine, template)))


def _unranked_at(machine: Machine, address: int) -> Any:
    return load_descriptor(machine, *load(machine, address, llvm.StructType((i64, llvm.ptr))))


def _copy_memref(op: Op, machine: Machine, size: int, source: int, target: int) -> None:
    """By rows of bytes, which needs no element type."""
    (_, read, read_offset, *rows), (_, written, written_offset, *others) = [
        _unranked_at(machine, each) for each in (source, target)
    ]
    (sizes, read_strides), (_, written_strides) = rows or [[], []], others or [[], []]
    is_by_row = bool(sizes) and read_strides[-1] == written_strides[-1] == 1
    outer, length = (sizes[:-1], sizes[-1] * size) if is_by_row else (sizes, size)
    machine.spend(math.prod(outer))
    for indices in np.ndindex(*outer):
        at, to = (sum(map(operator.mul, indices, strides)) for strides in (read_strides, written_strides))
        copy_bytes(machine, written + (written_offset + to) * size, read + (read_offset + at) * size, length, True)


def _print_bits(type: FloatType, op: Op, machine: Machine, value: Any) -> None:
    """A lowering passes the bits of a small float."""
    machine.write(c_text(type.encoding.decode(value & 0xFFFF) if isinstance(value, int) else +value))


def _copy(may_overlap: bool, op: Op, machine: Machine, dest: int, source: int, length: int) -> int:
    copy_bytes(machine, dest, source, length, may_overlap)
    return dest


def _fill(op: Op, machine: Machine, dest: int, byte: int, length: int) -> int:
    fill_bytes(op, machine, dest, byte, length)
    return dest


# Each takes the call, the machine and the arguments. The letters are the kinds of those: pointer, integer or float.
_LIBRARY: dict[str, tuple[str, Callable[..., Any]]] = {
    **dict.fromkeys(("malloc", "mlirAlloc", "_mlir_memref_to_llvm_alloc"), ("i", _malloc)),
    **dict.fromkeys(
        ("aligned_alloc", "mlirAlignedAlloc", "_mlir_memref_to_llvm_aligned_alloc"), ("ii", _aligned_alloc)
    ),
    **dict.fromkeys(("free", "mlirFree", "mlirAlignedFree", "_mlir_memref_to_llvm_free"), ("p", _free)),
    "calloc": ("ii", _calloc),
    "memcpy": ("ppi", partial(_copy, False)),
    "memmove": ("ppi", partial(_copy, True)),
    "memset": ("pii", _fill),
    "abort": ("", _abort),
    "puts": ("p", lambda op, machine, text: _written(machine, _string(machine, text) + "\n")),
    "printf": ("p.*", _printf),
    "printString": ("p", lambda op, machine, text: _written(machine, _string(machine, text))),
    "printF16": (".", partial(_print_bits, f16)),
    "printBF16": (".", partial(_print_bits, bf16)),
    "memrefCopy": ("ipp", _copy_memref),
}


_LIBRARY |= {C_INTERFACE_PREFIX + name: entry for name, entry in _LIBRARY.items() if name.startswith(("mlir", "print"))}


def _add_function_on_buffers(name: str, element: Type, count: int = 1, rank: int | None = None) -> None:
    """The interpreter's function of `count` memrefs, under its lowered names. One of a rank has only a C interface."""

    def run(op: Any, machine: Machine, descriptors: Sequence[Any]) -> Any:
        views = [described(op, machine, fields, element, may_copy=True) for fields in descriptors]
        return next(iter(EXTERNAL_FUNCTIONS[name](machine, op, *views) or ()), None)

    def on_fields(op: Op, machine: Machine, *fields: int) -> Any:
        return run(op, machine, [load_descriptor(machine, fields[at], fields[at + 1]) for at in range(0, 2 * count, 2)])

    def on_pointers(op: Op, machine: Machine, *pointers: int) -> Any:
        found = [_unranked_at(machine, at) if rank is None else load_descriptor(machine, rank, at) for at in pointers]
        return run(op, machine, found)

    _LIBRARY[C_INTERFACE_PREFIX + name] = "p" * count, on_pointers
    if rank is None:
        _LIBRARY[name] = "ip" * count, on_fields


for _kind, _element in ELEMENTS.items():
    _add_function_on_buffers(f"printMemref{_kind}", _element)
    _add_function_on_buffers(f"printMemrefShape{_kind}", _element)
    _add_function_on_buffers(f"verifyMemRef{_kind}", _element, count=2)
    for _rank in PRINTED_RANKS:
        _add_function_on_buffers(f"printMemref{_rank}d{_kind}", _element, rank=_rank)


def _kinds(types: Sequence[Type]) -> str:
    return "".join(
        "p" if isinstance(t, llvm.PointerType) else "i" if isinstance(t, IntegerType) else "f" for t in types
    )


def _call(op: llvm.Call, machine: Machine, function: FunctionLike, *arguments: Any) -> Sequence[Any]:
    if not function.is_declaration or function.sym_name not in _LIBRARY:
        return machine.call(function, arguments[: len(function.function_type.inputs)])
    kinds, rule = _LIBRARY[function.sym_name]
    fits = re.fullmatch(kinds, _kinds([each.type for each in op.call_arguments]))
    result = rule(op, machine, *arguments) if fits else None
    if not fits or (op.results and (result is None or _kinds(op.result_types) == "f")):
        raise CannotRun(f"cannot be run: @{function.sym_name} is declared with another type than the library's")
    return [result][: len(op.results)]


def _pointee(op: llvm.Call, machine: Machine, address: int) -> FunctionLike:
    buffer, offset = machine.addresses.find(address)
    function = buffer.made_by
    if offset or buffer.kind != "global" or not isinstance(function, FunctionLike):
        raise UndefinedBehaviour("calls a pointer that is to no function")
    if not isinstance(function, llvm.Func):
        raise CannotRun(f"cannot be run: @{function.sym_name} is not lowered yet")
    expected = op.variadic_type or llvm.FuncType.of(op.operand_types[1:], op.result_types)
    if function.signature is not expected:
        raise UndefinedBehaviour(f"calls @{function.sym_name}, which has the type '{function.signature}'")
    return function


@translate(llvm.Call)
def _write_call(op: llvm.Call, t: Translator) -> None:
    if op.op_bundle_sizes:
        raise CannotRun("cannot be run: operand bundles have no meaning here")
    known, results, arguments = f"{t.constant(op)}, machine", t.names(op.results), t.names(op.call_arguments)
    if not isinstance(op.called, str):
        target = f"{t.constant(_pointee)}({known}, {t.name(op.called)})"
    else:
        function = t.machine.symbols.lookup(op, op.called)
        if not isinstance(function, llvm.Func):
            raise CannotRun(f"cannot be run: @{op.called} is resolved by the loader")
        target = t.constant(function)
        if not function.is_declaration:
            t.line(f"[{results}] = machine.call({target}, ({t.names(op.operands[: len(function.body.args)])}))")
            return
    t.line(f"[{results}] = {t.constant(_call)}({known}, {target}, {arguments})")
