from __future__ import annotations

from pyopt.ir import FunctionLike, IRError, Op
from pyopt.passes.processors import processor_named
from pyopt.pipeline import Option, Pass
from pyopt.pipeline.linking import inner_modules


class ForProcessor(Pass):
    """The options of the passes that make code for one CPU."""

    cpu = Option("native", "LLVM's name of a CPU, or avx2, avx512, neon or sse2; native is this machine.")
    threads = Option(1, "How many threads share the work of a call.")
    winograd = Option(True, "Use Winograd's convolution where it is quicker.")


class LinalgToCpuKernels(ForProcessor, name="linalg-to-cpu-kernels"):
    """Fuses ops on tensors, chooses their layouts, and replaces them by calls of vector kernels on buffers.

    Sums may be reordered. With `threads`, a large kernel is called in an `omp.parallel`. An op for which there is no
    kernel stays as it is, and a remark says why.
    """

    anchor = "builtin.module"
    assumes_distinct_arguments = True
    reorders_floats = True
    example = """
        func.func @f(%x: tensor<4xf32>, %init: tensor<4xf32>) -> tensor<4xf32> {
          %y = linalg.square ins(%x : tensor<4xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>
          return %y : tensor<4xf32>
        }
    """

    def run(self, op: Op) -> None:
        from pyopt.passes.cpu.code.blocks import replace_in_regions
        from pyopt.passes.cpu.code.calls import Library

        if self.threads < 1:
            raise IRError(f"the option 'threads' must be at least 1, but is {self.threads}")
        for inner in inner_modules(op):
            self.run(inner)
        library = Library(op, processor_named(self.cpu), self.threads, self.winograd)
        for function in op.child_ops:
            if isinstance(function, FunctionLike) and not function.is_schedule:
                replace_in_regions(function, library)
