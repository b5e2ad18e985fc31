"""Passes that lower to the llvm dialect, and those that prepare for it."""
