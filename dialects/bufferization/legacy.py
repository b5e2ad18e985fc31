"""Older spellings, which become today's ops as they are read."""

from __future__ import annotations

from pyopt.dialects.bufferization.ops import ToBuffer, tensor_type_of
from pyopt.ir import BaseMemRefType, Op, Type, registry
from pyopt.syntax import Directive, Parser, Printer


class TensorOfBuffer(Directive):
    """The `to tensor<...>` that ends a `to_tensor`; it used to be left out."""

    @staticmethod
    def parse(p: Parser, buffer: Type) -> Type:
        if p.token != "to" and isinstance(buffer, BaseMemRefType):
            return tensor_type_of(buffer)
        p.expect("to")
        return p.parse_type()

    @staticmethod
    def print(p: Printer, buffer: Type, tensor: Type) -> str:
        return f"to {p.attr(tensor)}"


class ToMemRef(Op):
    """`bufferization.to_memref`, with both types or only the buffer's."""

    @classmethod
    def parse(cls, p: Parser) -> Op:
        operand, read_only, attrs = p.parse_operand(), p.accept("read_only"), p.parse_attr_dict()
        p.expect(":")
        at, first = p.pos, p.parse_type()
        if p.accept("to"):
            tensor, buffer = first, p.parse_type()
        elif isinstance(first, BaseMemRefType):
            tensor, buffer = tensor_type_of(first), first
        else:
            raise p.expected("a memref type", at)
        return ToBuffer(p.resolve(operand, tensor), read_only=read_only, buffer=buffer, attrs=attrs)


registry.legacy_ops["bufferization.to_memref"] = ToMemRef
