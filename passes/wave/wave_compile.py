from __future__ import annotations

from collections.abc import Sequence

from pyopt.passes.wave.examples import copy_kernel
from pyopt.pipeline.passes import Pass, Pipeline, create_pass


class WaveCompile(Pipeline, name="wave-compile"):
    """Infers the shapes and MMA kinds that a Wave kernel lacks, spreads it over threads, and lowers it."""

    example = copy_kernel(value="!wave.tensor<any of f32, <register>>", indexed=False)

    def steps(self) -> Sequence[Pass]:
        return [
            create_pass("water-wave-detect-normal-forms"),
            create_pass("water-wave-infer-types"),
            create_pass("water-wave-propagate-defaults-from-constraints"),
            create_pass("water-wave-expand-variadic-reductions"),
            create_pass("wave-record-launch"),
            create_pass("wave-distribute"),
            create_pass("water-wave-infer-index-exprs", keep_indexed=True),
            create_pass("water-middle-end-lowering"),
        ]
