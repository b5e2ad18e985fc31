from __future__ import annotations

from pyopt.passes.bufferize.buffer_deallocation_pipeline import BufferDeallocationPipeline
from pyopt.pipeline import Option


class OwnershipBasedBufferDeallocation(BufferDeallocationPipeline, name="ownership-based-buffer-deallocation"):
    """`buffer-deallocation-pipeline` under the name of its main step in mlir-opt. Its frees are already lowered."""

    private_function_dynamic_ownership = Option(False, "Let a private function return a buffer that it does not own.")
