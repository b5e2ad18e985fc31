"""Builds a Python function from lines of source, for the loops where interpreting a description would be slow."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any


@lru_cache(maxsize=64)
def _compiled(source: str) -> CodeType:
    """The ops of a family have the same source, with other constants."""
    return next(each for each in compile(source, "<generated>", "exec").co_consts if isinstance(each, CodeType))


class FunctionSource:
    def __init__(self, parameters: str) -> None:
        self._lines = [f"def generated({parameters}):"]
        self._indent = " "
        self._constants: dict[int, tuple[str, object]] = {}

    @property
    def depth(self) -> int:
        return len(self._indent)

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
        return self._constants.setdefault(id(value), (f"k_{len(self._constants)}", value))[0]

    def build(self, label: str) -> Callable[..., Any]:
        """`label` stands for the file name in a traceback."""
        code = _compiled("\n".join(self._lines)).replace(co_filename=f"<{label}>")
        return FunctionType(code, dict(self._constants.values()))
