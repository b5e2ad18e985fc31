"""Vectors of any rank: making, rearranging and combining them, and moving them to and from buffers and tensors."""

from pyopt.dialects.vector.combining import *  # noqa: F403
from pyopt.dialects.vector.common import *  # noqa: F403
from pyopt.dialects.vector.masks import *  # noqa: F403
from pyopt.dialects.vector.memory import *  # noqa: F403
from pyopt.dialects.vector.parts import *  # noqa: F403
from pyopt.dialects.vector.printing import *  # noqa: F403
from pyopt.dialects.vector.shapes import *  # noqa: F403
from pyopt.dialects.vector.transfer import *  # noqa: F403
