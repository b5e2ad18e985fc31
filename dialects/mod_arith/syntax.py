"""Pieces of syntax that `mod_arith`, `rns` and `polynomial` share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from pyopt.ir import Attribute
from pyopt.syntax import Parser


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


def parse_properties(p: Parser, **readers: Callable[[], Attribute]) -> tuple[Attribute | None, ...]:
    """An op's `<key = value>` list, which older programs leave out to write the same in the attribute dictionary."""
    found = parse_struct(p, readers) if p.token == "<" else {}
    return tuple(map(found.get, readers))
