from __future__ import annotations

from collections.abc import Callable, Iterator

from pyopt.ir import Op, Symbol, SymbolRefAttr, SymbolTable, SymbolTables
from pyopt.ir.interfaces.symbols import symbol_name, symbol_references
from pyopt.pipeline import Pass


class SymbolDeadCodeElimination(Pass, name="symbol-dce"):
    """Removes the symbols that cannot be seen from outside, and that nothing live refers to."""

    example = """
        func.func private @unused() {
          return
        }
        func.func @main() {
          return
        }
    """

    def run(self, op: Op) -> None:
        op.check(
            isinstance(op, SymbolTable), "was scheduled to run under symbol-dce, but does not define a symbol table"
        )
        erase_dead_symbols(op)


def erase_dead_symbols(root: Op, may_erase: Callable[[Op], bool] = lambda symbol: True) -> None:
    """Erases the symbols under `root` that `may_erase` accepts, unless they are visible or something live uses them."""
    symbols = SymbolTables()
    live = {root}
    # Each live op, the table in which its references start, and whether that table is out of sight from outside.
    pending = [(root, root, root.parent is None or _is_private(root))]
    hidden: dict[Op, bool] = {}
    candidates: list[Op] = []

    def keep(op: Op, table: Op) -> None:
        if op not in live:
            live.add(op)
            pending.append((op, table, hidden[table] or not _is_named(op) or _is_private(op)))

    while pending:
        op, table, is_hidden = pending.pop()
        if isinstance(op, SymbolTable):
            hidden[op] = is_hidden
        inner = op if isinstance(op, SymbolTable) else table
        for child in op.child_ops:
            if inner is op and _is_discardable(child, is_hidden) and may_erase(child) and not child.is_used:
                candidates.append(child)
            else:
                keep(child, inner)
        for reference in symbol_references(op):
            for owner, symbol in symbols_on_path(symbols, table, reference):
                hidden.setdefault(owner, hidden[table] or _is_private(owner))
                keep(symbol, owner)
    for symbol in candidates:
        if symbol not in live:
            symbol.erase()


def symbols_on_path(symbols: SymbolTables, table: Op, reference: SymbolRefAttr) -> Iterator[tuple[Op, Op]]:
    """For `@a::@b`, the symbols a and b, each after the table that holds it."""
    for name in (reference.root, *reference.nested):
        symbol = symbols.symbols_in(table).get(name) if isinstance(table, SymbolTable) else None
        if symbol is None:
            return
        yield table, symbol
        table = symbol


def _is_named(op: Op) -> bool:
    return isinstance(op, Symbol) and symbol_name(op) is not None


def _is_private(op: Op) -> bool:
    return isinstance(op, Symbol) and op.visibility == "private"


def _is_discardable(op: Op, table_is_hidden: bool) -> bool:
    if not isinstance(op, Symbol) or not _is_named(op):
        return False
    return op.visibility == "private" or (op.visibility == "nested" and table_is_hidden)
