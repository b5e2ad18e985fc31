from __future__ import annotations

from collections.abc import Sequence

from pyopt.pipeline import Pass
from pyopt.pipeline.passes import Pipeline, create_pass

_FUSE = "linalg-fuse-elementwise-ops"
_BUFFERIZE = "one-shot-bufferize"
_STEPS = (
    "convert-elementwise-to-linalg",
    "canonicalize",
    _FUSE,
    # Fusion gives ops new destinations, whose dynamic sizes kept their producers from being fused.
    "forward-destination-dims",
    _FUSE,
    "canonicalize",
    "cse",
    "unshare-fills",
    "eliminate-empty-tensors",
    _BUFFERIZE,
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
_OPTIONS: dict[str, dict[str, object]] = {
    _FUSE: {"recompute": False},
    _BUFFERIZE: {
        "bufferize_function_boundaries": True,
        "function_boundary_type_conversion": "identity-layout-map",
        "allow_return_allocs_from_loops": True,
    },
}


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
        return [create_pass(name, **_OPTIONS.get(name, {})) for name in _STEPS]
