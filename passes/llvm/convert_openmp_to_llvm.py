from __future__ import annotations

from pyopt.dialects import omp
from pyopt.ir import Op
from pyopt.passes.llvm.base import ToLLVM
from pyopt.passes.llvm.convert_to_llvm import Gathered
from pyopt.rewrite import Converter, Lowerings

lowerings = Lowerings()


class ConvertOpenMPToLLVM(ToLLVM, name="convert-openmp-to-llvm"):
    """Gives OpenMP's loops counters that LLVM can hold. As upstream, it also converts arith, cf, func and memref."""

    lowerings = lowerings
    example = """
        func.func @f(%n: index) {
          omp.wsloop {
            omp.loop_nest (%i) : index = (%n) to (%n) step (%n) {
              omp.yield
            }
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        self.convert(op, Gathered(["arith", "cf", "func", "memref", "omp"]))


@lowerings(omp.LoopNest)
def retype_counters(op: omp.LoopNest, b: Converter) -> Op | None:
    if b.types(op.bounds[0].type) is op.bounds[0].type:
        return None
    new = b.insert(op.remade(b.all_converted(op.operands)))
    b.retype_block(new.body.block)
    return new
