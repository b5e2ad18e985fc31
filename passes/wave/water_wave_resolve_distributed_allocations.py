from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import gpu, normalform, wave
from pyopt.ir import MemRefType
from pyopt.passes.wave.stages import Stage


class ResolveDistributedAllocations(Stage, name="water-wave-resolve-distributed-allocations"):
    """Gives each shared `wave.allocate` the memref type of the part that one workgroup holds."""

    example = """
    normalform.module [] {
      func.func @f() attributes {wave.hyperparameters = #wave.hyperparameters<@M = 1024, @TILE = 64>} {
        %0 = wave.allocate {distributed_shape = #wave.expr_list<[#wave.symbol<"TILE">] -> (TILE)>, padding = 4}
          : !wave.tensor<[@M] of f32, <shared>>
        return
      }
    }
    """

    def transform(self, module: normalform.Module) -> Sequence[wave.WaveForm]:
        for op in module.find(wave.Allocate):
            op.check(wave.carrier_of(op, wave.HYPERPARAMETERS), f"needs {wave.HYPERPARAMETERS} on an op around it")
            if wave.is_tensor(op.result):
                resolve_allocation(op)
        return (wave.RESOLVED_ALLOCATIONS,)


def resolve_allocation(op: wave.Allocate) -> None:
    buffer, shape = op.result, wave.shape_of(op.result)
    op.check(wave.is_tensor(buffer, "shared"), "can only allocate a <shared> tensor; pass other memory as an argument")
    # A loop cannot capture a memref.
    while loop := next((each for each in buffer.users if isinstance(each, wave.Iterate)), None):
        loop.check(buffer not in loop.inits, "cannot carry a shared allocation; use it directly in the body")
        loop.dissolve_captures()
    for user in buffer.users:
        user.check(isinstance(user, wave.AccessOp | wave.Allocate), "cannot use a shared allocation")
        if isinstance(user, wave.AccessOp) and shape is not None:
            user.order_index(user.in_value_order(shape))
    *outer, last = op.extents()
    op.check(min([*outer, last]) > 0, f"needs positive sizes, but its distributed shape is {op.extents()}")
    buffer.type = MemRefType((*outer, last + op.padding), wave.element_type(buffer), None, gpu.WORKGROUP)
