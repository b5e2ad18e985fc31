from __future__ import annotations

from collections.abc import Sequence

from pyopt.passes.cpu.linalg_to_cpu_kernels import ForProcessor, LinalgToCpuKernels
from pyopt.pipeline import Pass
from pyopt.pipeline.passes import Pipeline, create_pass


class OptimizeForCpu(ForProcessor, Pipeline, name="optimize-for-cpu"):
    """Turns linalg on tensors into fused, packed and vectorized kernels, with no schedule. Signatures stay.

    It reorders sums and approximates `exp`, `erf` and `tanh`. Follow it with `lower-to-llvm`.
    """

    example = LinalgToCpuKernels.example

    def steps(self) -> Sequence[Pass]:
        return [
            *map(create_pass, ("convert-elementwise-to-linalg", "decompose-linalg-ops", "canonicalize", "cse")),
            LinalgToCpuKernels(cpu=self.cpu, threads=self.threads, winograd=self.winograd),
            *map(create_pass, ("approximate-math", "plan-buffers")),
        ]
