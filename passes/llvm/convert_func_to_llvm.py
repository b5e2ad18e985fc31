from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pyopt.dialects import func, llvm
from pyopt.ir import TRUE, BaseMemRefType, CallLike, DictAttr, MemRefType, Op, Region, Type, UnrankedMemRefType, Value
from pyopt.ir.interfaces.functions import dictionaries_or_none
from pyopt.passes.llvm.base import ToLLVM, index_constant, member, option, packed, types_of
from pyopt.passes.llvm.descriptors import (
    ALIGNED,
    field_of,
    field_positions,
    from_fields,
    on_stack,
    with_moved_descriptor,
)
from pyopt.pipeline import Option
from pyopt.pipeline.lowering import C_INTERFACE_PREFIX
from pyopt.rewrite import Converter, Lowerings

lowerings = Lowerings()

C_INTERFACE = "llvm.emit_c_interface"


class ConvertFuncToLLVM(ToLLVM, name="convert-func-to-llvm"):
    """Lowers functions, calls and returns. A memref is passed as the fields of its descriptor, and several results
    as a struct.

    A function with `llvm.emit_c_interface` also gets `_mlir_ciface_NAME`, which takes a pointer to each descriptor,
    and returns a struct through a pointer that comes first.
    """

    lowerings = lowerings
    use_bare_ptr_memref_call_conv = Option(False, "Pass each memref, which must be static, as one pointer.")
    example = """
        func.func @f(%buffer: memref<f32>) -> memref<f32> {
          return %buffer : memref<f32>
        }
    """


def _is_bare(b: Converter, function: Op | None) -> bool:
    return option(b, "use_bare_ptr_memref_call_conv") or (function is not None and "llvm.bareptr" in function.attrs)


def is_fixed(type: Type) -> bool:
    """Whether a pointer says all that the type does not."""
    layout = type.strides_and_offset() if isinstance(type, MemRefType) and type.is_static else None
    return layout is not None and None not in (layout.offset, *layout.strides)


class _Convention:
    """How the values of a signature cross a call."""

    def __init__(self, b: Converter, is_bare: bool) -> None:
        self._b, self._is_bare = b, is_bare

    def allows(self, types: Sequence[Type]) -> bool:
        memrefs = [type for type in types if isinstance(type, BaseMemRefType) and self._is_bare]
        return all(map(types_of(self._b).holds, types)) and all(map(is_fixed, memrefs))

    def _positions(self, type: Type) -> list[tuple[int, ...]]:
        if not isinstance(type, BaseMemRefType):
            return [()]
        return [(ALIGNED,)] if self._is_bare else field_positions(type)

    def parameter_types(self, type: Type) -> list[Type]:
        return [llvm.member_type(self._b.types(type), position) for position in self._positions(type)]

    def result_types(self, types: Sequence[Type]) -> list[Type]:
        """None, or one."""
        each = [self.parameter_types(type)[0] if self._is_bare else self._b.types(type) for type in types]
        return [llvm.StructType(tuple(each))] if len(each) > 1 else each

    def arguments(self, value: Value, type: Type) -> list[Value]:
        """What to pass for a converted value of an old type."""
        return [field_of(self._b, value, position) if position else value for position in self._positions(type)]

    def received(self, type: Type, parts: Sequence[Value]) -> Value:
        """The reverse."""
        b = self._b
        if not isinstance(type, BaseMemRefType):
            return parts[0]
        if not self._is_bare or not isinstance(type, MemRefType) or (layout := type.strides_and_offset()) is None:
            return from_fields(b, type, parts)
        numbers = [index_constant(b, each or 0) for each in (layout.offset, *type.shape, *layout.strides)]
        return from_fields(b, type, [parts[0], parts[0], *numbers])

    def returned(self, value: Value) -> Value:
        converted = self._b.converted(value)
        if isinstance(value.type, UnrankedMemRefType):
            return with_moved_descriptor(self._b, converted, to_heap=True)
        return self.arguments(converted, value.type)[0] if self._is_bare else converted

    def results(self, output: Value | None, types: Sequence[Type]) -> list[Value]:
        """The reverse, from a call's one result."""
        values = [member(self._b, output, at) if len(types) > 1 else output for at in range(len(types)) if output]
        for at, type in enumerate(types):
            if isinstance(type, UnrankedMemRefType):
                values[at] = with_moved_descriptor(self._b, values[at], to_heap=False)
            elif self._is_bare:
                values[at] = self.received(type, [values[at]])
        return values


@lowerings(func.Func)
def function(op: func.Func, b: Converter) -> bool | None:
    signature, convention = op.function_type, _Convention(b, _is_bare(b, op))
    if not convention.allows([*signature.inputs, *signature.results]):
        return None
    parts = [*map(convention.parameter_types, signature.inputs)]
    attrs = op.discardable_attrs
    is_variadic, linkage = attrs.pop("func.varargs", None) is TRUE, attrs.pop("llvm.linkage", None)
    type = llvm.FuncType.of(
        [part for each in parts for part in each], convention.result_types(signature.results), is_variadic
    )
    new = llvm.Func(
        sym_name=op.sym_name,
        function_type=type,
        sym_visibility=op.sym_visibility if op.visibility != "public" else None,
        linkage=linkage,
        memory_effects=llvm.NO_MEMORY_EFFECTS if attrs.pop("llvm.readnone", None) else None,
        arg_attrs=_spread_attrs(op.arg_attrs, parts),
        res_attrs=op.res_attrs if len(signature.results) == 1 else None,
        body=op.body.take(),
        attrs=attrs,
    )
    b.insert(new)
    for arg in new.body.args.copy() if new.body.blocks else ():
        if isinstance(arg.type, BaseMemRefType):
            b.expand_argument(arg, convention.parameter_types(arg.type), partial(convention.received, arg.type))
        else:
            b.retype_value(arg, b.types(arg.type))
    if C_INTERFACE in attrs and not _is_bare(b, op):
        op.check(not is_variadic, "cannot have a C interface, since it is variadic")
        (_call_c_interface if new.is_declaration else _define_c_interface)(op, new, b, convention)
    return b.erase(op)


