"""An op's own attributes, which bytecode lists without their names: in the order of those, and segment sizes last."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from pyopt.bytecode.layout import Since
from pyopt.bytecode.primitives import Buffer, Cursor
from pyopt.bytecode.read_tables import ReadTables
from pyopt.bytecode.write_tables import WriteTables
from pyopt.ir import registry
from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.builtin.attributes import UNIT, DenseArrayAttr, IntegerAttr
from pyopt.ir.builtin.types import i32
from pyopt.ir.core import Op
from pyopt.ir.declaration.spec import SEGMENT_SIZES
from pyopt.memo import cache

# "absent" is an attribute that is no property upstream. A "byte" is a unit attribute that is written as 0 or 1, and a
# "number" an i32 that is written as its value.
Form = Literal["required", "optional", "absent", "byte", "number", "segments"]

# `property_forms.add(SomeOp, {name: form})`, in the dialect's `bytecode` module, says where upstream's op has other
# properties than the declaration suggests.
property_forms: registry.OpTable[Mapping[str, Form]] = registry.OpTable("bytecode")


def _is_attribute(form: Form) -> bool:
    return form in ("required", "optional")


@cache
def forms_of(kind: type[Op], version: int) -> dict[str, Form]:
    forms: dict[str, Form] = {
        key: "required" if each.is_required else "optional" for key, each in kind.spec.attributes.items()
    }
    for changes in reversed(property_forms.all_for(kind)):
        forms.update(changes)
    if kind.spec.is_segmented:
        forms[SEGMENT_SIZES] = "segments" if version >= Since.SEGMENT_ARRAYS else "required"
    order = sorted(forms, key=lambda key: (forms[key] == "segments", not _is_attribute(forms[key]), key))
    return {key: forms[key] for key in order if forms[key] != "absent"}


@cache
def forms_to_write(kind: type[Op], version: int) -> dict[str, Form]:
    """Empty where the op may be declared otherwise by its reader. Any reader takes attributes from the dictionary."""
    owner = registry.find_dialect(kind.dialect)
    if version < Since.PROPERTIES or owner is None or not registry.is_upstream(kind.dialect):
        return {}
    return {} if owner.partial and not property_forms.get(kind) else forms_of(kind, version)


def read_properties(c: Cursor, tables: ReadTables, kind: type[Op]) -> dict[str, Attribute]:
    found: dict[str, Attribute | None] = {}
    for key, form in forms_of(kind, tables.version).items():
        if form == "number":
            found[key] = IntegerAttr(c.number(), i32)
        elif form == "segments":
            found[key] = _read_segments(c, len(kind.spec.operands))
        elif form == "byte":
            found[key] = UNIT if c.byte() else None
        else:
            found[key] = tables.attribute(c) if form == "required" else tables.optional_attribute(c)
    c.expect_end()
    return {key: attr for key, attr in found.items() if attr is not None}


def _read_segments(c: Cursor, length: int) -> DenseArrayAttr:
    count, is_sparse = c.flagged()
    width = c.number() if is_sparse and count else 0
    c.require(width <= 8, "the positions of segment sizes have more than 8 bits")
    numbers = c.times(count, c.number)
    sizes = {number % (1 << width): number >> width for number in numbers} if is_sparse else dict(enumerate(numbers))
    c.require(max(sizes, default=0) < length, "there are too many segment sizes")
    return DenseArrayAttr(i32, tuple([sizes.get(at, 0) for at in range(length)]))


def write_properties(tables: WriteTables, op: Op, attrs: dict[str, Attribute]) -> Buffer:
    """Takes them out of `attrs`."""
    b = Buffer()
    for key, form in forms_to_write(type(op), tables.version).items():
        attr = attrs.pop(key, None if form == "optional" else op.spec.defaults.get(key))
        if form == "byte":
            b.byte(attr is UNIT)
        elif attr is None:
            op.check(form == "optional", f"cannot be written as bytecode without its attribute '{key}'")
            b.number(0)
        elif form == "number":
            b.number(attr.expect(IntegerAttr).unsigned)
        elif form == "segments":
            b.flagged(len(sizes := attr.expect(DenseArrayAttr).values), False)
            for size in sizes:
                b.number(size)
        elif form == "optional":
            b.flagged(tables.attribute(attr), True)
        else:
            b.number(tables.attribute(attr))
    for key, form in forms_of(type(op), tables.version).items():
        # mlir-opt would keep such a one as an attribute of no meaning.
        if form in ("byte", "number") and attrs.get(key, UNIT) is op.spec.defaults.get(key):
            del attrs[key]
    return b
