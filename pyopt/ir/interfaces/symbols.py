"""Symbols: ops that are referred to by name, and the tables that hold them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import ClassVar, Self

from pyopt.diagnostics import IRError
from pyopt.ir.blocks import CloneMap
from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.builtin.attributes import StringAttr, SymbolRefAttr
from pyopt.ir.core import Op
from pyopt.ir.declaration.fields import Body
from pyopt.ir.interfaces.traits import GraphRegions, IsolatedFromAbove, NoTerminator
from pyopt.ir.values import OpT

VISIBILITIES = ("public", "private", "nested")


def symbol_name(op: Op) -> str | None:
    name = op.attrs.get("sym_name")
    return name.value if isinstance(name, StringAttr) else None


class Symbol(Op):
    """Defines the name in its `sym_name` attribute, if it has one."""

    # Whether something else says how it is linked, so that even a declaration may be public.
    has_linkage: ClassVar[bool] = False

    @property
    def visibility(self) -> str:
        given = self.attrs.get("sym_visibility")
        return given.value if isinstance(given, StringAttr) else "public"

    @property
    def is_declaration(self) -> bool:
        """Whether it is defined somewhere else."""
        return False

    def verify(self) -> None:
        if symbol_name(self) is None:
            return
        self.check(self.visibility in VISIBILITIES, 'visibility expected to be one of ["public", "private", "nested"]')
        is_public_declaration = self.is_declaration and self.visibility == "public" and not self.has_linkage
        self.check(not is_public_declaration, "symbol declaration cannot have public visibility")
        parent = self.parent_op
        in_table = parent is None or isinstance(parent, SymbolTable) or not parent.is_registered
        self.check(in_table, "symbol's parent must have the SymbolTable trait")


class SymbolTable(Op):
    """Holds, in its one block, symbols with distinct names."""

    # The `external_resources` of the file that this op was the root of: group, then key, then the value's text.
    external_resources: Mapping[str, Mapping[str, str]] = {}

    # Whether its functions are for a GPU.
    holds_kernels: ClassVar[bool] = False

    _index: Mapping[str, Op] = {}

    def clone_in_order(self, mapping: CloneMap) -> Self:
        copy = super().clone_in_order(mapping)
        copy.external_resources = self.external_resources
        return copy

    def find_symbol(self, name: str) -> Op | None:
        """For rules, which have no `SymbolTables` at hand. The index is made again only when it proves stale."""
        found = self._index.get(name)
        if found is None or found.parent_op is not self or symbol_name(found) != name:
            self._index = SymbolTables().symbols_in(self)
        return self._index.get(name)

    def verify_regions(self) -> None:
        seen: dict[str, Op] = {}
        for op in self.regions[0].block.ops:
            name = symbol_name(op)
            if name is not None and seen.setdefault(name, op) is not op:
                error = IRError(f"redefinition of symbol named '{name}'", op.loc)
                raise error.note("see existing symbol definition here", seen[name].loc)


class ModuleLike(SymbolTable, Symbol, IsolatedFromAbove, NoTerminator, GraphRegions):
    """Holds symbols, in no particular order."""

    body = Body()

    def verify(self) -> None:
        self.check(not self.body.args, "region should have no arguments")


def symbol_references(op: Op) -> Iterator[SymbolRefAttr]:
    """The references in one op's attributes."""
    for attr in op.attrs.values():
        yield from (each for each in attr.walk() if isinstance(each, SymbolRefAttr))


class SymbolTables:
    """Looks symbols up, indexing each table once. Add and remove symbols through it while it is in use."""

    def __init__(self) -> None:
        self._tables: dict[Op, dict[str, Op]] = {}
        self._suffixes: dict[Op, int] = {}

    def symbols_in(self, table: Op) -> dict[str, Op]:
        if table not in self._tables:
            self._tables[table] = {
                name: op for op in reversed(table.child_ops) if (name := symbol_name(op)) is not None
            }
        return self._tables[table]

    def lookup(self, user: Op, reference: str | Attribute) -> Op | None:
        """The symbol that a reference means, in the table nearest to `user`."""
        if isinstance(reference, str):
            path: tuple[str, ...] = (reference,)
        else:
            reference = reference.expect(SymbolRefAttr)
            path = (reference.root, *reference.nested)
        found: Op | None = user if isinstance(user, SymbolTable) else user.enclosing(SymbolTable)
        for name in path:
            found = self.symbols_in(found).get(name) if isinstance(found, SymbolTable) else None
        return found

    def insert(self, table: Op, symbol: OpT, before: Op | None = None) -> OpT:
        """Adds a symbol, with a numbered suffix on its name if that is taken."""
        taken, stem = self.symbols_in(table), symbol_name(symbol) or ""
        name = stem
        while name in taken:
            number = self._suffixes[table] = self._suffixes.get(table, -1) + 1
            name = f"{stem}_{number}"
        symbol.attrs["sym_name"] = StringAttr(name)
        table.regions[0].block.insert(symbol, before)
        taken[name] = symbol
        return symbol

    def erase(self, symbol: Op) -> None:
        table = symbol.parent_op
        if table is not None:
            self.symbols_in(table).pop(symbol_name(symbol) or "", None)
        symbol.erase()
