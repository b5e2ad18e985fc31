"""The C header for a module's public functions."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from pyopt.dialects import llvm
from pyopt.ir import (
    BaseMemRefType,
    BaseTensorType,
    ComplexType,
    FunctionType,
    IntegralType,
    IRError,
    Op,
    RankedType,
    Type,
    Value,
    f32,
    f64,
    require,
)
from pyopt.pipeline.lowering import C_INTERFACE_PREFIX

_OPENING = """\
/* Written by pyopt-translate.
 *
 * Element (i, j, ...) of a descriptor is aligned[offset + i * strides[0] + j * strides[1] + ...]. Unless the type has
 * another layout, an argument is row-major and its offset is 0. A function may overwrite a tensor argument that is not
 * marked `bufferization.writable = false`. Free the `allocated` pointer of each tensor that it returns. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif"""
_CLOSING = "#ifdef __cplusplus\n}\n#endif\n"
_FLOATS: dict[Type, str] = {f32: "float", f64: "double"}


def _scalar(type: Type) -> str | None:
    """None unless C passes it as LLVM does."""
    if isinstance(type, IntegralType) and type.width in (1, 8, 16, 32, 64):
        return "bool" if type.width == 1 else f"{'u' * type.is_unsigned}int{type.width}_t"
    return "void *" if type is llvm.ptr else _FLOATS.get(type)


def _in_memory(type: Type) -> str | None:
    if isinstance(type, ComplexType) and type.element in _FLOATS:
        return f"{_FLOATS[type.element]} _Complex"
    return _scalar(type)


def _descriptor_rank(type: Type) -> int | None:
    members = type.elements if isinstance(type, llvm.StructType) else ()
    rank = members[-1].count if members and isinstance(members[-1], llvm.ArrayType) else 0
    return rank if members == llvm.descriptor_type(rank).elements else None


def _declared(type: str, name: str) -> str:
    return f"{type}{' ' * (not type.endswith('*'))}{name}"


class _Header:
    def __init__(self) -> None:
        self.structs: dict[str, str] = {}

    def struct(self, name: str, fields: Sequence[str]) -> str:
        """Guarded, since the headers of two modules may both have it."""
        body, guard = "".join(f"  {field};\n" for field in fields), f"{name}_DEFINED"
        self.structs[name] = f"#ifndef {guard}\n#define {guard}\ntypedef struct {{\n{body}}} {name};\n#endif"
        return name

    def descriptor(self, rank: int, element: Type | None) -> str:
        pointee = element and _in_memory(element)
        suffix = f"_{re.sub('[^a-z0-9]+', '_', str(element)).strip('_')}" if pointee else ""
        fields = [_declared(pointee or "void", f"*{name}") for name in ("allocated", "aligned")] + ["int64_t offset"]
        extents = [f"int64_t {name}[{rank}]" for name in ("sizes", "strides") if rank]
        return self.struct(f"pyopt_memref_{rank}d{suffix}", fields + extents)

    def stored(self, type: Type, name: str) -> str:
        """The C type of what a pointer leads to. `name` is for a struct that has none of its own."""
        if isinstance(type, BaseMemRefType | BaseTensorType):
            if isinstance(type, RankedType):
                return self.descriptor(type.rank, type.element)
            return self.struct("pyopt_unranked_memref", ["int64_t rank", "void *descriptor"])
        if (rank := _descriptor_rank(type)) is not None:
            return self.descriptor(rank, None)
        if isinstance(type, llvm.StructType) and type.elements and not type.is_packed:
            return self.members(type.elements, name)
        if (found := _in_memory(type)) is None:
            raise IRError(f"C has no type for '{type}'")
        return found

    def members(self, types: Sequence[Type], name: str) -> str:
        fields = [_declared(self.stored(type, f"{name}_{at}"), f"_{at}") for at, type in enumerate(types)]
        return self.struct(name, fields)

    def prototype(self, function: llvm.Func, wrapped: llvm.Func | None, source: FunctionType | None) -> str:
        """`source` is the signature before lowering, which has the element types."""
        name, signature = function.sym_name, function.signature
        require(name.isascii() and name.isidentifier(), "its name is not one that C allows")
        require(function.convention == "ccc", "it has not C's calling convention")
        arguments, parameters = function.body.args, []
        if wrapped and wrapped.signature.results and not signature.results and arguments:
            types, title = source.results if source else wrapped.signature.results, f"{wrapped.sym_name}_results"
            pointee = self.stored(types[0], title) if len(types) == 1 else self.members(types, title)
            arguments, parameters = arguments[1:], [_declared(pointee, "*result")]
        types = source.inputs if source else tuple(each.type for each in arguments)
        for at, (argument, type) in enumerate(zip(arguments, types, strict=True)):
            pointee_type = type if type is not argument.type else _loaded_type(argument) if wrapped else None
            if argument.type is llvm.ptr and pointee_type:
                parameters.append(_declared(self.stored(pointee_type, f"{name}_arg{at}"), f"*arg{at}"))
            else:
                parameters.append(_declared(_by_value(type), f"arg{at}"))
        result = _by_value((source.results if source else signature.results)[0]) if signature.results else "void"
        listed = ", ".join(parameters + ["..."] * signature.is_variadic) or "void"
        comment = f"/* {str(source).replace('*/', '* /')} */\n" if source else ""
        return f"{comment}{_declared(result, name)}({listed});"


def _by_value(type: Type) -> str:
    if (found := _scalar(type)) is None:
        raise IRError(f"C does not pass '{type}' as LLVM does")
    return found


def _loaded_type(pointer: Value) -> Type | None:
    return next((user.result.type for user in pointer.users if isinstance(user, llvm.Load)), None)


def _wrapped(wrapper: llvm.Func, defined: Mapping[str, llvm.Func]) -> llvm.Func | None:
    """The function that it is named after, to whose name underscores were added if that is one of C's."""
    if not wrapper.sym_name.startswith(C_INTERFACE_PREFIX):
        return None
    stem, called = wrapper.sym_name.removeprefix(C_INTERFACE_PREFIX), [each.called for each in wrapper.find(llvm.Call)]
    names = [each for each in called if isinstance(each, str) and each.rstrip("_") == stem.rstrip("_")]
    return defined.get(names[0]) if names else None


def header_text(module: Op, signatures: Mapping[str, FunctionType]) -> str:
    """Declares each public function's C wrapper, or if it has none, the function itself."""
    defined = {op.sym_name: op for op in module.child_ops if isinstance(op, llvm.Func) and not op.is_declaration}
    header, prototypes = _Header(), []
    for name, function in defined.items():
        is_hidden = function.visibility != "public" or function.linkage in ("private", "internal")
        if is_hidden or C_INTERFACE_PREFIX + name in defined or name == "main":
            continue
        wrapped = _wrapped(function, defined)
        source = signatures.get(wrapped.sym_name) if wrapped and name not in signatures else None
        try:
            prototypes.append(header.prototype(function, wrapped, source))
        except IRError as error:
            (wrapped or function).warn(f"is left out of the header: {error.message}")
    return "\n\n".join([_OPENING, *header.structs.values(), *prototypes, _CLOSING])
