"""Transformations: plain functions from ops to ops, which passes, `transform` ops and users' scripts all call."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from pyopt.diagnostics import IRError
from pyopt.ir.builtin.locations import Location
from pyopt.ir.core import Op
from pyopt.ir.values import OpT

P = ParamSpec("P")
R = TypeVar("R")

# Surrounds a change. It is told what to call the change, and where that was asked for, if anywhere in the IR.
Watcher = Callable[[str, Location | None], AbstractContextManager[object]]

_watcher: ContextVar[Watcher | None] = ContextVar("change_watcher", default=None)


class Declined(IRError):
    """A transformation does not apply to an op, or would change its meaning. Nothing has been changed."""

    def __init__(self, op: Op, reason: str) -> None:
        super().__init__(f"'{op.name}' op {reason}", op.loc)


def require(op: Op, condition: object, reason: str) -> None:
    if not condition:
        raise Declined(op, reason)


def require_kind(op: Op, kind: type[OpT]) -> OpT:
    if not isinstance(op, kind):
        raise Declined(op, f"is no '{kind.name}'")
    return op


@contextmanager
def watching_changes(watcher: Watcher | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def change(name: str, loc: Location | None = None) -> Iterator[None]:
    """One step of a schedule, before and after which the IR is valid. Steps inside it are not told apart."""
    watcher = _watcher.get()
    if watcher is None:
        yield
        return
    with watcher(name, loc), watching_changes(None):
        yield


def transformation(function: Callable[P, R]) -> Callable[P, R]:
    """Makes each call a step of its own, which a checked schedule runs before and after."""

    @wraps(function)
    def step(*arguments: P.args, **options: P.kwargs) -> R:
        with change(f"the transformation '{function.__name__}'"):
            return function(*arguments, **options)

    return step
