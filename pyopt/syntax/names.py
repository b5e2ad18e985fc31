"""Names values and blocks as mlir-opt does."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import count

from pyopt.ir.blocks import Block, Region
from pyopt.ir.builtin.locations import NameLoc
from pyopt.ir.builtin.printer import PrintOptions
from pyopt.ir.core import Op
from pyopt.ir.values import Value

_NOT_IN_NAMES = re.compile(r"[^\w$.-]", re.ASCII)


@lru_cache(1024)
def _sanitized(name: str) -> str:
    name = _NOT_IN_NAMES.sub(lambda match: "_" if match[0] == " " else match[0].encode().hex().upper(), name)
    return f"_{name}" if name[0].isdigit() else name


def _location_name(value: Value) -> str | None:
    return next((each.name for each in value.loc.as_attribute().walk() if isinstance(each, NameLoc)), None)


class Names:
    """A region's own values are named before any nested in it, and sibling regions start from the same counters.

    The generic form differs: it takes no suggested names, and its counters never go back.
    """

    def __init__(self, root: Op, options: PrintOptions) -> None:
        self.values: dict[Value, str] = {}
        self.blocks: dict[Block, int] = {}
        # What stands before the `=` of an op with several results.
        self.groups: dict[Op, str] = {}
        self._generic, self._from_locations = options.generic, options.names_from_locations
        self._keep_names = options.keep_names or self._from_locations
        self._next_value = self._next_argument = self._next_conflict = 0
        self._taken: dict[str, None] = {}
        self._suggests: dict[type[Op], bool] = {}
        if root.results:
            self._name_results(root)
        pending = [(region, self._counters()) for region in root.regions]
        while pending:
            region, counters = pending.pop()
            if not (options.generic or options.unique_names):
                self._next_value, self._next_argument, self._next_conflict = counters[:3]
            for _ in range(0 if options.generic else len(self._taken) - counters[3]):
                self._taken.popitem()
            nested = self._name_region(region)
            counters = self._counters()
            pending += [(each, counters) for each in nested]

    def _counters(self) -> tuple[int, int, int, int]:
        return self._next_value, self._next_argument, self._next_conflict, len(self._taken)

    def _fresh(self, suggestion: str | None) -> str:
        if not suggestion:
            self._next_value += 1
            return f"%{self._next_value - 1}"
        name = stem = _sanitized(suggestion)
        while name in self._taken:
            name = f"{stem}_{self._next_conflict}"
            self._next_conflict += 1
        self._taken[name] = None
        return f"%{name}"

    def _suggestions(self, values: Sequence[Value], declared: Sequence[str | None]) -> list[str | None]:
        names = [*declared[: len(values)], *[None] * (len(values) - len(declared))]
        if self._from_locations:
            # Results that have no names of their own stay one group.
            return [
                (_location_name(each) or name) if name or each.op is None or not each.index else None
                for each, name in zip(values, names, strict=True)
            ]
        if self._keep_names:
            return [
                each.name if each.name and not each.name.isdigit() else name
                for each, name in zip(values, names, strict=True)
            ]
        return names

    def _name_region(self, region: Region) -> list[Region]:
        """Returns the regions nested directly in it."""
        values, suggests, nested = self.values, self._suggests, list[Region]()
        for block in region.blocks:
            declared = () if self._generic or region.parent is None else region.parent.argument_names(block)
            for arg, name in zip(block.args, self._suggestions(block.args, declared), strict=True):
                if name:
                    values[arg] = self._fresh(name)
                    self._next_argument += self._from_locations and block.is_entry and arg.index >= len(declared)
        for number, block in enumerate(region.blocks):
            self.blocks[block] = number
            for arg in block.args:
                if arg not in values:
                    values[arg] = self._fresh(f"arg{self._next_argument}" if number == 0 else None)
                    self._next_argument += number == 0
            op = block.first
            while op is not None:
                results = op.results
                if len(results) == 1 and suggests.get(type(op)) is False:
                    values[results[0]] = f"%{self._next_value}"
                    self._next_value += 1
                elif results:
                    self._name_results(op)
                if op.regions:
                    nested += op.regions
                op = op.next
        return nested

    def _name_results(self, op: Op) -> None:
        cls, results = type(op), op.results
        declares = not self._generic and (cls.result_name is not None or cls.result_names is not Op.result_names)
        self._suggests[cls] = declares or self._keep_names
        if len(results) == 1 and not self._keep_names:
            self.values[results[0]] = self._fresh(next(iter(op.result_names()), None) if declares else None)
            return
        names = self._suggestions(results, op.result_names() if declares else ())
        starts = {at: self._fresh(name) for at, name in enumerate(names) if name}
        if 0 not in starts:
            starts = {0: self._fresh(None), **starts}
        groups = []
        for (start, name), stop in zip(starts.items(), [*list(starts)[1:], len(results)], strict=True):
            groups.append(name if stop - start == 1 else f"{name}:{stop - start}")
            for at in range(start, stop):
                self.values[results[at]] = name if stop - start == 1 else f"{name}#{at - start}"
        if len(results) > 1:
            self.groups[op] = ", ".join(groups)


class StableNames:
    """Gives each value of a module that changes the name that it had when it was first seen."""

    def __init__(self) -> None:
        self._names: dict[Value, str] = {}
        self._taken: dict[Op, set[str]] = {}
        self._fresh = count(1)

    def of(self, root: Op, usual: Mapping[Value, str]) -> Mapping[Value, str]:
        """A new value gets its `usual` name, with a suffix if an earlier one in its function has had that."""
        scopes: dict[Op | None, Op] = {}
        for op in root.walk():
            scopes[op] = op if op.is_isolated or op is root else scopes[op.parent_op]
        new = [(value, scopes[value.block.parent_op]) for value in usual if value not in self._names]
        for value, scope in new:
            name = usual[value].replace("#", "_")
            is_taken = name in self._taken.get(scope, ())
            self._names[value] = (
                f"%{'new' if name[1].isdigit() else name[1:] + '.'}{next(self._fresh)}" if is_taken else name
            )
        for value, scope in new:
            self._taken.setdefault(scope, set()).add(self._names[value])
        return self._names
