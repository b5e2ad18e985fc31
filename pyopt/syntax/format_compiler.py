"""What the two compilers of an op's format share. Each writes one Python function, going through the elements."""

from __future__ import annotations

from typing import Any

from pyopt.codegen import FunctionSource
from pyopt.ir.core import Op
from pyopt.ir.declaration.fields import Field
from pyopt.syntax.format_elements import AnyOrder, AttrDict, Custom, FunctionalType, Group, Literal, TypeOf, Variable

_METHODS = {
    Literal: "literal",
    Group: "group",
    AnyOrder: "any_order",
    AttrDict: "attr_dict",
    Variable: "variable",
    TypeOf: "type_of",
    FunctionalType: "functional_type",
    Custom: "custom",
}


class FormatCompiler:
    """A subclass has each method of `_METHODS`, which takes the parts of an element and writes the code for it."""

    def __init__(self, cls: type[Op], elements: list[Any], parameters: str) -> None:
        self.cls, self.spec, self.elements = cls, cls.spec, elements
        self.code = FunctionSource(parameters)
        # The name under which the function sees an object.
        self.name_of = self.code.constant

    def sequence(self, elements: list[Any]) -> None:
        for element in elements:
            getattr(self, _METHODS[type(element)])(*element)

    def branch(self, header: str, elements: list[Any]) -> None:
        with self.code.block(header):
            self.sequence(elements)

    def listed(self, field: Field, expression: str) -> str:
        """An expression for a field's entries, from one for its value: a list, one entry, or perhaps None."""
        return {"one": "[{}]", "optional": "[*filter(None, [{}])]", "many": "{}"}[field.arity].format(expression)
