"""The few canonicalizations that a transform applies along with its own patterns."""

from __future__ import annotations

from pyopt.ir import Op
from pyopt.ir.registry import load_companion
from pyopt.rewrite import Patterns, pattern


def canonicalizations(dialect: str, *op_types: type[Op], without: object = None) -> Patterns:
    """The patterns for these ops that one dialect contributes, and those that belong to no dialect."""
    load_companion(dialect, "canonicalize")
    chosen, homes = Patterns(), (f"pyopt.dialects.{dialect}.", "pyopt.dialects.reshape_rules")
    for op_type in op_types:
        for rule in pattern.all_for(op_type):
            if rule.__module__.startswith(homes) and rule is not without:
                chosen.add(op_type, rule)
    return chosen
