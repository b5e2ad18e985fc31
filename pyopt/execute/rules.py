"""The tables in which a dialect says how its ops run, beyond the scalar algebra. See the package's docstring."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyopt.ir import Region, Value
from pyopt.ir.registry import OpTable, Rule

# `@evaluate(SomeOp)` marks a function `(op, machine, *operand_fields, *regions)`.
evaluate: OpTable[Callable[..., Any]] = OpTable("evaluate")
# `@translate(SomeOp)` marks a function `(op, translator)` that writes the op's source itself.
translate: OpTable[Callable[[Any, Any], None]] = OpTable("evaluate")
# These mark a function `(op)` that says whether the op leaves something open, which the checker then does too:
# the order in which it combines floats, what happens if its buffers overlap each other, or if any other overlaps them.
reorders: OpTable[Callable[[Any], bool]] = OpTable("evaluate")
keeps_apart: OpTable[Callable[[Any], bool]] = OpTable("evaluate")
owns_buffers: OpTable[Callable[[Any], bool]] = OpTable("evaluate")

# Without one of these marks, a kernel runs an `evaluate` rule for one thread after another.
lane_rules: set[Callable[..., Any]] = set()
moving_rules: set[Callable[..., Any]] = set()


def in_lanes(rule: Rule) -> Rule:
    """Marks a rule that also takes many sets of operands at once.

    Each number and vector among its operands and results is then an Array with the leading axes `machine.lanes`.
    """
    lane_rules.add(rule)
    return rule


def moves_elements(rule: Rule) -> Rule:
    """Marks a rule that only rearranges elements, by its attributes and mixed indices, whatever their type.

    One run on numbered elements then tells where each goes, for any number of lanes.
    """
    moving_rules.add(rule)
    return rule


class Closure:
    """A region as an `evaluate` rule gets it: call it with the block's arguments for a tuple of what it yields."""

    def __init__(self, region: Region, function: Callable[[], Callable[..., Any]], captured: dict[Value, Any]) -> None:
        self.region = region
        self._function = function
        # The present values of what the region uses from outside.
        self.captured = captured

    def __call__(self, *arguments: Any) -> tuple[Any, ...]:
        return self._function()(*arguments, *self.captured.values())  # type: ignore[no-any-return]