def _spread_attrs(attrs: Sequence[DictAttr] | None, parts: Sequence[Sequence[Type]]) -> Sequence[DictAttr] | None:
    """Only an argument that stays one keeps its attributes."""
    pairs = zip(attrs or (), parts, strict=False)
    return dictionaries_or_none(each if len(types) == 1 else DictAttr(()) for each, types in pairs for _ in types)


def _c_interface(op: func.Func, new: llvm.Func, b: Converter, body: bool) -> llvm.Func:
    signature, returns_struct = op.function_type, isinstance(new.signature.result, llvm.StructType)
    inputs = [llvm.ptr] * returns_struct + [
        llvm.ptr if isinstance(each, BaseMemRefType) else b.types(each) for each in signature.inputs
    ]
    arg_attrs = op.arg_attrs and [*[DictAttr(())] * returns_struct, *op.arg_attrs]
    return llvm.Func(
        sym_name=C_INTERFACE_PREFIX + op.sym_name,
        function_type=llvm.FuncType.of(inputs, () if returns_struct else new.signature.results),
        sym_visibility=new.sym_visibility,
        arg_attrs=arg_attrs,
        res_attrs=None if returns_struct else new.res_attrs,
        body=Region.of(inputs) if body else Region(),
        attrs=new.discardable_attrs,
    )


def _define_c_interface(op: func.Func, new: llvm.Func, b: Converter, convention: _Convention) -> None:
    wrapper, types = b.insert(_c_interface(op, new, b, body=True)), op.function_type.inputs
    given = wrapper.body.args
    result_place, arguments = given[: len(given) - len(types)], []
    with b.inside(wrapper.body.block):
        for arg, type in zip(given[len(result_place) :], types, strict=True):
            value = b(llvm.Load(arg, result=b.types(type))) if isinstance(type, BaseMemRefType) else arg
            arguments += convention.arguments(value, type)
        output = b.insert(llvm.Call.to(new, arguments)).output
        if result_place:
            b.insert(llvm.Store(output, result_place[0]))
        b.insert(llvm.Return(None if result_place else output))


def _call_c_interface(op: func.Func, new: llvm.Func, b: Converter, convention: _Convention) -> None:
    """A declared function gets a body, which calls the one that C defines."""
    target, type = b.insert(_c_interface(op, new, b, body=False)), new.signature
    new.linkage, block = "private", new.body.insert(Region.of(type.inputs).block)
    remaining = iter(block.args)
    with b.inside(block):
        arguments: list[Any] = []
        if returns_struct := isinstance(type.result, llvm.StructType):
            arguments.append(b(llvm.Alloca(index_constant(b, 1), element=type.result, result=llvm.ptr)))
        for each in op.function_type.inputs:
            value = convention.received(each, [next(remaining) for _ in convention.parameter_types(each)])
            arguments.append(on_stack(b, value) if isinstance(each, BaseMemRefType) else value)
        output = b.insert(llvm.Call.to(target, arguments)).output
        b.insert(llvm.Return(b(llvm.Load(arguments[0], result=type.result)) if returns_struct else output))


@lowerings(func.Return)
def leave(op: func.Return, b: Converter) -> Op | None:
    if not isinstance(op.parent_op, llvm.Func):
        return None
    values = [*map(_Convention(b, _is_bare(b, op.parent_op)).returned, op.operands)]
    return llvm.Return(packed(b, values) if len(values) > 1 else next(iter(values), None), attrs=op.attrs)


@lowerings(func.Call, func.CallIndirect)
def call(op: CallLike, b: Converter) -> list[Value] | None:
    called = op.called
    # This may be the function as it was before its conversion, which says the same of how it is called.
    callee = types_of(b).symbols.lookup(op, called) if isinstance(called, str) else None
    convention = _Convention(b, _is_bare(b, callee))
    if not convention.allows([*op.operand_types, *op.result_types]):
        return None
    values = b.all_converted(op.operands)
    arguments = [
        part for value, old in zip(values, op.operand_types, strict=True) for part in convention.arguments(value, old)
    ]
    output = next(iter(convention.result_types(op.result_types)), None)
    attrs = op.discardable_attrs | {name: op.attrs[name] for name in ("callee", "no_inline") if name in op.attrs}
    new = b.insert(llvm.Call(arguments, output=output, attrs=attrs))
    if callee is not None and (
        (isinstance(callee, llvm.Func) and callee.signature.is_variadic) or callee.attrs.get("func.varargs") is TRUE
    ):
        new.variadic_type = llvm.FuncType.of(new.operand_types, new.result_types, is_variadic=True)
    return convention.results(new.output, op.result_types)


@lowerings(func.Constant)
def function_pointer(op: func.Constant, b: Converter) -> Op:
    return llvm.AddressOf(symbol=op.value, result=llvm.ptr, attrs=op.discardable_attrs)
