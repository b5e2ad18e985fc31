"""Compiles an op's format into a function that reads its custom form. For ``$x `to` type($y) attr-dict`` it starts:

    def generated(p):
        tokens = p.tokens; attrs = {}
        if tokens[p.pos][0] != '%': raise p.expected('SSA operand')
        x_value = p.pos; p.pos += 1
        if tokens[p.pos] != 'to': raise p.expected("'to'")
        p.pos += 1
        ...
        y_type = p.parse_type()
        if tokens[p.pos] == '{': p.parse_attr_dict(attrs)

Attributes go into `attrs`, and any other field into two variables. `format_assembly` writes the lines that make the op
from those. What most ops have, a keyword, an operand or a type that was seen before, is read without a call.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from pyopt.diagnostics import IRError
from pyopt.ir import registry
from pyopt.ir.builtin.attribute import Type
from pyopt.ir.builtin.attributes import UNIT
from pyopt.ir.core import Op
from pyopt.ir.declaration.fields import DYNAMIC, AttrField, Field, Flag, MixedIndices, RegionField, ValueField
from pyopt.syntax.format_assembly import assemble, entry_count, type_variable, value_variable
from pyopt.syntax.format_compiler import FormatCompiler
from pyopt.syntax.format_elements import Custom, Directive, Literal, Ref, TypeOf, Variable

if TYPE_CHECKING:
    from pyopt.syntax.parser import OperandRef, Parser

_TOKEN = "tokens[p.pos]"
_ANY_TYPES = "p.parse_types() if p.at_type() else []"
_FIRST_CHARACTER = {"operands": "%", "regions": "{", "successors": "^"}


class ParserCompiler(FormatCompiler):
    def __init__(self, cls: type[Op], elements: list[Any]) -> None:
        super().__init__(cls, elements, "p")
        self._typed: set[Field] = set()
        # Optional attributes that must be there once their group has been entered.
        self._anchors: list[Any] = []

    def build(self) -> Callable[[Parser], Op]:
        self.code.line("tokens = p.tokens; attrs = {}")
        always_read = {each.field for each in self.elements if isinstance(each, Variable) and each.field.arity == "one"}
        for field in self.spec.fields.values():
            if not isinstance(field, AttrField) and field not in always_read:
                nothing = "[]" if field.arity == "many" else "None"
                self.code.line(f"{value_variable(field)} = {type_variable(field)} = {nothing}")
        self.sequence(self.elements)
        assemble(self, self._typed)
        return self.code.build(f"parser of {self.cls.name}")

    def _is_next(self, elements: list[Any]) -> str:
        """The test for whether the first of the elements is next in the text."""
        match next(each for each in elements if not (isinstance(each, Literal) and each.is_spacing)):
            case Literal(text):
                return f"{_TOKEN} == {text!r}"
            case Variable(MixedIndices() as mixed):
                return f"{_TOKEN} == {mixed.brackets[0]!r}"
            case Variable(AttrField() as field, qualified):
                return f"{_TOKEN}[0] == '#'" if qualified else f"{self.name_of(field.kind)}.starts(p)"
            case Variable(field):
                return f"{_TOKEN}[0] == {_FIRST_CHARACTER[field.group]!r}"
            case Custom(directive):
                return f"{self.name_of(directive)}.starts(p)"
        return "p.at_type()"

    # Keywords and choices.

    def literal(self, text: str) -> None:
        if not Literal(text).is_spacing:
            self.code.line(f"if {_TOKEN} != {text!r}: raise p.expected({repr(text)!r})", "p.pos += 1")

    def group(self, elements: list[Any], anchor: Any, otherwise: list[Any]) -> None:
        self._anchors.append(anchor)
        self.branch(f"if {self._is_next(elements)}", elements)
        if otherwise:
            self.branch("else", otherwise)

    def any_order(self, clauses: list[list[Any]]) -> None:
        self._anchors += [clause[-1] for clause in clauses]
        self.code.line(f"unseen = {[clause[0].text for clause in clauses]!r}")
        with self.code.block(f"while {_TOKEN} in unseen"):
            self.code.line(f"keyword = {_TOKEN}; unseen.remove(keyword)")
            for clause in clauses:
                self.branch(f"if keyword == {clause[0].text!r}", clause)

    # Fields.

    def attr_dict(self, keyword: str) -> None:
        first, read = (keyword, "parse_keyword_attr_dict") if keyword else ("{", "parse_attr_dict")
        self.code.line(f"if {_TOKEN} == {first!r}: p.{read}(attrs)")

    def variable(self, field: Field, qualified: bool) -> None:
        value = value_variable(field)
        if isinstance(field, AttrField):
            self._attribute(field, qualified)
        elif isinstance(field, MixedIndices):
            self.code.line(f"{value}, static = {self.name_of(parse_mixed)}(p, {field.brackets!r})")
            self.code.line(f"attrs[{field.static.key!r}] = {self.name_of(field.static.kind.wrap)}(static)")
        elif field.group == "operands" and field.arity == "one":
            self.code.line(f"if {_TOKEN}[0] != '%': raise p.expected('SSA operand')", f"{value} = p.pos; p.pos += 1")
        elif field.group == "operands" and field.arity == "many":
            self.code.line(f"{value} = p.parse_operands()")
        else:
            self._entries(field)

    def _attribute(self, field: AttrField[Any], qualified: bool) -> None:
        read = "p.parse_attribute()" if qualified else f"{self.name_of(field.kind)}.parse(p)"
        if isinstance(field, Flag):  # the keyword before it has said all
            self.code.line(f"attrs[{field.key!r}] = {self.name_of(UNIT)}")
        elif field.arity == "one" or Variable(field, qualified) in self._anchors:
            self.code.line(f"attrs[{field.key!r}] = {read}")
        else:
            self.code.line(f"if {self._is_next([Variable(field)])}: attrs[{field.key!r}] = {read}")

    def _entries(self, field: Field) -> None:
        """Reads as many regions, successors or operands as the field may have."""
        read = "p.parse_operand()" if field.group == "operands" else "p.parse_successor()"
        if isinstance(field, RegionField):
            terminator = self.name_of(registry.op_class(field.terminator)) if field.implicit else None
            read = f"p.parse_region((), {terminator})"
        if field.arity == "many":
            read = f"p.parse_separated(lambda: {read})"
        condition = "" if field.arity == "one" else f"if {self._is_next([Variable(field)])}: "
        self.code.line(f"{condition}{value_variable(field)} = {read}")

    # Types.

    def type_of(self, target: Field | str) -> None:
        if isinstance(target, str):
            self._share_types(target, _ANY_TYPES)
        elif target.arity == "many":
            self._set_type(target, _ANY_TYPES)
        elif target.arity == "optional":
            self._set_type(target, "p.parse_type() if p.at_type() else None")
        else:
            self._set_type(target, f"p.known_types.get({_TOKEN})")
            variable = type_variable(target)
            self.code.line(f"if {variable} is None: {variable} = p.parse_type()", "else: p.pos += 1")

    def functional_type(self, inputs: TypeOf, results: TypeOf) -> None:
        self.code.line("signature = p.parse_function_type()")
        self._share_types(inputs.target, "signature.inputs")
        self._share_types(results.target, "signature.results")

    def _set_type(self, field: Field, read: str) -> None:
        self._typed.add(field)
        self.code.line(f"{type_variable(field)} = {read}")

    def _share_types(self, target: Field | str, types: str) -> None:
        fields = self.spec.groups[target] if isinstance(target, str) else [target]
        self._typed.update(fields)
        counts = [entry_count(field) for field in fields if field.group == "operands"]
        shares = f"{self.name_of(_shared_out)}({self.name_of(fields)}, {types}, [{', '.join(counts)}])"
        self.code.line(f"[{', '.join(map(type_variable, fields))}] = {shares}")

    # Directives.

    def custom(self, directive: type[Directive], arguments: list[Any]) -> None:
        given = ["p", *(self._read_earlier(each.inner) for each in arguments if isinstance(each, Ref))]
        returned = [each for each in arguments if not isinstance(each, Ref)]
        variables = ", ".join(map(_variable_of, returned)) or "_"
        self.code.line(f"{variables} = {self.name_of(directive)}.parse({', '.join(given)})")
        for each in returned:
            match each:
                case TypeOf(Field() as field):
                    self._typed.add(field)
                case Variable(AttrField() as field):
                    encoded = f"{self.name_of(field)}.encode({value_variable(field)})"
                    self.code.line(f"if attr := {encoded}: attrs[{field.key!r}] = attr")

    def _read_earlier(self, element: Any) -> str:
        if isinstance(element, Variable) and isinstance(element.field, AttrField):
            return f"{self.name_of(element.field)}.decode(attrs.get({element.field.key!r}))"
        return _variable_of(element)


def _variable_of(element: Any) -> str:
    return value_variable(element.field) if isinstance(element, Variable) else type_variable(element.target)


# What the generated functions call.


def parse_mixed(p: Parser, brackets: str = "[]") -> tuple[list[OperandRef], list[int]]:
    """`[%i, 4]`: its operands, and its entries with DYNAMIC in their places."""
    operands = []

    def entry() -> int:
        if not p.at_operand():
            if not p.at_integer() or p.peek() == str(-DYNAMIC):
                raise p.expected("SSA value or integer")
            return p.parse_integer()
        operands.append(p.parse_operand())
        return DYNAMIC

    return operands, p.parse_list(brackets[0], brackets[1], entry)


def _shared_out(fields: list[ValueField], types: Sequence[Type], counts: list[int]) -> list[Any]:
    """Each field's part of a list of types. Operands have been counted; a result of any length takes what is spare."""
    spare = len(types) - sum(field.arity == "one" for field in fields)
    counts = counts or [1 if field.arity == "one" else max(spare, 0) for field in fields]
    overfull = [field for field, count in zip(fields, counts, strict=True) if count > 1 and field.arity != "many"]
    if sum(counts) != len(types) or overfull:
        raise IRError(f"the number of types ({len(types)}) does not match the number of values")
    remaining, shares = iter(types), list[Any]()
    for field, count in zip(fields, counts, strict=True):
        share = [*islice(remaining, count)]
        shares.append(share if field.arity == "many" else share[0] if share else None)
    return shares
