from __future__ import annotations

from pyopt.dialects import tensor
from pyopt.ir import DestinationStyle, Op, Value
from pyopt.pipeline import Pass


class ForwardDestinationDims(Pass, name="forward-destination-dims"):
    """Asks a destination for its sizes, rather than the result that was written into it.

    A result that nothing else needs can then be fused into its one user.
    """

    example = """
        func.func @f(%t: tensor<?xf32>, %x: f32, %i: index) -> index {
          %filled = linalg.fill ins(%x : f32) outs(%t : tensor<?xf32>) -> tensor<?xf32>
          %size = tensor.dim %filled, %i : tensor<?xf32>
          return %size : index
        }
    """

    def run(self, op: Op) -> None:
        first_destination: dict[Value, Value] = {}
        for each in op.walk():
            if isinstance(each, tensor.Dim):
                each.source = first_destination.get(each.source, each.source)
            elif isinstance(each, DestinationStyle) and each.is_on_tensors:
                for result, init in zip(each.results, each.init_operands, strict=True):
                    first_destination[result] = first_destination.get(init, init)
