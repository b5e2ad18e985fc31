"""The base of all attributes and types: immutable, interned, and compared by identity."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, MutableMapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, dataclass_transform
from weakref import WeakValueDictionary

from pyopt.ir import registry

if TYPE_CHECKING:
    from pyopt.ir.builtin.printer import AttrPrinter
    from pyopt.ir.text import Parser

A = TypeVar("A", bound="Attribute")

_PRETTY_BODY = re.compile(r"[A-Za-z][\w.]*(<.*>)?", re.ASCII | re.DOTALL)


def dialect_symbol(sigil: str, dialect: str, body: str) -> str:
    """`#dialect.name<...>` where the body allows it, else `#dialect<...>`."""
    return f"{sigil}{dialect}.{body}" if _PRETTY_BODY.fullmatch(body) else f"{sigil}{dialect}<{body}>"


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


@dataclass_transform(frozen_default=True, eq_default=False)
class Attribute:
    """A compile-time value. A subclass lists its parameters as annotated fields, like a dataclass.

    A dialect's attribute gives `name="dialect.mnemonic"` and defines `parse_body` and `body`.
    """

    mnemonic: ClassVar[str] = ""
    sigil: ClassVar[str] = "#"
    field_names: ClassVar[tuple[str, ...]] = ()
    _interned: ClassVar[MutableMapping[tuple[Any, ...], Any]]

    def __init_subclass__(cls, name: str = "", bulky: bool = False) -> None:
        """`bulky` instances are freed with their last user instead of being kept for the process."""
        own = [field for field, hint in cls.__annotations__.items() if "ClassVar" not in str(hint)]
        inherited = [field for base in cls.__bases__ for field in getattr(base, "field_names", ())]
        cls.field_names = tuple(dict.fromkeys([*inherited, *own]))
        cls._interned = WeakValueDictionary() if bulky else {}
        if name:
            cls.mnemonic = name
            prefix, _, short = name.partition(".")
            registry.dialect(prefix).attributes[cls.sigil + short] = cls

    def __new__(cls, *args: Any, **named: Any) -> Self:
        if not named:
            try:
                found = cls._interned.get(args)
            except TypeError:  # a list stands where a tuple is kept
                args = _frozen(args)
                found = cls._interned.get(args)
            if found is not None:
                return found  # type: ignore[no-any-return]
        given = args
        if len(args) < len(cls.field_names):
            rest = cls.field_names[len(args) :]
            given += tuple([_frozen(named[field]) if field in named else getattr(cls, field) for field in rest])
        if len(given) != len(cls.field_names) or not named.keys() <= set(cls.field_names[len(args) :]):
            raise TypeError(f"{cls.__name__} takes {', '.join(cls.field_names) or 'no parameters'}")
        params = cls.normalize(*given)
        self = cls._interned.get(params)
        if self is None:
            self = object.__new__(cls)
            self.__dict__.update(zip(cls.field_names, params, strict=True))
            self.verify()
            cls._interned[params] = self
        if not named:
            cls._interned[args] = self
        return self

    @classmethod
    def normalize(cls, *params: Any) -> tuple[Any, ...]:
        """Maps the spellings of one value to the same parameters."""
        return params

    def verify(self) -> None:
        """Raises IRError for invalid parameters, so that no invalid instance exists."""

    @property
    def params(self) -> tuple[Any, ...]:
        return tuple([getattr(self, field) for field in self.field_names])

    def expect(self, kind: type[A]) -> A:
        """This attribute, which the caller knows to be a `kind`."""
        assert isinstance(self, kind), f"{self} is not a {kind.__name__}"
        return self

    @cached_property
    def children(self) -> tuple[Attribute, ...]:
        """The attributes and types directly inside this one."""
        found, pending = [], list(reversed(self.params))
        while pending:
            param = pending.pop()
            if isinstance(param, Attribute):
                found.append(param)
            elif isinstance(param, tuple):
                pending += reversed(param)
        return tuple(found)

    def walk(self) -> Iterator[Attribute]:
        """This attribute and each distinct one nested in it, outermost first."""
        seen, pending = set(), [self]
        while pending:
            each = pending.pop()
            if each not in seen:
                seen.add(each)
                yield each
                pending += reversed(each.children)

    def map_children(self, change: Callable[[Attribute], Attribute]) -> Self:
        """The same attribute with `change` applied to each one directly inside it."""

        def changed(param: Any) -> Any:
            if isinstance(param, tuple):
                return tuple([changed(each) for each in param])
            return change(param) if isinstance(param, Attribute) else param

        return type(self)(*changed(self.params)) if self.children else self

    def alias(self) -> str | None:
        """The name under which the printer defines this once at the top of the file."""
        return None

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        """Reads what follows `#dialect.mnemonic`."""
        return cls()

    def body(self, p: AttrPrinter) -> str:
        """What follows `#dialect.mnemonic`, angle brackets included."""
        return ""

    def format(self, p: AttrPrinter) -> str:
        """The whole text. Nested attributes go through `p`, which knows their aliases."""
        prefix, _, short = self.mnemonic.partition(".")
        return dialect_symbol(self.sigil, prefix, short + self.body(p))

    @cached_property
    def _text(self) -> str:
        from pyopt.ir.builtin.printer import AttrPrinter

        return AttrPrinter().attr(self)

    def __str__(self) -> str:
        return self._text

    __repr__ = __str__

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), self.params


class Type(Attribute):
    """The type of a value. A type is also an attribute: itself."""

    sigil: ClassVar[str] = "!"
    # Whether a memref, or a vector, may hold it.
    is_memref_element: ClassVar[bool] = False
    is_vector_element: ClassVar[bool] = False

    @property
    def scalar(self) -> Type:
        """The element type of a shaped type; otherwise the type itself."""
        return self

    def with_scalar(self, scalar: Type) -> Type:
        """The same shape, if any, around another scalar type."""
        return scalar


class TypedAttribute(Attribute):
    """An attribute that can be the value of a constant."""

    if TYPE_CHECKING:

        @property
        def type(self) -> Type: ...
