"""Passes that take a `normalform.module` from some normal forms to others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar

from pyopt.dialects import builtin, normalform, wave
from pyopt.ir import IRError, Op
from pyopt.pipeline import Pass

_DETECT = "--water-wave-detect-normal-forms"
_PROVIDERS = {
    wave.FULL_FUNC_BOUNDARY: f"give each function's tensors their shapes, and run {_DETECT}",
    wave.FULL_OP_TYPES: "--water-wave-infer-types provides it",
    wave.INDEX_EXPRS: "--water-wave-infer-index-exprs provides it",
    wave.MEMORY_ONLY_TYPES: "--water-wave-propagate-elements-per-thread provides it",
    wave.RESOLVED_ALLOCATIONS: "--water-wave-resolve-distributed-allocations provides it",
}


def _normalform_modules(op: Op) -> Iterator[normalform.Module]:
    """The outermost ones. Wave ops anywhere else would be skipped in silence, so they are an error."""
    if isinstance(op, normalform.Module):
        yield op
    elif isinstance(op, builtin.Module):
        for child in op.body.block.ops:
            yield from _normalform_modules(child)
    elif strays := op.find(wave.WaveOp):
        raise strays[0].error(f"must be in a normalform.module for this pass; {_DETECT} makes one")


class Stage(Pass):
    """Runs on each `normalform.module`, which must list the forms in `requires`."""

    requires: ClassVar[Sequence[wave.WaveForm]] = ()

    def run(self, op: Op) -> None:
        for module in list(_normalform_modules(op)):
            for form in self.requires:
                if form not in module.normal_forms:
                    error = IRError(f"{self.name} needs the normal form {form.name}; {_PROVIDERS[form]}", module.loc)
                    if violation := form.first_violation(module):
                        raise error.note(violation.message, violation.diagnostics[0].loc)
                    raise error.note(f"it holds already, so {_DETECT} would add it")
            gained = self.transform(module)
            wave.set_forms(module, [*module.normal_forms, *gained])

    def transform(self, module: normalform.Module) -> Sequence[wave.WaveForm]:
        """Changes the module, and returns the forms that now hold as well."""
        raise NotImplementedError


def require_constraints(root: Op) -> None:
    for op in root.find(wave.WaveOp):
        wave.required_constraints(op)
