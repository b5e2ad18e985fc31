"""The nodes of formulas, of which equal ones are one object, and the logic of conditions."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import reduce
from typing import Any, TypeAlias, TypeVar

from pyopt.algebra.meanings import CannotRun

# A `bool` or a Condition; an `int` or an Integer.
Bool: TypeAlias = Any
Int: TypeAlias = Any

_MOST_NODES = 2_000_000
N = TypeVar("N", bound="Node")


class NoEncoding(CannotRun):
    """The program may be fine, but no formula is made of it."""


class OutOfTime(Exception):
    """The formula took too long to build or to decide."""


class Session:
    """Holds the nodes of one proof. With `keeps_nans`, nothing is simplified that could change the bits of a NaN."""

    def __init__(self, deadline: float, keeps_nans: bool) -> None:
        self.deadline, self.keeps_nans = deadline, keeps_nans
        self.nodes: dict[Hashable, Node] = {}
        # Set while a Python function is run on unknown values, to say which way it goes.
        self.decide: Callable[[Condition], bool] | None = None

    def check_time(self) -> None:
        if time.monotonic() > self.deadline or len(self.nodes) > _MOST_NODES:
            raise OutOfTime


_session: ContextVar[Session] = ContextVar("session")
session = _session.get


@contextmanager
def new_session(deadline: float, keeps_nans: bool = False) -> Iterator[Session]:
    outer = _session.set(Session(deadline, keeps_nans))
    try:
        yield session()
    finally:
        _session.reset(outer)


def identity(value: Any) -> Hashable:
    """Of a node or a known value, for keys: `==` on a node builds a formula."""
    return (value.serial,) if isinstance(value, Node) else value


class Node:
    __slots__ = ("detail", "kind", "operands", "serial")
    kind: str
    operands: tuple[Any, ...]
    detail: Any
    # Higher than those of its operands.
    serial: int

    @classmethod
    def of(cls: type[N], kind: str, *operands: Any, detail: Hashable = None, **fields: Any) -> N:
        """`fields` follow from the rest."""
        own = session()
        key: Any = cls, kind, detail, *map(identity, operands)
        node = own.nodes.get(key)
        if node is None:
            node = own.nodes[key] = cls()
            node.kind, node.operands, node.detail, node.serial = kind, operands, detail, len(own.nodes)
            for name, value in fields.items():
                setattr(node, name, value)
            if not node.serial & 1023:
                own.check_time()
        return node  # type: ignore[return-value]


def ordered(*nodes: N) -> list[N]:
    return sorted(nodes, key=lambda each: each.serial)


class Condition(Node):
    __slots__ = ()

    def __and__(self, other: Bool) -> Bool:
        if not isinstance(other, Condition):
            return self if other else False
        if self is other or (self.kind == "and" and any(each is other for each in self.operands)):
            return self
        if other.kind == "and" and any(each is self for each in other.operands):
            return other
        return False if _are_opposite(self, other) else Condition.of("and", *ordered(self, other))

    def __or__(self, other: Bool) -> Bool:
        return negated(negated(self) & negated(other))

    __rand__, __ror__ = __and__, __or__

    def __bool__(self) -> bool:
        decide = session().decide
        if decide is None:
            raise TypeError("a condition has no value yet")
        return decide(self)


def _are_opposite(a: Condition, b: Condition) -> bool:
    return (a.kind == "not" and a.operands[0] is b) or (b.kind == "not" and b.operands[0] is a)


def negated(condition: Bool) -> Bool:
    if not isinstance(condition, Condition):
        return not condition
    return condition.operands[0] if condition.kind == "not" else Condition.of("not", condition)


def every(conditions: Iterable[Bool]) -> Bool:
    return reduce(lambda a, b: a & b, conditions, True)


def some(conditions: Iterable[Bool]) -> Bool:
    return reduce(lambda a, b: a | b, conditions, False)


def either(condition: Bool, if_true: Bool, if_false: Bool) -> Bool:
    return if_true if if_true is if_false else (condition & if_true) | (negated(condition) & if_false)


def paths(function: Callable[[], Any]) -> Iterator[tuple[Bool, Any]]:
    """Runs a function that branches on conditions once for each way through it, and gives when it goes that way."""
    own, pending = session(), [list[bool]()]
    while pending:
        planned, taken = pending.pop(), dict[Condition, bool]()

        def decide(condition: Condition, planned: list[bool] = planned, taken: dict[Condition, bool] = taken) -> bool:
            if condition not in taken:
                if len(taken) >= len(planned):
                    pending.append([*taken.values(), False])
                taken[condition] = len(taken) >= len(planned) or planned[len(taken)]
            return taken[condition]

        own.check_time()
        own.decide = decide
        try:
            result = function()
        finally:
            own.decide = None
        yield every(each if holds else negated(each) for each, holds in taken.items()), result
