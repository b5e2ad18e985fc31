"""Writes a verified op as a file of bytecode."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.bytecode import VERSION
from pyopt.bytecode.layout import PRODUCER, Has, Section, Since
from pyopt.bytecode.primitives import Buffer
from pyopt.bytecode.properties import write_properties
from pyopt.bytecode.use_orders import unusual_orders, write_orders
from pyopt.bytecode.write_tables import Numbering, WriteTables
from pyopt.ir.blocks import Block, Region
from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.builtin.attributes import DictAttr
from pyopt.ir.builtin.blobs import Blob
from pyopt.ir.builtin.locations import UNKNOWN
from pyopt.ir.core import Op
from pyopt.ir.interfaces.symbols import SymbolTable
from pyopt.ir.unregistered import UnregisteredOp
from pyopt.ir.values import Value
from pyopt.syntax.generic_ops import generic_attrs
from pyopt.syntax.source import BYTECODE_MAGIC


def write_bytecode(root: Op, version: int = VERSION, elide_resources: bool = False) -> list[bytes | Blob]:
    """The parts of the file, among which weights are not read yet."""
    root.check(
        not root.operands and not root.results, "cannot be the root of a bytecode file: it has operands or results"
    )
    out, ops, writer = Buffer(), Buffer(), _OpWriter(root, version)
    ops.flagged(1, False)
    writer.write_op(ops, root, 0)
    out.raw(BYTECODE_MAGIC)
    out.number(version)
    out.raw(PRODUCER + b"\0")
    out.section(Section.IR, ops)
    if version >= Since.PROPERTIES:
        out.section(Section.PROPERTIES, writer.property_section())
    writer.tables.write_sections(out, root.external_resources if isinstance(root, SymbolTable) else {}, elide_resources)
    return out.parts


class _OpWriter:
    def __init__(self, root: Op, version: int) -> None:
        self.tables, self._version = WriteTables(version), version
        self._ops = {op: at for at, op in enumerate(root.walk())}
        self._values: dict[Value, int] = {}
        self._blocks: dict[Block, int] = {}
        self._properties = Numbering[bytes]()
        self._described: dict[tuple[object, ...], tuple[int | None, int | None]] = {}

    def property_section(self) -> Buffer:
        b = Buffer()
        b.number(len(self._properties))
        for data in self._properties:
            b.number(len(data))
            b.raw(data)
        return b

    def _orders(self, values: Sequence[Value]) -> dict[int, list[int]]:
        return unusual_orders(values, self._ops) if self._version >= Since.USE_ORDERS else {}

    def _describe(self, op: Op) -> tuple[int | None, int | None]:
        """The numbers of its dictionary and of its properties."""
        own = op.properties if isinstance(op, UnregisteredOp) else None
        attrs = {key: attr for key, attr in generic_attrs(op).items() if key in op.attrs or key in op.spec.inherent}
        key = type(op), own, *attrs.items()
        if key not in self._described:
            b = write_properties(self.tables, op, attrs) if own is None else self._opaque_properties(op, own)
            self._described[key] = (
                self.tables.attribute(DictAttr.of(attrs)) if attrs else None,
                self._properties[b"".join(part[:] for part in b.parts)] if len(b) else None,
            )
        return self._described[key]

    def _opaque_properties(self, op: Op, properties: Attribute) -> Buffer:
        op.check(self._version >= Since.PROPERTIES, f"has properties, which need bytecode version {Since.PROPERTIES}")
        b = Buffer()
        b.number(self.tables.attribute(properties))
        return b

    def write_op(self, b: Buffer, op: Op, first_value: int) -> None:
        """The values in its regions are numbered from `first_value`."""
        tables, orders, (attrs, properties) = self.tables, self._orders(op.results), self._describe(op)
        lists = (
            (Has.RESULTS, [tables.type(result.type) for result in op.results]),
            (Has.OPERANDS, [self._values[operand] for operand in op.operands]),
            (Has.SUCCESSORS, [self._blocks[block] for block in op.successors]),
        )
        mask = Has.ATTRS * (attrs is not None) | Has.PROPERTIES * (properties is not None)
        mask |= Has.USE_ORDERS * bool(orders) | Has.REGIONS * bool(op.regions)
        b.number(tables.op_name(op.name, op.is_registered))
        b.byte(mask | sum([bit for bit, numbers in lists if numbers]))
        for number in (tables.attribute(op.loc.as_attribute()), attrs, properties):
            if number is not None:
                b.number(number)
        for _, numbers in lists:
            if numbers:
                b.listed(numbers)
        if orders:
            write_orders(b, orders, len(op.results))
        if op.regions:
            b.flagged(len(op.regions), op.is_isolated)
            inner = Buffer() if op.is_isolated and self._version >= Since.REGION_SECTIONS else b
            for region in op.regions:
                self._write_region(inner, region, 0 if op.is_isolated else first_value)
            if inner is not b:
                b.section(Section.IR, inner)

    def _write_region(self, b: Buffer, region: Region, first_value: int) -> None:
        b.number(len(region.blocks))
        if not region.blocks:
            return
        values = [
            value
            for block in region.blocks
            for value in (*block.args, *(each for op in block.ops for each in op.results))
        ]
        self._values.update({value: at for at, value in enumerate(values, first_value)})
        self._blocks.update({block: at for at, block in enumerate(region.blocks)})
        b.number(len(values))
        for block in region.blocks:
            ops = block.ops
            b.flagged(len(ops), block.args)
            if block.args:
                self._write_arguments(b, block.args)
            for op in ops:
                self.write_op(b, op, first_value + len(values))

    def _write_arguments(self, b: Buffer, arguments: Sequence[Value]) -> None:
        b.number(len(arguments))
        may_omit = self._version >= Since.OPTIONAL_LOCATIONS
        for argument in arguments:
            if may_omit:
                b.flagged(self.tables.type(argument.type), argument.loc is not UNKNOWN)
            else:
                b.number(self.tables.type(argument.type))
            if argument.loc is not UNKNOWN or not may_omit:
                b.number(self.tables.attribute(argument.loc.as_attribute()))
        if self._version >= Since.USE_ORDERS:
            orders = self._orders(arguments)
            b.byte(Has.USE_ORDERS * bool(orders))
            if orders:
                write_orders(b, orders, len(arguments))
