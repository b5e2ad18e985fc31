from __future__ import annotations

from pyopt.dialects import vector
from pyopt.dialects.vector import lower
from pyopt.ir import Op
from pyopt.passes.vector.applying import TO_ROWS
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns

_transfers = Patterns()


@_transfers(vector.TransferOp)
def lower_transfer(op: vector.TransferOp, b: Rewriter) -> bool:
    if lower.transpose_outside_transfer(op, b):
        return True
    if isinstance(op, vector.TransferRead) and lower.broadcast_outside_read(op, b):
        return True
    return lower.unroll_transfer(op, b) or lower.transfer_by_elements(op, b)


# The second stage takes apart what the first makes.
_STAGES = [
    [
        _transfers,
        lower.masked_access_patterns,
        lower.gather_patterns,
        lower.access_patterns,
        lower.patterns_of(vector.Contract, lower.contract_by_steps),
        lower.reduction_patterns,
        lower.scan_patterns,
        lower.position_patterns,
        lower.print_patterns,
    ],
    [
        lower.patterns_of(vector.CreateMask, lower.mask_by_comparison),
        lower.patterns_of(vector.Transpose, lower.transpose_by_shuffle),
        *TO_ROWS,
    ],
]


class DecomposeVectorOps(Pass, name="decompose-vector-ops"):
    """Lowers every vector op on buffers to those that `convert-to-llvm` takes, with `affine`, `scf` and `arith` ops.

    That covers what no upstream conversion does: scans, reductions along several dimensions, `vector.mask`, any
    contraction, loads of several rows and dynamic positions. Results are rounded as in the interpreter, and masks
    are right for sizes of any magnitude. A function without vector ops is left as it is.
    """

    anchor = "func.func"

    example = """
        func.func @f(%v: vector<3xi32>, %start: vector<i32>) -> vector<3xi32> {
          %sums, %last = vector.scan <add>, %v, %start {inclusive = true, reduction_dim = 0}
            : vector<3xi32>, vector<i32>
          return %sums : vector<3xi32>
        }
    """

    def run(self, op: Op) -> None:
        if any(each.dialect == "vector" for each in op.walk()):
            for patterns in _STAGES:
                apply_patterns(op, *patterns, top_down=True)
