from __future__ import annotations

from pyopt.passes.llvm.base import ToLLVM
from pyopt.passes.llvm.memrefs import lowerings
from pyopt.pipeline import Option


class FinalizeMemRefToLLVM(ToLLVM, name="finalize-memref-to-llvm"):
    """Lowers `memref` to descriptors and pointers.

    Subviews, and the expanding and collapsing of shapes, need `expand-strided-metadata` first, and `memref.realloc`
    is left. A copy that is not contiguous calls `memrefCopy`.
    """

    lowerings = lowerings
    use_aligned_alloc = Option(False, "Allocate with aligned_alloc instead of malloc.")
    use_generic_functions = Option(False, "Call _mlir_memref_to_llvm_alloc and its kin instead of the C library.")
    example = """
        func.func @f(%buffer: memref<?xf32>, %i: index) -> f32 {
          %x = memref.load %buffer[%i] : memref<?xf32>
          return %x : f32
        }
    """
