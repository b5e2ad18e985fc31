from __future__ import annotations

from pyopt.dialects import builtin, normalform, wave
from pyopt.ir import Block, Op
from pyopt.passes.wave.examples import copy_kernel
from pyopt.pipeline import Pass


class DetectNormalForms(Pass, name="water-wave-detect-normal-forms"):
    """Lists on each `normalform.module` the Wave normal forms that hold in it, making such modules where needed."""

    example = copy_kernel()

    def run(self, op: Op) -> None:
        for module in op.find(builtin.Module):
            if module is not op:
                module.block.insert(_with_contents_of(module, keeps_attributes=True), module)
                module.erase()
        if isinstance(op, builtin.Module):
            contents = op.body.block.ops
            if not contents or not all(isinstance(each, normalform.Module) for each in contents):
                wrapper = _with_contents_of(op, keeps_attributes=False)
                op.body.insert(Block()).insert(wrapper)
        for each in op.find(normalform.Module):
            holding = [form for form in wave.WAVE_FORMS if form in each.normal_forms or not form.first_violation(each)]
            wave.set_forms(each, holding)


def _with_contents_of(module: builtin.Module, keeps_attributes: bool) -> normalform.Module:
    attrs = module.attrs if keeps_attributes else None
    return normalform.Module(normal_forms=(), body=module.body.take(), attrs=attrs, loc=module.loc)
