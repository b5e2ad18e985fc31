"""What functions and calls of any dialect share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import ClassVar

from pyopt.ir import registry
from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.attributes import DictAttr
from pyopt.ir.builtin.types import FunctionType
from pyopt.ir.core import Op
from pyopt.ir.declaration.attr_kinds import DICTIONARY, FUNCTION_TYPE, SYMBOL_NAME, ArrayOf
from pyopt.ir.declaration.fields import Attr, Body, OptionalAttr
from pyopt.ir.dominance import postorder
from pyopt.ir.interfaces.control import types_text
from pyopt.ir.interfaces.symbols import Symbol, SymbolTables
from pyopt.ir.interfaces.traits import AffineScope, IsolatedFromAbove, StackFrame
from pyopt.ir.values import Value

DICTIONARIES = ArrayOf(DICTIONARY)


def dictionaries_or_none(dictionaries: Iterable[DictAttr]) -> Sequence[DictAttr] | None:
    """The value for `arg_attrs` or `res_attrs`, which are left out when all are empty."""
    listed = list(dictionaries)
    return listed if any(each.entries for each in listed) else None


class FunctionLike(Symbol, IsolatedFromAbove, AffineScope, StackFrame):
    """A named body with a signature; with no blocks, a declaration."""

    # Whether the entry block has more arguments than the signature, as a GPU kernel's buffers are.
    has_extra_arguments: ClassVar[bool] = False
    # Whether it says how to transform the program, and is no part of it.
    is_schedule: ClassVar[bool] = False

    sym_name = Attr(SYMBOL_NAME)
    function_type = Attr(FUNCTION_TYPE)
    arg_attrs = OptionalAttr(DICTIONARIES)
    res_attrs = OptionalAttr(DICTIONARIES)
    body = Body(blocks="any")

    @property
    def is_declaration(self) -> bool:
        return not self.body.blocks

    @property
    def returns(self) -> list[Op]:
        """The terminators that leave the function."""
        ends = [block.last for block in self.body.blocks]
        return [end for end in ends if end is not None and end.is_terminator and not end.successors]

    def arg_attr(self, at: int, name: str) -> Attribute | None:
        return self.arg_attrs[at].mapping.get(name) if self.arg_attrs else None

    def set_signature(self, inputs: Sequence[Type] | None = None, results: Sequence[Type] | None = None) -> None:
        """Changes the declared types, and nothing in the body."""
        old = self.function_type
        self.function_type = FunctionType(
            old.inputs if inputs is None else tuple(inputs), old.results if results is None else tuple(results)
        )

    def verify(self) -> None:
        signature = self.function_type
        for what, dictionaries, types in (
            ("argument", self.arg_attrs, signature.inputs),
            ("result", self.res_attrs, signature.results),
        ):
            if dictionaries is None:
                continue
            self.check(len(dictionaries) == len(types), f"expects one {what} attribute dictionary for each {what}")
            for name, value in (entry for each in dictionaries for entry in each.entries):
                self.check("." in name, f"{what}s may only have dialect attributes")
                owner = registry.find_dialect(name.partition(".")[0])
                if owner and owner.verify_signature_attribute:
                    owner.verify_signature_attribute(self, name, value)
        if not self.is_declaration:
            arguments = self.body.block.arg_types[: len(signature.inputs) if self.has_extra_arguments else None]
            if tuple(arguments) != signature.inputs:
                raise self.error(
                    f"entry block must have the arguments {types_text(signature.inputs)} of the function signature, "
                    f"but has {types_text(arguments)}"
                )


class CallLike(Op):
    """Passes `call_arguments` to a function and has its results."""

    @property
    def called(self) -> str | Value:
        """The function's name, or the value that holds it."""
        raise NotImplementedError

    @property
    def call_arguments(self) -> Sequence[Value]:
        return self.operands


def callees_first(
    functions: Iterable[FunctionLike], symbols: SymbolTables, seen: set[FunctionLike] | None = None
) -> list[FunctionLike]:
    """The functions and all that they call by name, each after its callees, except round a recursion.

    Those in `seen` are left out, and it learns the others.
    """

    def callees(function: Op) -> list[FunctionLike]:
        found = [symbols.lookup(call, call.called) for call in function.find(CallLike) if isinstance(call.called, str)]
        return [each for each in found if isinstance(each, FunctionLike)]

    return postorder(functions, callees, set() if seen is None else seen)
