"""How the ops run. A pointer is its address, an int; a struct or an array is a tuple, or as a whole, poison."""

from pyopt.dialects.llvm.evaluate import boundary, calls, constants, memory, scalars, vectors  # noqa: F401
