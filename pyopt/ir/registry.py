"""Finds dialects, and what they define, by name. A dialect is imported when it is first named."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pyopt.memo import cache

if TYPE_CHECKING:
    from pyopt.ir.builtin.attribute import Attribute, Type
    from pyopt.ir.core import Op

T = TypeVar("T")
Rule = TypeVar("Rule", bound=Callable[..., Any])

_BUILT_IN = "pyopt.dialects"


class Dialect:
    """What is known under one name prefix. Defining an op, type or attribute class is enough to create it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.ops: dict[str, type[Op]] = {}
        # Keyed by sigil and mnemonic: `!tensor`, `#symbol`.
        self.attributes: dict[str, type[Attribute]] = {}
        # Only a part of the upstream dialect is declared; the rest is treated as unregistered.
        self.partial = False
        # Builds the op that holds a folded value, or declines with None.
        self.make_constant: Callable[[Attribute, Type], Op | None] | None = None
        # Checks a `dialect.name = value` attribute that any op carries.
        self.verify_attribute: Callable[[Op, str, Attribute], None] | None = None
        # The same for one on a function's argument or result.
        self.verify_signature_attribute: Callable[[Op, str, Attribute], None] | None = None


_dialects: dict[str, Dialect] = {}
# Old op names, each read by a class whose `parse` builds today's op.
legacy_ops: dict[str, type[Op]] = {}
# Each rewrites, in a module that has just been read, an older spelling that no one op's `parse` can.
legacy_upgrades: list[Callable[[Op], None]] = []


def dialect(name: str) -> Dialect:
    """The record of a dialect that is being defined."""
    if name not in _dialects:
        _dialects[name] = Dialect(name)
    return _dialects[name]


@cache
def _built_in_dialects() -> frozenset[str]:
    (folder,) = importlib.import_module(_BUILT_IN).__path__
    return frozenset(entry.name for entry in os.scandir(folder) if entry.is_dir() and entry.name[0] != "_")


def dialect_names() -> list[str]:
    return sorted({*_built_in_dialects(), *_dialects})


def find_dialect(name: str) -> Dialect | None:
    if name in _built_in_dialects() and f"{_BUILT_IN}.{name}" not in sys.modules:
        importlib.import_module(f"{_BUILT_IN}.{name}")
    return _dialects.get(name)


def is_upstream(name: str) -> bool:
    """Whether MLIR itself has a dialect of this name."""
    from pyopt.upstream import DIALECTS

    return name in DIALECTS.split()


def find_op(name: str) -> type[Op] | None:
    owner = find_dialect(name.partition(".")[0])
    return owner.ops.get(name) if owner else None


def op_class(name: str) -> type[Op]:
    """An op that is known to exist, for code that may not import its dialect."""
    found = find_op(name)
    assert found is not None, f"no op is named {name}"
    return found


@cache
def builtin_op(trait: type[Op]) -> type[Op]:
    """The one op of the builtin dialect that has a trait."""
    find_dialect("builtin")
    return next(op for op in _dialects["builtin"].ops.values() if issubclass(op, trait))


def all_ops() -> list[type[Op]]:
    found = filter(None, map(find_dialect, dialect_names()))
    return [op for each in found for op in each.ops.values()]


@cache
def load_companion(dialect_name: str, module: str) -> None:
    """Imports `dialects/<dialect>/<module>`, if the dialect has one."""
    if dialect_name in _built_in_dialects():
        name = f"{_BUILT_IN}.{dialect_name}.{module}"
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            if error.name != name:
                raise


def _home(definition: object) -> tuple[bool, str]:
    """Whether pyopt itself defines a function or class, and in which dialect or else in which package."""
    module = getattr(definition, "__module__", None) or ""
    return module.startswith("pyopt."), module.removeprefix(f"{_BUILT_IN}.").partition(".")[0]


class OpTable(Generic[T]):
    """Behaviour attached to ops from outside their declaration: folds, bufferization, evaluation.

    An entry for a family or trait serves all its ops. With `companion`, looking an op up first imports the module
    of that name beside the op's dialect and those of its families, so that a run loads only what it meets. Entries for
    one class then come in an order that loading cannot change: the plugins' and then the dialects', each by name.
    """

    def __init__(self, companion: str | None = None) -> None:
        self._companion = companion
        self._entries: dict[type, list[T]] = {}
        self._found: dict[type[Op], tuple[T, ...]] = {}

    def add(self, op_type: type[Op], entry: T) -> None:
        entries = self._entries.setdefault(op_type, [])
        entries.append(entry)
        if self._companion:
            entries.sort(key=_home)
        self._found.clear()

    def __call__(self: OpTable[Any], *op_types: type[Op]) -> Callable[[Rule], Rule]:
        """Decorates a function or class to make it the entry for these ops."""

        def register(entry: Rule) -> Rule:
            for op_type in op_types:
                self.add(op_type, entry)
            return entry

        return register

    def all_for(self, op_type: type[Op]) -> tuple[T, ...]:
        """The entries that apply, the most specific class first."""
        found = self._found.get(op_type)
        if found is None:
            if self._companion:
                families = [name for is_built_in, name in map(_home, op_type.__mro__) if is_built_in]
                for name in (op_type.dialect, *families):
                    load_companion(name, self._companion)
            found = tuple(entry for base in op_type.__mro__ for entry in self._entries.get(base, ()))
            self._found[op_type] = found
        return found

    def get(self, op_type: type[Op]) -> T | None:
        found = self.all_for(op_type)
        return found[0] if found else None
