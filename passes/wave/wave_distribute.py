from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import normalform, wave
from pyopt.ir import FunctionLike
from pyopt.passes.wave.barriers import insert_barriers
from pyopt.passes.wave.distribution.rules import Distributor
from pyopt.passes.wave.examples import copy_kernel
from pyopt.passes.wave.stages import Stage
from pyopt.passes.wave.water_wave_resolve_distributed_allocations import resolve_allocation


class WaveDistribute(Stage, name="wave-distribute"):
    """Spreads a kernel on whole tensors over its threads, whatever its sizes and tiles.

    It unrolls tiles, masks what lies beyond a size, moves values between layouts, and adds barriers. A kernel in which
    every access has an index, or that has an op on a thread's own vector, is left alone.
    """

    requires = (wave.FULL_FUNC_BOUNDARY, wave.FULL_OP_TYPES)
    example = copy_kernel(requires, indexed=False)

    def transform(self, module: normalform.Module) -> Sequence[wave.WaveForm]:
        for function in filter(wave.is_on_whole_tensors, module.find(FunctionLike)):
            insert_barriers(function)
            function.attrs.pop(wave.INFERRED, None)
            for op in function.find(wave.WaveOp):
                op.index = op.vector_shape = None
                if isinstance(op, wave.Allocate):
                    resolve_allocation(op)
            Distributor(function).run()
        return ()
