"""Whether the trips of a parallel loop depend on one another, so that their order would matter."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from pyopt.algebra.formulas import integers
from pyopt.algebra.formulas.nodes import Bool, Int, identity, session, some


class Access(NamedTuple):
    # A memory; or None for the outside, which each call and each print writes.
    target: Hashable
    position: Int
    when: Bool
    writes: bool


class Trips:
    """The accesses of one loop's trips so far. Those at known distances from one base meet only at the same one."""

    def __init__(self) -> None:
        self._earlier: dict[tuple[Hashable, bool], dict[Hashable, dict[int, Access]]] = {}

    def add(self, accesses: list[Access]) -> Bool:
        """Of one more trip. Gives when it races with an earlier one."""
        races = some(self._races(each) for each in accesses)
        for each in accesses:
            base, distance = integers.without_constant(each.position)
            known = self._earlier.setdefault((each.target, each.writes), {}).setdefault(identity(base), {})
            known[distance] = each._replace(when=each.when | (distance in known and known[distance].when))
        return races

    def _races(self, access: Access) -> Bool:
        session().check_time()
        base, distance = integers.without_constant(access.position)
        others: list[Access | None] = []
        for writes in (True, False) if access.writes else (True,):
            for key, known in self._earlier.get((access.target, writes), {}).items():
                others += [known.get(distance)] if key == identity(base) else known.values()
        return access.when & some(each.when & (each.position == access.position) for each in others if each)
