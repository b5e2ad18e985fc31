from __future__ import annotations

from collections.abc import Sequence

from pyopt.passes.wave.examples import copy_kernel
from pyopt.pipeline.passes import Pass, Pipeline, create_pass


class MiddleEndLowering(Pipeline, name="water-middle-end-lowering"):
    """Lowers Wave kernels that have their shapes, indexes and MMA kinds to upstream dialects."""

    example = copy_kernel()

    def steps(self) -> Sequence[Pass]:
        names = (
            "water-wave-detect-normal-forms",
            "water-wave-propagate-elements-per-thread",
            "water-wave-resolve-distributed-allocations",
            # Ops that have no index need none once they are on vectors.
            "water-wave-detect-normal-forms",
            "lower-wave-to-mlir",
            "lower-normalform-module",
            "canonicalize",
            "cse",
        )
        return [create_pass(name) for name in names]
