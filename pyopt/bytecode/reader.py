"""Reads a file of bytecode into ops."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pyopt.bytecode import VERSION
from pyopt.bytecode.layout import PRODUCER, Has, Section, Since
from pyopt.bytecode.primitives import Cursor
from pyopt.bytecode.properties import read_properties
from pyopt.bytecode.read_tables import OpName, ReadTables
from pyopt.bytecode.use_orders import Order, apply_order, read_orders
from pyopt.diagnostics import MAX_NESTING, IRError
from pyopt.input_files import Contents
from pyopt.ir.blocks import Block, Region
from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.builtin.attributes import DictAttr
from pyopt.ir.builtin.locations import UNKNOWN, FileLoc, LocationAttr
from pyopt.ir.builtin.types import NoneType
from pyopt.ir.core import Op
from pyopt.ir.values import Value
from pyopt.syntax.generic_ops import finish_generic, generic_class
from pyopt.syntax.parse_file import root_of
from pyopt.syntax.source import BYTECODE_MAGIC


def read_bytecode(contents: Contents, name: str, allow_unregistered: bool, implicit_module: bool) -> Op:
    """The file's module, not yet verified."""
    try:
        c = Cursor(contents, len(BYTECODE_MAGIC), len(contents), "the file")
        version = c.number()
        if version > VERSION:
            raise IRError(f"the bytecode has version {version}, and pyopt reads up to version {VERSION}")
        producer = bytes(iter(c.byte, 0))
        sections = _read_sections(c, version)
        tables = ReadTables(sections, version, allow_unregistered, shares_distinct=producer == PRODUCER)
        top = _OpReader(sections, tables, allow_unregistered).read_all(sections[Section.IR])
        return root_of(top, name, tables.external, implicit_module)
    except IRError as error:
        raise error.locate(FileLoc(name, 0, 0)) from None


def _read_sections(c: Cursor, version: int) -> dict[Section, Cursor]:
    sections: dict[Section, Cursor] = {}
    while c.left:
        kind, cursor = c.section()
        c.require(sections.setdefault(kind, cursor) is cursor, f"{kind.title} comes twice")
    resources = {Section.RESOURCES, Section.RESOURCE_SIZES}
    optional = {Section.DIALECT_VERSION, *(resources if resources.isdisjoint(sections) else ())}
    for kind in Section:
        is_needed = kind not in optional and (kind is not Section.PROPERTIES or version >= Since.PROPERTIES)
        c.require(kind in sections or not is_needed, f"{kind.title} is missing; the file may be cut short")
    return sections


