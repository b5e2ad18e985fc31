"""What the ops of a file refer to by number: strings, op names, attributes, types and resources."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pyopt.bytecode.codes import codes_of
from pyopt.bytecode.layout import ResourceKind, Section, Since
from pyopt.bytecode.primitives import Cursor
from pyopt.diagnostics import MAX_NESTING, IRError
from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.attributes import DistinctAttr, quote
from pyopt.ir.builtin.blobs import Blob, HexDigits, as_blob
from pyopt.ir.builtin.elements import Resource
from pyopt.ir.builtin.locations import FileLoc
from pyopt.syntax.attr_parser import AttrParser
from pyopt.syntax.parse_file import Expansions
from pyopt.syntax.source import END, Source


class OpName(NamedTuple):
    name: str
    # Whether the writer knew the op, and so wrote its properties one by one.
    was_registered: bool


class _Entry(NamedTuple):
    dialect: str
    is_binary: bool
    is_type: bool
    data: Cursor


class ReadTables:
    """Attributes and types are decoded when they are first asked for."""

    def __init__(
        self, sections: Mapping[Section, Cursor], version: int, allow_unregistered: bool, shares_distinct: bool
    ) -> None:
        self.version = version
        self._allow_unregistered = allow_unregistered
        self._distinct: dict[int, DistinctAttr] | None = {} if shares_distinct else None
        self._strings = _read_strings(sections[Section.STRINGS])
        self._dialects: list[str] = []
        self.op_names = self._read_dialects(sections[Section.DIALECTS])
        self.handles: list[Resource] = []
        self.external: dict[str, dict[str, str]] = {}
        self._resources: dict[str, Resource] = {}
        if Section.RESOURCE_SIZES in sections:
            self._read_resources(sections[Section.RESOURCE_SIZES], sections[Section.RESOURCES])
        # None is an entry that is being decoded.
        self._attributes: list[Attribute | _Entry | None] = []
        self._types: list[Attribute | _Entry | None] = []
        self._read_entries(sections[Section.ATTRIBUTE_SIZES], sections[Section.ATTRIBUTES])
        self._depth = 0
        self._expansions = Expansions()

    def string(self, c: Cursor) -> str:
        return c.pick(self._strings, "string")

    def attribute(self, c: Cursor, kind: Any = Attribute, at: int | None = None) -> Any:
        return self._entry(c, self._attributes, "attribute", kind, at)

    def optional_attribute(self, c: Cursor) -> Attribute | None:
        at, is_present = c.flagged()
        return self.attribute(c, at=at) if is_present else None

    def type(self, c: Cursor, kind: Any = Type, at: int | None = None) -> Any:
        return self._entry(c, self._types, "type", kind, at)

    def _entry(self, c: Cursor, table: list[Attribute | _Entry | None], what: str, kind: Any, at: int | None) -> Any:
        at = c.number() if at is None else at
        found = c.pick(table, what, at)
        if isinstance(found, _Entry):
            table[at], self._depth = None, self._depth + 1
            c.require(self._depth <= MAX_NESTING, f"attributes are nested more than {MAX_NESTING} deep")
            found = table[at] = self._decode(found) if found.is_binary else self._parse(found)
            self._depth -= 1
            if not isinstance(found, FileLoc):  # most entries
                self._expansions.check(found, what)
        if not isinstance(found, kind):
            raise c.error(f"{what} {at} {'contains itself' if found is None else 'is not of the kind that is needed'}")
        return found

    def _decode(self, entry: _Entry) -> Attribute:
        c = entry.data
        row = codes_of(entry.dialect, entry.is_type).get(code := c.number())
        if row is None:
            raise IRError(f"cannot read {c.what} of the dialect '{entry.dialect}': pyopt lacks its binary form {code}")
        values = [field.read(c, self) for field in row.fields]
        try:
            found = row.make(*values)
        except IRError as error:
            raise c.error(error.message) from None
        c.expect_end()
        return found

    def _parse(self, entry: _Entry) -> Attribute:
        text = _text(entry.data, entry.data.left)
        p = AttrParser(Source(text), self._allow_unregistered)
        p.resources, p.distinct = self._resources, {} if self._distinct is None else self._distinct
        try:
            found = p.parse_type() if entry.is_type else p.parse_attribute()
            if p.token != END:
                raise p.expected("the end")
        except IRError as error:
            raise IRError(f"cannot read '{text[:80]}' in the bytecode: {error.message}") from None
        return found

    def _groups(self, c: Cursor) -> Iterator[str]:
        """The dialect of each item that is left. The caller reads the item."""
        while c.left:
            dialect = c.pick(self._dialects, "dialect")
            yield from (dialect for _ in range(c.number()))

    def _read_dialects(self, c: Cursor) -> list[OpName]:
        def name(has_flag: bool) -> tuple[str, bool]:
            at, flag = c.flagged() if has_flag else (c.number(), False)
            return c.pick(self._strings, "string", at), bool(flag)

        for _ in range(c.number()):
            dialect, has_version = name(self.version >= Since.DIALECT_VERSIONS)
            if has_version:
                c.section_of(Section.DIALECT_VERSION)
            self._dialects.append(dialect)
        if self.version >= Since.OPTIONAL_LOCATIONS:
            c.number()  # how many names follow
        named = [(dialect, *name(self.version >= Since.PROPERTIES)) for dialect in self._groups(c)]
        return [OpName(f"{dialect}.{short}" if short else dialect, known) for dialect, short, known in named]

    def _read_entries(self, sizes: Cursor, data: Cursor) -> None:
        attributes, types = sizes.number(), sizes.number()
        for dialect in self._groups(sizes):
            size, is_binary = sizes.flagged()
            is_type = len(self._attributes) == attributes
            entry = _Entry(dialect, bool(is_binary), is_type, data.part(size, "a type" if is_type else "an attribute"))
            (self._types if is_type else self._attributes).append(entry)
        sizes.require((len(self._attributes), len(self._types)) == (attributes, types), "the counts are wrong")

    def _read_resources(self, sizes: Cursor, data: Cursor) -> None:
        def entry() -> tuple[str, Cursor, ResourceKind]:
            return (
                self.string(sizes),
                data.part(sizes.number(), "a resource"),
                sizes.pick([*ResourceKind], "kind", sizes.byte()),
            )

        for _ in range(sizes.number()):
            group = self.external.setdefault(self.string(sizes), {})
            group.update({key: self._external_text(c, kind) for key, c, kind in sizes.listed(entry) if c.left})
        for dialect in self._groups(sizes):
            key, c, kind = entry()
            if dialect != "builtin":
                raise IRError(f"only the builtin dialect has resources, but the bytecode has some of '{dialect}'")
            c.require(key not in self._resources and (kind is ResourceKind.BLOB or not c.left), "expected a new blob")
            self._resources[key] = Resource(key, *_read_blob(c)) if c.left else Resource(key)
            self.handles.append(self._resources[key])

    def _external_text(self, c: Cursor, kind: ResourceKind) -> str:
        if kind is ResourceKind.BLOB:
            blob, alignment = _read_blob(c)
            return f'"0x{alignment.to_bytes(4, "little").hex().upper()}{HexDigits(blob)}"'
        return quote(self.string(c)) if kind is ResourceKind.STRING else "true" if c.byte() else "false"


def _text(c: Cursor, size: int) -> str:
    data = c.take(size)
    c.require(data.endswith(b"\0"), "a string does not end in a NUL")
    return data[:-1].decode("utf-8", "surrogateescape")


def _read_strings(c: Cursor) -> list[str]:
    strings = [_text(c, size) for size in reversed(c.listed(c.number))]
    c.expect_end()
    return strings


def _read_blob(c: Cursor) -> tuple[Blob, int]:
    alignment, size = c.number(), c.number()
    c.align(alignment)
    return as_blob(c.blob(size)), alignment
