"""The spellings of January 2026, which had dictionaries for symbol mappings and normal forms on builtin modules."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.dialects import builtin, normalform
from pyopt.dialects.wave.expressions import IndexMapping
from pyopt.dialects.wave.mappings import SymbolMapping
from pyopt.dialects.wave.normal_forms import FULL_FUNC_BOUNDARY, FULL_OP_TYPES, WAVE_FORMS, set_forms
from pyopt.ir import ArrayAttr, Attribute, Block, DictAttr, Op, registry
from pyopt.syntax import Parser

_FORM_SETS = {
    "none": (),
    "full_types": (FULL_FUNC_BOUNDARY, FULL_OP_TYPES),
    **{form.name: (form,) for form in WAVE_FORMS},
}
_Entries = tuple[tuple[str, Attribute], ...]


def _parse_entries(p: Parser, separator: str, value: Callable[[], Attribute]) -> _Entries:
    def entry() -> tuple[str, Attribute]:
        key = p.parse_name()
        p.expect(separator)
        return key, value()

    return tuple(p.parse_list("{", "}", entry))


def parse_dictionary(p: Parser) -> _Entries:
    """`{M = 64}` or `<{M = 64}>`, in the order written."""
    is_bracketed = p.accept("<")
    entries = _parse_entries(p, "=", p.parse_attribute)
    if is_bracketed:
        p.expect(">")
    return entries


def parse_index(p: Parser) -> SymbolMapping:
    """`{M : [symbols] -> (start, step, stride)}`"""

    def mapping() -> Attribute:
        return IndexMapping.parse_parts(p) if p.token == "[" else p.parse_stripped(IndexMapping)

    return SymbolMapping(_parse_entries(p, ":", mapping))


def upgrade_index(op: Op) -> Op:
    """`{index = [{M = #wave.index_mapping<...>}]}` in an attribute dictionary."""
    index = op.attrs.get("index")
    if isinstance(index, ArrayAttr):
        slots = [SymbolMapping(each.entries) if isinstance(each, DictAttr) else each for each in index.elements]
        op.attrs["index"] = ArrayAttr(tuple(slots))
    return op


class _Bounds(Attribute, name="wave.read_write_bounds"):
    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return SymbolMapping(parse_dictionary(p))


def parse_form_set(p: Parser) -> ArrayAttr:
    """`<full_types, index_exprs>`"""
    names = p.parse_list("<", ">", lambda: p.parse_choice(_FORM_SETS))
    return ArrayAttr(tuple(form for name in names for form in _FORM_SETS[name]))


def _upgrade_modules(module: Op) -> None:
    """Moves the contents of each `module attributes {wave.normal_form = ...}` into a `normalform.module`."""
    for op in module.regions[0].walk()[::-1] + [module] if module.regions else ():
        given = op.attrs.get("wave.normal_form")
        forms = given.elements if isinstance(given, ArrayAttr) else (given,)
        if given and isinstance(op, builtin.Module) and len(op.regions) == 1 and set(forms) <= set(WAVE_FORMS):
            del op.attrs["wave.normal_form"]
            inner = normalform.Module(normal_forms=(), body=op.body.take(), loc=op.loc)
            set_forms(inner, [form for form in WAVE_FORMS if form in forms])
            if op is module:
                op.body.insert(Block()).insert(inner)
            else:
                inner.attrs.update(op.attrs)
                op.block.insert(inner, op)
                op.erase()


registry.legacy_upgrades.append(_upgrade_modules)
