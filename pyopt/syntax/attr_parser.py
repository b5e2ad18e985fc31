"""Reads types and attributes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from pyopt.diagnostics import IRError, did_you_mean
from pyopt.ir import registry
from pyopt.ir.builtin.attribute import Attribute, Type, TypedAttribute
from pyopt.ir.builtin.attributes import (
    FALSE,
    TRUE,
    UNIT,
    ArrayAttr,
    DictAttr,
    DistinctAttr,
    FloatAttr,
    IntegerAttr,
    OpaqueAttr,
    StringAttr,
    SymbolRefAttr,
)
from pyopt.ir.builtin.elements import Resource
from pyopt.ir.builtin.layouts import StridedLayout
from pyopt.ir.builtin.types import FloatType, FunctionType, IntegralType, NoneType, NumberType, OpaqueType, f64, i64
from pyopt.syntax import parse_elements
from pyopt.syntax.parse_affine import parse_affine_map, parse_integer_set
from pyopt.syntax.parse_locations import parse_location
from pyopt.syntax.parse_types import PARAMETRIC_TYPES, keyword_type, parse_size
from pyopt.syntax.reader import DIGITS, Reader
from pyopt.syntax.source import Source

A = TypeVar("A", bound=Attribute)
T = TypeVar("T", bound=Type)

# A type of more tokens than this is not worth remembering by its text.
_LONGEST_REMEMBERED = 48


def unregistered_hint(dialect: str) -> str:
    if registry.is_upstream(dialect):
        return f"pyopt lacks this part of MLIR's '{dialect}' dialect; --allow-unregistered-dialect passes it through"
    return "if this is intended, use --allow-unregistered-dialect"


class AttrParser(Reader):
    def __init__(self, source: Source, allow_unregistered: bool = False) -> None:
        super().__init__(source)
        self.allow_unregistered = allow_unregistered
        self.aliases: dict[str, Attribute] = {}
        # Types by their text: one token, or several joined with spaces.
        self.known_types: dict[str, Type] = {}
        # Attributes such as `1 : i32`, by their three tokens.
        self._known_numbers: dict[tuple[str, ...], Attribute] = {}
        self.resources: dict[str, Resource] = {}
        self.distinct: dict[int, DistinctAttr] = {}

    def resource(self, name: str) -> Resource:
        return self.resources.setdefault(name, Resource(name))

    def parse_number(self, type: NumberType) -> int:
        """An integer of the type, or the bits of a float of it."""
        return parse_elements.parse_number(self, type)

    # Types.

    def at_type(self) -> bool:
        token = self.token
        return token[0] in "(!" or token in PARAMETRIC_TYPES or keyword_type(token) is not None

    def parse_type(self) -> Type:
        tokens, start = self.tokens, self.pos
        known = self.known_types.get(tokens[start])
        if known is not None:
            self.pos = start + 1
            return known
        texts: dict[int, str] = {}
        if tokens[start] in PARAMETRIC_TYPES:
            # It most likely ends at the first `>`, or with a layout at one of the next.
            end = start
            try:
                while len(texts) < 3:
                    end = tokens.index(">", end, start + _LONGEST_REMEMBERED) + 1
                    text = " ".join(tokens[start:end])
                    if text in self.known_types:
                        self.pos = end
                        return self.known_types[text]
                    texts[end] = text
            except ValueError:
                pass
        self.enter()
        try:
            type = self._parse_new_type()
        except IRError as error:
            raise error.locate(self.location(start)) from None
        self.depth -= 1
        if self.pos in texts:
            self.known_types[texts[self.pos]] = type
        return type

    def _parse_new_type(self) -> Type:
        token = self.token
        if token in PARAMETRIC_TYPES:
            self.expect(token, "<")
            type = PARAMETRIC_TYPES[token](self)
            self.expect(">")
            return type
        if token == "(":
            inputs = self.parse_list("(", ")", self.parse_type)
            self.expect("->")
            return FunctionType(tuple(inputs), tuple(self.parse_result_types()))
        if token[0] == "!" and len(token) > 1:
            return self._parse_dialect_symbol(None).expect(Type)
        simple = keyword_type(token)
        if simple is None:
            raise self.expected("a type")
        self.pos += 1
        self.known_types[token] = simple
        return simple

    def parse_type_of(self, kind: type[T], description: str) -> T:
        at, type = self.pos, self.parse_type()
        if not isinstance(type, kind):
            raise self.error(f"expected {description}, but got '{type}'", at)
        return type

    def parse_types(self) -> list[Type]:
        """One or more, with commas between."""
        return self.parse_separated(self.parse_type)

    def parse_result_types(self) -> list[Type]:
        """One type, or any number in parentheses."""
        return self.parse_list("(", ")", self.parse_type) if self.token == "(" else [self.parse_type()]

    def parse_arrow_types(self) -> list[Type]:
        """`-> types`, if it is there."""
        return self.parse_result_types() if self.accept("->") else []

    def parse_function_type(self) -> FunctionType:
        return self.parse_type_of(FunctionType, "a function type")

    # Attributes.

    def at_attribute(self) -> bool:
        token = self.token
        return (
            token[0] in '"@#[{' or token == "-" or token[0] in DIGITS or token in _KEYWORD_ATTRIBUTES or self.at_type()
        )

    def parse_attribute(self, type: Type | None = None) -> Attribute:
        """With `type`, a literal has that type and is not followed by one."""
        start = self.pos
        text = tuple(self.tokens[start : start + 3]) if type is None else ()
        if text in self._known_numbers:
            self.pos += 3
            return self._known_numbers[text]
        self.enter()
        try:
            attr = self._parse_attribute(type)
        except IRError as error:
            raise error.locate(self.location(start)) from None
        self.depth -= 1
        if text and self.pos == start + 3 and text[0][0] in DIGITS and text[2] in self.known_types:
            self._known_numbers[text] = attr
        return attr

    def _parse_attribute(self, type: Type | None) -> Attribute:
        token = self.token
        first = token[0]
        if first in DIGITS or token == "-":
            return self._parse_number_attribute(type)
        if token in _KEYWORD_ATTRIBUTES:
            self.pos += 1
            return _KEYWORD_ATTRIBUTES[token](self, type)
        if first == "#" and len(token) > 1:
            return self._parse_dialect_symbol(type)
        if first == '"':
            return StringAttr(self.parse_string(), self._parse_trailing_type(type))
        if first == "[":
            return ArrayAttr(tuple(self.parse_list("[", "]", self.parse_attribute)))
        if token == "{":
            return DictAttr.of(self.parse_attr_dict())
        if first == "@":
            root, nested = self.parse_symbol_name(), []
            while self.token == ":" == self.peek():
                self.pos += 2
                nested.append(self.parse_symbol_name())
            return SymbolRefAttr(root, tuple(nested))
        if not self.at_type():
            raise self.expected("attribute value")
        return self.parse_type()

    def _parse_trailing_type(self, given: Type | None) -> Type:
        return given or (self.parse_type() if self.accept(":") else NoneType())

    def _parse_number_attribute(self, type: Type | None) -> Attribute:
        start = self.pos
        self.accept("-")
        literal = self.token
        if literal[0] not in DIGITS:
            raise self.expected("constant integer or floating point value")
        self.pos += 1
        if type is None:
            type = self.parse_type() if self.accept(":") else f64 if "." in literal else i64
        if not isinstance(type, NumberType):
            raise self.error(f"a number is not valid for the type '{type}'", start)
        end, self.pos = self.pos, start
        number = self.parse_number(type)
        self.pos = end
        return (
            FloatAttr(number, type) if isinstance(type, FloatType) else IntegerAttr(number, type.expect(IntegralType))
        )

    def parse_attribute_of(self, kind: type[A], description: str) -> A:
        at, attr = self.pos, self.parse_attribute()
        if not isinstance(attr, kind):
            raise self.error(f"invalid kind of attribute specified: expected {description}", at)
        return attr

    def parse_stripped(self, kind: type[A], description: str = "") -> A:
        """An attribute or type of a known class, whose `#dialect.name` prefix may be left out."""
        if not kind.mnemonic or self.token[0] == kind.sigil:
            return self.parse_attribute_of(kind, description or kind.mnemonic)
        start = self.pos
        self.enter()
        try:
            attr = kind.parse_body(self)
        except IRError as error:
            raise error.locate(self.location(start)) from None
        self.depth -= 1
        if not isinstance(attr, kind):
            raise self.error(f"invalid kind of attribute specified: expected {description or kind.mnemonic}", start)
        return attr

    def parse_attr_dict(self, into: dict[str, Attribute] | None = None) -> dict[str, Attribute]:
        """`{name = value, flag}`, if it is there."""
        attrs = {} if into is None else into

        def entry() -> None:
            at, name = self.pos, self.parse_name()
            if not name or name in attrs:
                raise self.error(
                    f"duplicate key '{name}' in dictionary attribute" if name else "empty attribute name", at
                )
            if "." in name:  # its dialect may have an older spelling to upgrade
                registry.find_dialect(name.partition(".")[0])
            attrs[name] = self.parse_attribute() if self.accept("=") else UNIT

        if self.tokens[self.pos] == "{":
            self.parse_list("{", "}", entry)
        return attrs

    def parse_keyword_attr_dict(self, into: dict[str, Attribute] | None = None) -> dict[str, Attribute]:
        """`attributes {...}`, if it is there."""
        if not self.accept("attributes"):
            return {} if into is None else into
        if self.token != "{":
            raise self.expected("'{'")
        return self.parse_attr_dict(into)

    def _parse_dialect_symbol(self, type: Type | None) -> Attribute:
        """An alias, `#dialect.name...` or `#dialect<name...>`; the same with `!` for a type."""
        start, token = self.pos, self.token
        self.pos += 1
        if token in self.aliases and not (self.token == "<" and self.touches_previous()):
            return self.aliases[token]
        sigil, (prefix, dot, name) = token[0], token[1:].partition(".")
        if not dot and self.token != "<":
            raise self.error(f"undefined symbol alias id '{prefix}'", start)
        owner = registry.find_dialect(prefix)
        known = owner.attributes.get(sigil + (name if dot else self.peek())) if owner else None
        if known is not None:
            self.pos += 0 if dot else 2
            attr = known.parse_body(self)
            if not dot:
                self.expect(">")
                if isinstance(attr, TypedAttribute):  # the long form has its type outside the brackets
                    self._parse_trailing_type(type)
            return attr
        what = "type" if sigil == "!" else "attribute"
        if owner and not owner.partial:
            hint = did_you_mean(name, [each[1:] for each in owner.attributes if each[0] == sigil])
            raise self.error(f"unknown {what} '{name or self.peek()}' in dialect '{prefix}'{hint}", start)
        if not self.allow_unregistered:
            raise self.error(f"{what} '{token}' belongs to an unregistered dialect; {unregistered_hint(prefix)}", start)
        body = self.parse_verbatim() if self.token == "<" and (not dot or self.touches_previous()) else ""
        text = name + body if dot else body[1:-1]
        return OpaqueType(prefix, text) if sigil == "!" else OpaqueAttr(prefix, text, self._parse_trailing_type(type))

    def parse_distinct(self) -> Attribute:
        self.expect("[")
        at, number = self.pos, self.parse_integer()
        self.expect("]", "<")
        referenced = UNIT if self.token == ">" else self.parse_attribute()
        self.expect(">")
        attr = self.distinct.setdefault(number, DistinctAttr(object(), referenced))
        if attr.referenced is not referenced:
            raise self.error(f"referenced attribute does not match previous definition: {attr.referenced}", at)
        return attr


_ReadAttribute = Callable[[AttrParser, Type | None], Attribute]


def _enclosed(brackets: str, read: Callable[[AttrParser], Attribute]) -> _ReadAttribute:
    return lambda p, _: p.parse_enclosed(brackets, lambda: read(p))


def _strided(p: AttrParser) -> Attribute:
    strides = tuple(p.parse_list("[", "]", lambda: parse_size(p)))
    if not p.accept(","):
        return StridedLayout(strides)
    p.expect("offset", ":")
    return StridedLayout(strides, parse_size(p))


# What follows each keyword that starts an attribute.
_KEYWORD_ATTRIBUTES: dict[str, _ReadAttribute] = {
    "true": lambda p, _: TRUE,
    "false": lambda p, _: FALSE,
    "unit": lambda p, _: UNIT,
    "dense": parse_elements.parse_dense,
    "dense_resource": parse_elements.parse_dense_resource,
    "sparse": parse_elements.parse_sparse,
    "array": parse_elements.parse_dense_array,
    "distinct": lambda p, _: p.parse_distinct(),
    "affine_map": _enclosed("<>", parse_affine_map),
    "affine_set": _enclosed("<>", parse_integer_set),
    "strided": _enclosed("<>", _strided),
    "loc": _enclosed("()", parse_location),
}
