from __future__ import annotations

from collections.abc import Sequence

from pyopt.pipeline import Pass
from pyopt.pipeline.passes import Pipeline, create_pass

_BEFORE = (
    "convert-elementwise-to-linalg",
    "canonicalize",
    "linalg-fuse-elementwise-ops",
    # Fusion gives ops new destinations, whose dynamic sizes kept their producers from being fused.
    "forward-destination-dims",
    "linalg-fuse-elementwise-ops",
    "canonicalize",
    "cse",
    "unshare-fills",
    "eliminate-empty-tensors",
)
_AFTER = (
    "drop-equivalent-buffer-results",
    "canonicalize",
    # Only once equal subviews are merged can a copy of a slice onto itself be seen and removed.
    "cse",
    "canonicalize",
    "convert-linalg-to-loops",
    "buffer-deallocation-pipeline",
    "canonicalize",
    "cse",
)


class TensorsToLoops(Pipeline, name="tensors-to-loops"):
    """Fuses, bufferizes, lowers and frees: from functions on tensors to `scf` loops over row-major buffers.

    A function may overwrite its tensor arguments, unless they are marked `bufferization.writable = false`. The caller
    of a public function frees the buffers that it returns.
    """

    example = """
        func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
          %sum = arith.addf %x, %y : tensor<?xf32>
          %product = arith.mulf %sum, %x : tensor<?xf32>
          return %product : tensor<?xf32>
        }
    """

    def steps(self) -> Sequence[Pass]:
        bufferize = create_pass(
            "one-shot-bufferize",
            bufferize_function_boundaries=True,
            function_boundary_type_conversion="identity-layout-map",
            allow_return_allocs_from_loops=True,
        )
        return [*map(create_pass, _BEFORE), bufferize, *map(create_pass, _AFTER)]
