"""How the ops run, for threads in lockstep."""

from pyopt.dialects.amdgpu.simulate import matrices, memory

__all__ = ["matrices", "memory"]
