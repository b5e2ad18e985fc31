"""The types of a schedule's values. Each value stands for a list: of the payload's ops or values, or of attributes."""

from __future__ import annotations

from pyopt.diagnostics import require
from pyopt.ir import AffineMap, Attribute, Constraint, IntegerAttr, IntegerType, Op, Type, Value, instance_of
from pyopt.ir.builtin.attributes import quote
from pyopt.ir.builtin.printer import AttrPrinter
from pyopt.syntax import Parser


class TransformType(Type):
    def holds(self, entry: object) -> bool:
        """Whether a value of this type may stand for the op, value or attribute."""
        raise NotImplementedError


class OpHandleType(TransformType):
    def holds(self, entry: object) -> bool:
        return isinstance(entry, Op)


class AnyOpType(OpHandleType, name="transform.any_op"):
    pass


class OperationType(OpHandleType, name="transform.op"):
    op_name: str

    def holds(self, entry: object) -> bool:
        return isinstance(entry, Op) and entry.name == self.op_name

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return cls(p.parse_enclosed("<>", p.parse_string))

    def body(self, p: AttrPrinter) -> str:
        return f"<{quote(self.op_name)}>"


class AnyValueType(TransformType, name="transform.any_value"):
    def holds(self, entry: object) -> bool:
        return isinstance(entry, Value)


class ParameterType(TransformType):
    def holds(self, entry: object) -> bool:
        return isinstance(entry, Attribute)


class AnyParamType(ParameterType, name="transform.any_param"):
    pass


class AffineMapParamType(ParameterType, name="transform.affine_map"):
    def holds(self, entry: object) -> bool:
        return isinstance(entry, AffineMap)


class TypeParamType(ParameterType, name="transform.type"):
    def holds(self, entry: object) -> bool:
        return isinstance(entry, Type)


class ParamType(ParameterType, name="transform.param"):
    integer: Type

    def holds(self, entry: object) -> bool:
        return isinstance(entry, IntegerAttr) and entry.type is self.integer

    def verify(self) -> None:
        fits = isinstance(self.integer, IntegerType) and self.integer.width <= 64
        require(fits, "only supports integer types with width <=64")

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return cls(p.parse_enclosed("<>", p.parse_type))

    def body(self, p: AttrPrinter) -> str:
        return f"<{p.attr(self.integer)}>"


def handle_to(name: str) -> Constraint[OperationType]:
    kind = instance_of(OperationType, "a handle to ops of one name")
    return kind.where(f"Transform IR handle to {name} operations", lambda type: type.op_name == name)


OpHandle = instance_of(OpHandleType, "a handle to ops")
ValueHandle = instance_of(AnyValueType, "a handle to values")
Param = instance_of(ParameterType, "a parameter")
AnyHandle: Constraint[Type] = OpHandle | ValueHandle
HandleOrParam = instance_of(TransformType, "a handle or a parameter")
# A size: an integer parameter, or a handle to the op or the value that gives it in the payload.
SizeHandle = HandleOrParam
