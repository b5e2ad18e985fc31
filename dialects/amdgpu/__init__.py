"""The matrix instructions, the checked buffers and the shared-memory ops of AMD GPUs."""

from pyopt.dialects.amdgpu.matrices import *  # noqa: F403
from pyopt.dialects.amdgpu.memory import *  # noqa: F403
from pyopt.ir import dialect

dialect("amdgpu").partial = True
