"""Groups of things that only ever merge."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class DisjointSets(Generic[T]):
    """Anything not yet mentioned is in a set of its own."""

    def __init__(self) -> None:
        self._parents: dict[T, T] = {}

    def find(self, item: T) -> T:
        """The one member that stands for the item's set."""
        path = []
        while item in self._parents:
            path.append(item)
            item = self._parents[item]
        self._parents.update(dict.fromkeys(path, item))
        return item

    def union(self, item: T, other: T) -> None:
        """Merges two sets; the member that stood for that of `other` stands for both."""
        item, other = self.find(item), self.find(other)
        if item != other:
            self._parents[item] = other
