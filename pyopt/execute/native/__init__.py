"""Machine code: a module is lowered to the `llvm` dialect, written as LLVM IR, and compiled by llvmlite."""
