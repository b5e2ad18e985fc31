"""Reads an op's format string, in the language of MLIR's `assemblyFormat`, into a list of elements.

Every run reads some of these, and importing lark and building its tables would double the time to start.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pyopt.diagnostics import IRError, did_you_mean
from pyopt.ir.declaration.fields import Field, Operands
from pyopt.ir.declaration.spec import OpSpec

if TYPE_CHECKING:
    from pyopt.syntax.parser import Parser

_TOKEN = re.compile(r"`[^`]*`|\$?[\w-]+|\S")


class Directive:
    """Irregular syntax inside a format: `custom<Name>($a, type($b), ref($c))` runs the subclass called Name.

    `parse(p, *refs)` gets the `ref` arguments, which were read earlier, and returns the others (a tuple, if several).
    `print(p, *arguments)` gets all of them, and returns text. An attribute is its Python value, and None if absent;
    an operand is an `OperandRef` when read and a `Value` when printed; a variadic field is a list.
    """

    by_name: ClassVar[dict[str, type[Directive]]] = {}
    parse: ClassVar[Any]
    print: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        known = Directive.by_name.setdefault(cls.__name__, cls)
        assert known.__module__ == cls.__module__, f"{known.__module__} already has a directive {cls.__name__}"

    @staticmethod
    def starts(p: Parser) -> bool:
        """Whether it is next; needed only where it opens an optional group."""
        raise NotImplementedError


class Literal(NamedTuple):
    """A keyword or punctuation; or "", " " or "\\n", which only steer the spacing."""

    text: str

    @property
    def is_spacing(self) -> bool:
        return self.text in ("", " ", "\\n")


class Variable(NamedTuple):
    field: Field
    qualified: bool = False


class TypeOf(NamedTuple):
    """The types of one field, or of all the operands or results."""

    target: Field | str


class FunctionalType(NamedTuple):
    inputs: TypeOf
    results: TypeOf


class AttrDict(NamedTuple):
    keyword: str


class Ref(NamedTuple):
    inner: Any


class Custom(NamedTuple):
    directive: type[Directive]
    arguments: list[Any]


class Group(NamedTuple):
    """`( ... $anchor^ ... )?`, with `: ( ... )` before the `?` for what stands there otherwise."""

    elements: list[Any]
    anchor: Any
    otherwise: list[Any]


class AnyOrder(NamedTuple):
    """`oilist(`a` $a | `b` $b)`: optional clauses, each at most once."""

    clauses: list[list[Any]]


def read_format(text: str, spec: OpSpec) -> list[Any]:
    reader = _FormatReader(text, spec)
    elements = reader.sequence()[0]
    parts = leaves(elements)
    shown = {part.field for part in parts if isinstance(part, Variable)}
    for name, field in spec.fields.items():
        is_always_empty = isinstance(field, Operands) and field.derived is not None and not field.derived.sources
        if field.group not in ("attrs", "results") and field not in shown and not is_always_empty:
            raise reader.error(f"${name} is missing")
    if not any(isinstance(part, AttrDict) for part in parts):
        raise reader.error("attr-dict is missing, so printing would lose attributes")
    return elements


class _FormatReader:
    def __init__(self, text: str, spec: OpSpec) -> None:
        self._pending = ["", *reversed(_TOKEN.findall(text))]
        self._spec = spec

    def _accept(self, token: str) -> bool:
        return self._pending[-1] == token and bool(self._pending.pop())

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self.error(f"expected '{token}' before '{self._pending[-1]}'")

    def error(self, message: str) -> IRError:
        return IRError(f"in the syntax of {self._spec.op_name}: {message}")

    def sequence(self) -> tuple[list[Any], Any]:
        """The elements up to a closing bracket, and the one marked as the anchor."""
        elements, anchor = [], None
        while self._pending[-1] not in ("", ")", "|"):
            elements.append(self._element())
            if self._accept("^"):
                anchor = elements[-1]
        return elements, anchor

    def _arguments(self) -> list[Any]:
        self._expect("(")
        arguments = [self._element()]
        while self._accept(","):
            arguments.append(self._element())
        self._expect(")")
        return arguments

    def _element(self) -> Any:
        token = self._pending.pop()
        if token.startswith("`"):
            return Literal(token[1:-1])
        if token.startswith("$") and token[1:] in self._spec.fields:
            return Variable(self._spec.fields[token[1:]])
        match token:
            case "operands" | "results":
                return TypeOf(token)
            case "attr-dict" | "attr-dict-with-keyword":
                return AttrDict("attributes" if token.endswith("keyword") else "")
            case "type":
                return _type_of(*self._arguments())
            case "functional-type":
                return FunctionalType(*map(_type_of, self._arguments()))
            case "qualified":
                (inner,) = self._arguments()
                return Variable(inner.field, qualified=True) if isinstance(inner, Variable) else inner
            case "ref":
                return Ref(*self._arguments())
            case "custom":
                self._expect("<")
                if self._pending[-1] not in Directive.by_name:
                    raise self.error(f"there is no Directive called {self._pending[-1]}")
                directive = Directive.by_name[self._pending.pop()]
                self._expect(">")
                return Custom(directive, self._arguments())
            case "oilist":
                self._expect("(")
                clauses = [self.sequence()[0]]
                while self._accept("|"):
                    clauses.append(self.sequence()[0])
                self._expect(")")
                return AnyOrder(clauses)
            case "(":
                return self._group()
        raise self.error(f"unknown element '{token}'{did_you_mean(token, [f'${name}' for name in self._spec.fields])}")

    def _group(self) -> Group:
        (elements, anchor), otherwise = self.sequence(), []
        self._expect(")")
        if self._accept(":"):
            self._expect("(")
            otherwise = self.sequence()[0]
            self._expect(")")
        self._expect("?")
        if anchor is None:
            raise self.error("an optional group needs an anchor, marked with ^")
        return Group(elements, anchor, otherwise)


def _type_of(element: Variable | TypeOf) -> TypeOf:
    return element if isinstance(element, TypeOf) else TypeOf(element.field)


def leaves(elements: list[Any]) -> list[Any]:
    """The elements, with groups, lists and directives opened up."""
    found = []
    for element in elements:
        match element:
            case Group(inner, _, otherwise):
                found += leaves([*inner, *otherwise])
            case AnyOrder(clauses):
                found += leaves([each for clause in clauses for each in clause])
            case Custom(_, arguments):
                found += leaves(arguments)
            case FunctionalType(inputs, results):
                found += [inputs, results]
            case _:
                found.append(element)
    return found
