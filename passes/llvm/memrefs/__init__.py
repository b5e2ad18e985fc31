"""The rules of `finalize-memref-to-llvm`."""

from pyopt.passes.llvm.memrefs import accesses, allocation, views  # noqa: F401
from pyopt.passes.llvm.memrefs.allocation import lowerings

__all__ = ["lowerings"]
