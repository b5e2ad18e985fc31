"""The source of one generated function: a variable for each SSA value, and for each line the op that it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from types import TracebackType
from typing import Any

from pyopt.codegen import FunctionSource
from pyopt.ir import Op, Value

_OPS_BY_LINE = "ops_by_line"


class OpSource(FunctionSource):
    def __init__(self, parameters: Sequence[Value]) -> None:
        self._names: dict[Value, str] = {}
        self._temporaries = count()
        super().__init__(self.names(parameters))
        # The op that new lines belong to.
        self._op: Op | None = None
        self._ops_by_line: dict[int, Op | None] = {}

    def name(self, value: Value) -> str:
        return self._names.setdefault(value, f"v{len(self._names)}")

    def names(self, values: Iterable[Value]) -> str:
        """With a comma after each, so that parentheses around them make a tuple."""
        return "".join([f"{self.name(value)}, " for value in values])

    def mixed(self, entries: Iterable[Value | int]) -> str:
        return "".join([f"{entry if isinstance(entry, int) else self.name(entry)}, " for entry in entries])

    def temporary(self) -> str:
        return f"t{next(self._temporaries)}"

    def line(self, *lines: str) -> None:
        for line in lines:
            super().line(line)
            self._ops_by_line[len(self._lines)] = self._op

    def assign(self, targets: Sequence[Value], values: Sequence[Value]) -> None:
        """All at once, so that values may swap."""
        if targets:
            self.line(f"{', '.join(map(self.name, targets))} = {', '.join(map(self.name, values))}")

    def build(self, results: str) -> Callable[..., Any]:
        """The function, which returns the expression `results`."""
        self.line(f"return ({results})")
        function = super().build("generated code")
        function.__globals__[_OPS_BY_LINE] = self._ops_by_line
        return function


def ops_in_traceback(trace: TracebackType | None) -> list[Op]:
    """The ops that generated code was running, outermost first."""
    found = []
    while trace is not None:
        if op := trace.tb_frame.f_globals.get(_OPS_BY_LINE, {}).get(trace.tb_lineno):
            found.append(op)
        trace = trace.tb_next
    return found