class _OpReader:
    def __init__(self, sections: Mapping[Section, Cursor], tables: ReadTables, allow_unregistered: bool) -> None:
        self._tables, self._version, self._allow_unregistered = tables, tables.version, allow_unregistered
        self._classes: dict[OpName, type[Op]] = {}
        c = sections.get(Section.PROPERTIES)
        self._property_data = c.listed(lambda: c.part(c.number(), "an op's properties")) if c and c.left else []
        self._properties: dict[tuple[OpName, Cursor], Attribute | None] = {}
        # The values in sight, by number. One that is not defined yet is None, or a stand-in once it is used.
        self._values: list[Value | None] = []
        self._next_value = 0
        # Each block and each value takes a byte, so all regions together cannot announce more than this.
        self._room = sections[Section.IR].left
        self._depth = 0
        # Every op in the order of the text, with its properties.
        self._ops: dict[Op, Attribute | None] = {}
        self._orders: dict[Value, Order] = {}

    def read_all(self, c: Cursor) -> Block:
        top = Block()
        self._read_block(c, top, ())
        c.require(not top.args, "the top level has arguments")
        c.expect_end()
        for op, properties in self._ops.items():
            finish_generic(op, properties)
        numbers = {op: at for at, op in enumerate(self._ops)} if self._orders else {}
        for value, order in self._orders.items():
            apply_order(value, order, numbers)
        return top

    def _reserve(self, c: Cursor, count: int) -> int:
        self._room -= count
        c.require(self._room >= 0, "there are more regions, blocks or values than bytes")
        return count

    def _read_region(self, c: Cursor, region: Region) -> None:
        blocks = [region.insert(Block()) for _ in range(self._reserve(c, c.number()))]
        if not blocks:
            return
        outer_next, start = self._next_value, len(self._values)
        self._values += [None] * self._reserve(c, c.number())
        self._next_value = start
        for block in blocks:
            self._read_block(c, block, blocks)
        c.require(self._next_value == len(self._values), "a region defines fewer values than it announces")
        del self._values[start:]
        self._next_value = outer_next

    def _read_block(self, c: Cursor, block: Block, siblings: Sequence[Block]) -> None:
        count, has_arguments = c.flagged()
        if has_arguments:
            for _ in range(c.number()):
                at, has_location = c.flagged() if self._version >= Since.OPTIONAL_LOCATIONS else (c.number(), True)
                type = self._tables.type(c, at=at)
                block.add_arg(type, self._tables.attribute(c, LocationAttr) if has_location else UNKNOWN)
            self._define(c, block.args)
            if self._version >= Since.USE_ORDERS and c.byte():
                self._orders.update(read_orders(c, block.args))
        for _ in range(count):
            block.insert(self._read_op(c, siblings))

    def _define(self, c: Cursor, values: Sequence[Value]) -> None:
        for value in values:
            c.require(self._next_value < len(self._values), "a region defines more values than it announces")
            if stand_in := self._values[self._next_value]:
                stand_in.replace_uses(value)
                self._orders.setdefault(value, {})
            self._values[self._next_value] = value
            self._next_value += 1

    def _operand(self, c: Cursor) -> Value:
        at = c.number()
        value = self._values[at] = c.pick(self._values, "value", at) or Value(NoneType())
        return value

    def _read_op(self, c: Cursor, siblings: Sequence[Block]) -> Op:
        tables = self._tables
        name, mask = c.pick(tables.op_names, "op name"), c.byte()
        if name not in self._classes:
            self._classes[name] = generic_class(name.name, self._allow_unregistered)
        loc = tables.attribute(c, LocationAttr)
        attrs = dict(tables.attribute(c, DictAttr).entries) if mask & Has.ATTRS else {}
        properties = self._read_properties(c, name) if mask & Has.PROPERTIES else None
        types = c.listed(lambda: tables.type(c)) if mask & Has.RESULTS else ()
        operands = c.listed(lambda: self._operand(c)) if mask & Has.OPERANDS else ()
        successors = c.listed(lambda: c.pick(siblings, "block")) if mask & Has.SUCCESSORS else ()
        op = self._classes[name].create(operands, types, attrs, (), successors, loc)
        self._ops[op] = properties
        self._define(c, op.results)
        if mask & Has.USE_ORDERS:
            self._orders.update(read_orders(c, op.results))
        if mask & Has.REGIONS:
            self._read_regions(c, op)
        return op

    def _read_regions(self, c: Cursor, op: Op) -> None:
        count, is_isolated = c.flagged()
        op.regions, outer = [Region() for _ in range(self._reserve(c, count))], self._values
        self._depth += 1
        c.require(self._depth <= MAX_NESTING, f"regions are nested more than {MAX_NESTING} deep")
        has_section = is_isolated and self._version >= Since.REGION_SECTIONS
        inner, self._values = c.section_of(Section.IR) if has_section else c, [] if is_isolated else outer
        for region in op.regions:
            region.parent = op
            self._read_region(inner, region)
        if has_section:
            inner.expect_end()
        self._values, self._depth = outer, self._depth - 1

    def _read_properties(self, c: Cursor, name: OpName) -> Attribute | None:
        data, kind = c.pick(self._property_data, "list of properties"), self._classes[name]
        if (name, data) not in self._properties:
            if name.was_registered and not kind.is_registered:
                raise IRError(f"cannot read the properties of '{name.name}' from bytecode, since pyopt lacks that op")
            own = data.copy(f"the properties of '{name.name}'")
            found = (
                DictAttr.of(read_properties(own, self._tables, kind))
                if name.was_registered
                else self._tables.attribute(own)
            )
            self._properties[name, data] = found
        return self._properties[name, data]
