"""Numbers what the ops refer to, in the order in which it is met, and writes the sections that hold it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import TypeVar

from pyopt.bytecode.codes import Row, codes_of
from pyopt.bytecode.layout import ResourceKind, Section, Since
from pyopt.bytecode.primitives import Buffer
from pyopt.diagnostics import require
from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.attributes import OpaqueAttr
from pyopt.ir.builtin.blobs import Blob
from pyopt.ir.builtin.elements import Resource
from pyopt.ir.builtin.printer import AttrPrinter
from pyopt.ir.builtin.types import OpaqueType
from pyopt.memo import cache
from pyopt.syntax.parse_elements import parse_hex_data
from pyopt.syntax.reader import Reader
from pyopt.syntax.source import Source

T = TypeVar("T")

# A blob is padded to its alignment.
_LARGEST_ALIGNMENT = 1 << 20


class Numbering(dict[T, int]):
    def __missing__(self, item: T) -> int:
        return self.setdefault(item, len(self))


@cache
def _rows_for(kind: type[Attribute], dialect: str, as_type: bool) -> list[tuple[int, Row]]:
    return [(code, row) for code, row in codes_of(dialect, as_type).items() if issubclass(kind, row.kind)]


def _dialect_of(attr: Attribute, as_type: bool) -> str:
    """A type that stands for an attribute is a builtin one."""
    own = attr.dialect if isinstance(attr, OpaqueAttr | OpaqueType) else attr.mnemonic.partition(".")[0]
    return own if own and isinstance(attr, Type) == as_type else "builtin"


def _terminated(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape") + b"\0"


class WriteTables:
    def __init__(self, version: int) -> None:
        self.version = version
        self._strings, self._dialects = Numbering[str](), Numbering[str]()
        self._attributes, self._types = Numbering[Attribute](), Numbering[Attribute]()
        self._resources, self._op_names = Numbering[Resource](), Numbering[tuple[str, bool]]()
        self.string: Callable[[str], int] = self._strings.__getitem__
        self.resource: Callable[[Resource], int] = self._resources.__getitem__
        # By an entry and whether it is a type: its dialect, whether it is binary, and its bytes.
        self._encoded: dict[tuple[Attribute, bool], tuple[str, bool, Buffer]] = {}
        self._printer = AttrPrinter()

    def op_name(self, name: str, is_registered: bool) -> int:
        return self._op_names[name, is_registered]

    def attribute(self, attr: Attribute) -> int:
        if attr not in self._attributes:
            self._encode(attr, as_type=False)
        return self._attributes[attr]

    def type(self, type: Type) -> int:
        if type not in self._types:
            self._encode(type, as_type=True)
        return self._types[type]

    def _encode(self, attr: Attribute, as_type: bool) -> None:
        b, dialect = Buffer(), _dialect_of(attr, as_type)
        for code, row in _rows_for(attr.__class__, dialect, as_type):
            if row.applies(attr):
                b.number(code)
                for field, value in zip(row.fields, row.parts(attr), strict=True):
                    field.write(b, self, value)
                self._encoded[attr, as_type] = dialect, True, b
                return
        b.raw(_terminated(self._printer.attr(attr)))
        self._encoded[attr, as_type] = dialect, False, b

    def write_sections(self, out: Buffer, external: Mapping[str, Mapping[str, str]], elide_resources: bool) -> None:
        """Each may add to the tables of those after it."""
        self._write_entries(out)
        self._write_resources(out, external, elide_resources)
        self._write_dialects(out)
        b, strings = Buffer(), [*map(_terminated, self._strings)]
        b.listed([len(each) for each in reversed(strings)])
        b.raw(b"".join(strings))
        out.section(Section.STRINGS, b)

    def _write_groups(self, b: Buffer, items: Iterable[tuple[str, int]]) -> None:
        for dialect, run in groupby(items, lambda item: item[0]):
            b.number(self._dialects[dialect])
            b.listed([number for _, number in run])

    def _write_entries(self, out: Buffer) -> None:
        sizes, data = Buffer(), Buffer()
        sizes.number(len(self._attributes))
        sizes.number(len(self._types))
        for as_type, table in ((False, self._attributes), (True, self._types)):
            entries = [self._encoded[attr, as_type] for attr in table]
            self._write_groups(sizes, [(dialect, len(b) << 1 | is_binary) for dialect, is_binary, b in entries])
            for _, _, b in entries:
                data.extend(b)
        out.section(Section.ATTRIBUTE_SIZES, sizes)
        out.section(Section.ATTRIBUTES, data)

    def _write_dialects(self, out: Buffer) -> None:
        names, b, has_flags = Buffer(), Buffer(), self.version >= Since.PROPERTIES
        split = [(*name.partition("."), is_registered) for name, is_registered in self._op_names]
        self._write_groups(
            names,
            [(dialect, self.string(short) << has_flags | known & has_flags) for dialect, _, short, known in split],
        )
        b.listed([self.string(dialect) << (self.version >= Since.DIALECT_VERSIONS) for dialect in self._dialects])
        if self.version >= Since.OPTIONAL_LOCATIONS:
            b.number(len(split))
        b.extend(names)
        out.section(Section.DIALECTS, b)

    def _write_resources(self, out: Buffer, external: Mapping[str, Mapping[str, str]], elide: bool) -> None:
        sizes, data, alignments = Buffer(), Buffer(), [1]

        def write_group(owner: int, entries: Sequence[tuple[str, Resource | bool | str]]) -> None:
            sizes.number(owner)
            sizes.number(len(entries))
            for key, value in entries:
                start, kind = len(data), ResourceKind.BLOB
                if isinstance(value, bool):
                    kind = ResourceKind.BOOL
                    data.byte(value)
                elif isinstance(value, str):
                    kind = ResourceKind.STRING
                    data.number(self.string(value))
                elif value.blob is not None:
                    alignments.append(_write_blob(data, value.blob, value.alignment or 1))
                sizes.number(self.string(key))
                sizes.number(len(data) - start)
                sizes.byte(kind)

        sizes.number(len(external))
        for name, entries in external.items():
            write_group(self.string(name), [(key, _external_value(text)) for key, text in entries.items()])
        if resources := {**self._resources, **self._printer.resources}:
            listed = [(each.name, Resource(each.name) if elide else each) for each in resources]
            write_group(self._dialects["builtin"], listed)
        out.section(Section.RESOURCE_SIZES, sizes)
        out.section(Section.RESOURCES, data, max(alignments))


def _write_blob(b: Buffer, blob: Blob, alignment: int) -> int:
    is_valid = alignment <= _LARGEST_ALIGNMENT and not alignment & (alignment - 1)
    require(is_valid, f"a resource's alignment must be a power of two up to {_LARGEST_ALIGNMENT}, not {alignment}")
    b.number(alignment)
    b.number(len(blob))
    b.align(alignment)
    b.raw(blob)
    return alignment


def _external_value(text: str) -> Resource | bool | str:
    if not text.startswith('"'):
        return text == "true"
    p = Reader(Source(text))
    if not text.startswith('"0x'):
        return p.parse_string()
    data = parse_hex_data(p)[:]
    return Resource("", data[4:], int.from_bytes(data[:4], "little"))
