"""Which sides of its branches a program took, and how its comparisons came out."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.ir import Op


class Side(NamedTuple):
    op: Op
    # Which it is, in words that "of the op" can follow.
    part: str
    is_comparison: bool = False


class Coverage:
    """Generated code adds to `reached` and `gaps`, by the numbers that `sides` got when it was translated."""

    def __init__(self) -> None:
        self.sides: dict[Side, int] = {}
        self.reached: set[int] = set()
        # For a comparison of integers, by its number for false, the last difference of its operands.
        self.gaps: dict[int, int] = {}

    def number(self, side: Side) -> int:
        return self.sides.setdefault(side, len(self.sides))

    def outcomes(self, comparison: Op) -> int:
        """The number for false. That for true is the next."""
        false = self.number(Side(comparison, "false", is_comparison=True))
        self.number(Side(comparison, "true", is_comparison=True))
        return false

    def clear(self) -> None:
        self.reached.clear()
        self.gaps.clear()
