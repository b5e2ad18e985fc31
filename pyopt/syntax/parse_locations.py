"""Reads what stands inside `loc(...)`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt.ir.builtin.locations import UNKNOWN, CallSiteLoc, FileLoc, FusedLoc, LocationAttr, NameLoc

if TYPE_CHECKING:
    from pyopt.syntax.attr_parser import AttrParser


def parse_location(p: AttrParser) -> LocationAttr:
    p.enter()
    location = _location(p)
    p.depth -= 1
    return location


def _location(p: AttrParser) -> LocationAttr:
    if p.token[0] == '"':
        return _name_or_file(p)
    if p.token[0] == "#":
        at, attr = p.pos, p.parse_attribute()
        if not isinstance(attr, LocationAttr):
            raise p.error(f"expected location attribute, but got {attr}", at)
        return attr
    if p.accept("callsite"):
        p.expect("(")
        callee = parse_location(p)
        p.expect("at")
        caller = parse_location(p)
        p.expect(")")
        return CallSiteLoc(callee, caller)
    if p.accept("fused"):
        metadata = None
        if p.accept("<"):
            metadata = p.parse_attribute()
            p.expect(">")
        return FusedLoc.of(p.parse_list("[", "]", lambda: parse_location(p)), metadata)
    if not p.accept("unknown"):
        raise p.expected("location instance")
    return UNKNOWN


def _name_or_file(p: AttrParser) -> LocationAttr:
    name = p.parse_string()
    if p.accept(":"):
        line = p.parse_integer()
        column = p.parse_integer() if p.accept(":") else 0
        if not p.accept("to"):
            return FileLoc(name, line, column)
        end_line = line if p.token == ":" else p.parse_integer()
        p.expect(":")
        return FileLoc(name, line, column, (end_line, p.parse_integer()))
    child: LocationAttr = UNKNOWN
    if p.accept("("):
        child = parse_location(p)
        p.expect(")")
    return NameLoc(name, child)
