from __future__ import annotations

from pyopt.dialects import builtin, normalform, wave
from pyopt.ir import IRError, Op
from pyopt.pipeline import Pass


class LowerNormalformModule(Pass, name="lower-normalform-module"):
    """Dissolves each `normalform.module` into the builtin module around it, or else makes it a builtin module."""

    example = """
    normalform.module [] {
      func.func @f() {
        return
      }
    }
    """

    def run(self, op: Op) -> None:
        modules = [each for each in op.walk(parents_last=True)[:-1] if isinstance(each, normalform.Module)]
        outermost = [each for each in modules if each.parent_op is op]
        if len(outermost) > 1:
            raise IRError(f"expected at most one top-level normalform.module, but found {len(outermost)}", op.loc)
        for module in modules:
            # The Wave ops inside cannot do without these two.
            kept = {name: module.attrs[name] for name in module.attrs.keys() & {wave.HYPERPARAMETERS, wave.CONSTRAINTS}}
            if isinstance(module.parent_op, builtin.Module) and not kept:
                for each in module.body.block.ops:
                    module.block.insert(each.detach(), module)
            else:
                plain = builtin.Module(sym_name=module.sym_name, body=module.body.take(), attrs=kept, loc=module.loc)
                module.block.insert(plain, module)
            module.erase()
