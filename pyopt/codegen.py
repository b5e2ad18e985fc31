"""Builds a Python function from lines of source, for the loops where interpreting a description would be slow."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class FunctionSource:
    def __init__(self, parameters: str) -> None:
        self._lines = [f"def generated({parameters}):"]
        self._indent = " "
        self._constants: dict[str, Any] = {}

    @property
    def depth(self) -> int:
        return len(self._indent)

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def line(self, *lines: str) -> None:
        self._lines += [self._indent + line for line in lines]

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        """The lines added inside become the suite of `header:`."""
        self.line(f"{header}:")
        self._indent += " "
        start = len(self._lines)
        yield
        if len(self._lines) == start:
            self.line("pass")
        self._indent = self._indent[:-1]

    def constant(self, value: object) -> str:
        """The name under which the function sees an object."""
        name = f"k{id(value):x}"
        self._constants[name] = value
        return name

    def build(self, label: str) -> Callable[..., Any]:
        """`label` stands for the file name in a traceback."""
        exec(compile("\n".join(self._lines), f"<{label}>", "exec"), self._constants)
        function: Callable[..., Any] = self._constants["generated"]
        return function
