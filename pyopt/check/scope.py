"""All that a call of one function can get to: its ops, and those of the symbols that it names."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property

from pyopt.ir import Block, FunctionLike, Op, SymbolTable, SymbolTables, Type, Value
from pyopt.ir.interfaces.symbols import symbol_references


def fingerprint(ops: Sequence[Op]) -> Hashable:
    """Equal for two walks only if they are the same but for the names of values, and locations."""
    numbers: dict[Value | Block, int] = {}

    def numbered(*items: Value | Block) -> tuple[int, ...]:
        return tuple([numbers.setdefault(each, len(numbers)) for each in items])

    def outline(block: Block) -> Hashable:
        return numbered(block, *block.args), tuple(block.arg_types), len(block.ops)

    def line(op: Op) -> Hashable:
        regions = tuple([tuple(map(outline, region.blocks)) for region in op.regions])
        links = numbered(*op.operands), numbered(*op.results), numbered(*op.successors)
        return op.name, frozenset(op.attrs.items()), tuple(op.result_types), links, regions

    return tuple(map(line, ops))


class Scope:
    def __init__(self, function: FunctionLike, symbols: SymbolTables) -> None:
        self.function, self.symbols = function, symbols
        definitions: dict[Op, None] = {function: None}
        self.ops: list[Op] = function.walk()
        for op in self.ops:
            for reference in symbol_references(op):
                found = symbols.lookup(op, reference)
                if found is not None and found not in definitions:
                    definitions[found] = None
                    self.ops += found.walk()

    @cached_property
    def types(self) -> list[Type]:
        arguments = [arg for op in self.ops for arg in op.block_args]
        results = [result for op in self.ops for result in op.results]
        return [*dict.fromkeys(value.type for value in (*arguments, *results))]

    @cached_property
    def fingerprint(self) -> Hashable:
        # A module's attributes may say how its types are laid out, or what runs first.
        around = [frozenset(each.attrs.items()) for each in self.function.ancestors() if isinstance(each, SymbolTable)]
        return fingerprint(self.ops), tuple(around)
