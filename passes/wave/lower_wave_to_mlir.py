from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import normalform, wave
from pyopt.ir import FunctionLike, IRError, Op
from pyopt.passes.wave.examples import copy_kernel
from pyopt.passes.wave.lowering import LOOP_DIM, SIZE_PLACES, lowerings, prepare
from pyopt.passes.wave.stages import Stage
from pyopt.rewrite import TypeConverter, convert

_ERASED = (wave.HYPERPARAMETERS, wave.CONSTRAINTS, LOOP_DIM, SIZE_PLACES)


class LowerWaveToMlir(Stage, name="lower-wave-to-mlir"):
    """Replaces Wave ops on vectors by the arith, vector, memref, scf, gpu and amdgpu ops that one thread runs."""

    requires = (
        wave.FULL_FUNC_BOUNDARY,
        wave.FULL_OP_TYPES,
        wave.MEMORY_ONLY_TYPES,
        wave.RESOLVED_ALLOCATIONS,
        wave.INDEX_EXPRS,
    )
    example = copy_kernel(wave.WAVE_FORMS, "vector<1xf32>")

    def run(self, op: Op) -> None:
        super().run(op)
        for each in op.walk():
            for name in _ERASED:
                each.attrs.pop(name, None)

    def transform(self, module: normalform.Module) -> Sequence[wave.WaveForm]:
        for op in module.find(wave.WaveOp):
            op.check(wave.carrier_of(op, wave.HYPERPARAMETERS), f"needs {wave.HYPERPARAMETERS} on an op around it")
        if wave.carrier_of(module, wave.HYPERPARAMETERS):
            kernels = module.body.block.ops
        else:
            kernels = [op for op in module.walk() if wave.HYPERPARAMETERS in op.attrs]
        for kernel in kernels:
            try:
                prepare(kernel)
                types = _memrefs_for(wave.hyperparameters_of(kernel))
                convert(kernel, lowerings, lambda op: op.dialect == "wave", types, keep_casts=True)
            except IRError as error:
                what = f"@{kernel.sym_name}" if isinstance(kernel, FunctionLike) else f"this '{kernel.name}'"
                raise error.also(IRError(f"failed to lower {what}", kernel.loc)) from None
        for each in module.find(normalform.Module):
            wave.set_forms(each, ())
        return ()


def _memrefs_for(hyperparameters: wave.Hyperparameters) -> TypeConverter:
    return TypeConverter(
        lambda type: wave.memref_type(type, hyperparameters) if isinstance(type, wave.Tensor) else None
    )
