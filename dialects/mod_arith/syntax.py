"""Pieces of syntax that `mod_arith`, `rns` and `polynomial` share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, ClassVar

from pyopt.ir import Attribute, AttrKind, Type
from pyopt.syntax import Directive, Parser, Printer


def parse_struct(
    p: Parser, readers: Mapping[str, Callable[[], Attribute]], required: Collection[str] = ()
) -> dict[str, Attribute]:
    """`<key = value, ...>` in any order, each value read by the reader of its key."""
    start, found = p.pos, dict[str, Attribute]()

    def entry() -> None:
        at, key = p.pos, p.parse_choice(readers)
        if key in found:
            raise p.error(f"duplicate parameter '{key}'", at)
        p.expect("=")
        found[key] = readers[key]()

    p.parse_list("<", ">", entry)
    for key in required:
        if key not in found:
            raise p.error(f"missing required parameter '{key}'", start)
    return found


class PropertyList(Directive):
    """An op's `<key = value>` list, which older programs leave out to write the same in the attribute dictionary."""

    kinds: ClassVar[Mapping[str, AttrKind[Any]]]

    @staticmethod
    def starts(p: Parser) -> bool:
        return p.token == "<"

    @classmethod
    def parse(cls, p: Parser) -> tuple[Attribute | None, ...] | Attribute | None:
        readers = {key: partial(kind.parse, p) for key, kind in cls.kinds.items()}
        values = tuple(map((parse_struct(p, readers) if cls.starts(p) else {}).get, readers))
        return values if len(values) > 1 else values[0]

    @classmethod
    def print(cls, p: Printer, *values: object) -> str:
        pairs = zip(cls.kinds.items(), values, strict=True)
        return f"<{', '.join(f'{key} = {kind.text(p, kind.wrap(value))}' for (key, kind), value in pairs)}>"


class BareType(Directive):
    """A type of one `kind` without its name, or any type in full."""

    kind: ClassVar[type[Type]]

    @classmethod
    def parse(cls, p: Parser) -> Type:
        return p.parse_stripped(cls.kind) if p.token == "<" else p.parse_type()

    @staticmethod
    def print(p: Printer, type: Type) -> str:
        return p.stripped(type)
