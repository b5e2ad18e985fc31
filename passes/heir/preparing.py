"""What a program from HEIR needs before its rings are lowered."""

from __future__ import annotations

from pyopt.dialects.scheme_parameters import SchemeParameters
from pyopt.ir import ModuleLike, Op
from pyopt.passes.heir.lower_random import LowerRandom


def leave_only_rings(root: Op) -> None:
    """Lowers `random`, and drops the scheme's parameters, which no other tool would read."""
    LowerRandom().run(root)
    for module in root.find(ModuleLike):
        for name in [name for name, attr in module.attrs.items() if isinstance(attr, SchemeParameters)]:
            del module.attrs[name]
