"""What a program from HEIR needs before its rings are lowered."""

from __future__ import annotations

from pyopt.ir import FunctionLike, ModuleLike, Op
from pyopt.pipeline.runner import run_pass


def leave_only_rings(root: Op) -> None:
    """Lowers `random`, and drops the scheme's parameters, which no other tool would read.

    It goes by names, so that a program with neither does not load them.
    """
    types = [part for function in root.find(FunctionLike) for part in function.function_type.walk()]
    if any(op.dialect == "random" for op in root.walk()) or any(each.mnemonic.startswith("random.") for each in types):
        run_pass(root, "lower-random")
    for module in root.find(ModuleLike):
        for name in [name for name, attr in module.attrs.items() if attr.mnemonic.endswith(".scheme_param")]:
            del module.attrs[name]
