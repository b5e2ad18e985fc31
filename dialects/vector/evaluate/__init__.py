"""How vector ops run. The rule of an op that `vector.mask` may hold takes that mask as a last argument."""

from pyopt.dialects.vector.evaluate import combining, masks, memory, moving, printing  # noqa: F401
