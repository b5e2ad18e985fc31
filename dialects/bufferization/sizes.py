"""How the dynamic sizes of a new tensor follow from its operands."""

from __future__ import annotations

from pyopt.dialects import bufferization, tensor
from pyopt.ir import Builder, Mixed, TensorType, Value


@tensor.result_size(bufferization.AllocTensor)
def allocated_size(op: bufferization.AllocTensor, builder: Builder, result: Value, dim: int) -> Mixed:
    if op.copy is not None:
        return tensor.mixed_size(builder, op.copy, dim)
    return op.dynamic_sizes[result.type.expect(TensorType).dynamic_dims.index(dim)]
