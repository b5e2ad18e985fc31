"""The order of a value's uses, where it is not the order of the text. It decides in which order rewrites meet them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pyopt.bytecode.primitives import Buffer, Cursor
from pyopt.diagnostics import require
from pyopt.ir.core import Op
from pyopt.ir.values import Value

# For each use, from the last in the text to the first, its place among the uses from the newest to the oldest.
# A use that is not listed keeps its place.
Order = Mapping[int, int]


def _from_last(value: Value, numbers: Mapping[Op, int]) -> list[tuple[Op, int]]:
    return sorted(value.uses(), key=lambda use: (numbers[use[0]], use[1]), reverse=True)


def unusual_orders(values: Sequence[Value], numbers: Mapping[Op, int]) -> dict[int, list[int]]:
    """By the value's position. `numbers` has each op's place in the text."""
    found = {}
    for value in values:
        ranks = [numbers.get(user, -1) for user in value.users] if len(value.users) > 1 else []
        if ranks != sorted(ranks) and -1 not in ranks:
            places = {use: at for at, use in enumerate(reversed(value.uses()))}
            found[value.index] = [places[use] for use in _from_last(value, numbers)]
    return found


def write_orders(b: Buffer, orders: Mapping[int, Sequence[int]], count: int) -> None:
    """For some of `count` values."""
    if count > 1:
        b.number(len(orders))
    for at, places in orders.items():
        if count > 1:
            b.number(at)
        b.flagged(len(places), False)
        for place in places:
            b.number(place)


def read_orders(c: Cursor, values: Sequence[Value]) -> dict[Value, Order]:
    def order() -> tuple[Value, Order]:
        value = c.pick(values, "value", None if len(values) > 1 else 0)
        count, is_paired = c.flagged()
        c.require(not (is_paired and count % 2), "an order of uses has half a pair")
        numbers = c.times(count, c.number)
        return value, dict(zip(numbers[::2], numbers[1::2], strict=True) if is_paired else enumerate(numbers))

    return dict(c.listed(order) if len(values) > 1 else [order()])


def apply_order(value: Value, order: Order, numbers: Mapping[Op, int]) -> None:
    uses = _from_last(value, numbers)
    places = [order.get(at, at) for at in range(len(uses))]
    require(sorted(places) == [*range(len(uses))], "malformed bytecode: an order of uses does not fit its value")
    ranks = {user: place for (user, _), place in zip(uses, places, strict=True)}
    value.sort_users(lambda user: -ranks[user])
