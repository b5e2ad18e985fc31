from __future__ import annotations

from pyopt.dialects import vector
from pyopt.dialects.vector import lower
from pyopt.ir import Op, TensorType
from pyopt.passes.vector.applying import apply_lowerings
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Patterns, Rewriter


class ConvertVectorToScf(Pass, name="convert-vector-to-scf"):
    """Lowers transfers to those of one contiguous row, and `vector.print` to that of scalars, with loops and checks."""

    full_unroll = Option(False, "Write out each row, in place of a loop that goes through a buffer on the stack.")
    target_rank = Option(1, "The rank of the transfers that are left.")
    lower_tensors = Option(False, "Also lower transfers on tensors.")
    lower_scalable = Option(False, "Accepted for mlir-opt's sake. A scalable dimension is lowered only if it is last.")

    example = """
        func.func @f(%matrix: memref<?x8xf32>, %i: index, %rows: vector<2x8xf32>) {
          %c0 = arith.constant 0 : index
          vector.transfer_write %rows, %matrix[%i, %c0] : vector<2x8xf32>, memref<?x8xf32>
          return
        }
    """

    def run(self, op: Op) -> None:
        patterns = transfer_loop_patterns(self.full_unroll, self.target_rank, self.lower_tensors)
        apply_lowerings(op, lower.permutation_patterns)
        apply_lowerings(op, patterns, lower.print_patterns)


def transfer_loop_patterns(full_unroll: bool, target_rank: int, lower_tensors: bool = False) -> Patterns:
    patterns = Patterns()
    by_rows = lower.unroll_transfer if full_unroll else lower.transfer_through_buffer

    @patterns(vector.TransferOp)
    def lower_transfer(op: vector.TransferOp, b: Rewriter) -> bool:
        if isinstance(op.base.type, TensorType) and not lower_tensors:
            return False
        if by_rows(op, b, max(target_rank, 1)):
            return True
        return target_rank <= 1 and lower.transfer_by_elements(op, b, always=target_rank < 1)

    return patterns
