"""Enumerations as attribute kinds, each made from one row of keywords. In Python a case is its keyword."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import new_class
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, cast

from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.builtin.attributes import IntegerAttr, name_text
from pyopt.ir.builtin.types import IntegralType, i64
from pyopt.ir.declaration.attr_kinds import AttrKind

if TYPE_CHECKING:
    from pyopt.ir.builtin.printer import AttrPrinter
    from pyopt.ir.text import Parser

E = TypeVar("E", bound=str)
V = TypeVar("V")


class IntegerEnum(AttrKind[str]):
    """An enumeration stored as a plain integer attribute, such as a comparison's predicate."""

    def __init__(self, cases: Iterable[str] | Mapping[str, int], type: IntegralType = i64) -> None:
        numbers = cases if isinstance(cases, Mapping) else {case: at for at, case in enumerate(cases)}
        self._attrs: dict[str, Attribute] = {case: IntegerAttr(number, type) for case, number in numbers.items()}
        self._cases = {attr: case for case, attr in self._attrs.items()}
        self.description = f"one of {', '.join(numbers)}"

    def matches(self, attr: Attribute) -> bool:
        return attr in self._cases

    def wrap(self, value: str) -> Attribute:
        return self._attrs[value]

    def unwrap(self, attr: Attribute) -> str:
        return self._cases[attr]

    def starts(self, p: Parser) -> bool:
        return p.token.strip('"') in self._attrs

    def parse(self, p: Parser) -> Attribute:
        return self._attrs[p.parse_choice(self._attrs)]

    def text(self, p: AttrPrinter, attr: Attribute) -> str:
        return name_text(self._cases[attr])


class EnumAttr(Attribute):
    """The attribute class behind an `Enum` or `Flags`."""

    kind: ClassVar[_DialectEnum[Any]]
    value: Any

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        if cls.kind.bracketed:
            p.expect("<")
        value = cls.kind.parse_value(p)
        if cls.kind.bracketed:
            p.expect(">")
        return cls(value)

    def body(self, p: AttrPrinter) -> str:
        text = self.kind.value_text(self.value)
        return f"<{text}>" if self.kind.bracketed else f" {text}"


class _DialectEnum(AttrKind[V]):
    def __init__(self, name: str, bracketed: bool) -> None:
        self.description = f"#{name} attribute"
        self.bracketed = bracketed
        self.cls: type[EnumAttr] = new_class("EnumAttr", (EnumAttr,), {"name": name})
        self.cls.kind = self

    def parse_value(self, p: Parser) -> V:
        raise NotImplementedError

    def value_text(self, value: V) -> str:
        raise NotImplementedError

    def matches(self, attr: Attribute) -> bool:
        return type(attr) is self.cls

    def unwrap(self, attr: EnumAttr) -> V:
        return attr.value  # type: ignore[no-any-return]

    def starts(self, p: Parser) -> bool:
        return p.token[0] in "<#"

    def parse(self, p: Parser) -> Attribute:
        return cast(Attribute, p.parse_stripped(self.cls, self.description))

    def text(self, p: AttrPrinter, attr: EnumAttr) -> str:
        return attr.body(p).lstrip()


class Enum(_DialectEnum[E], Generic[E]):
    """One case of several: `#vector.kind<add>`, or when not `bracketed`, `#gpu<dim x>`. `cases` may be a StrEnum."""

    def __init__(self, name: str, cases: Iterable[E], bracketed: bool = True) -> None:
        super().__init__(name, bracketed)
        self.cases = {str(case): case for case in cases}

    def wrap(self, value: str) -> Attribute:
        return self.cls(self.cases[value])

    def starts(self, p: Parser) -> bool:
        return super().starts(p) if self.bracketed else p.token in self.cases

    def parse_value(self, p: Parser) -> E:
        return self.cases[p.parse_choice(self.cases)]

    def value_text(self, value: E) -> str:
        return name_text(str(value))


class Flags(_DialectEnum[frozenset[str]]):
    """A set of cases: `#arith.overflow<nsw, nuw>`. `every` is a keyword that stands for all of them."""

    def __init__(self, name: str, cases: Iterable[str], separator: str = ", ", every: str | None = None) -> None:
        super().__init__(name, bracketed=True)
        self.cases = tuple(cases)
        self._separator = separator
        self._every = every
        self._keywords = {
            "none": (),
            **{case: (case,) for case in self.cases},
            **({every: self.cases} if every else {}),
        }

    def wrap(self, value: Iterable[str]) -> Attribute:
        return self.cls(frozenset(case for keyword in value for case in self._keywords[keyword]))

    def parse_value(self, p: Parser) -> frozenset[str]:
        chosen = set(self._keywords[p.parse_choice(self._keywords)])
        while p.accept(self._separator.strip()):
            chosen.update(self._keywords[p.parse_choice(self._keywords)])
        return frozenset(chosen)

    def value_text(self, value: frozenset[str]) -> str:
        if self._every and len(value) == len(self.cases):
            return self._every
        return self._separator.join(case for case in self.cases if case in value) or "none"
