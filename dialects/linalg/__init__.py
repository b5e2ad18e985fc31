"""Linear algebra: loop nests over tensors or buffers, described by indexing maps and a scalar body."""

from pyopt.dialects.linalg.aggregates import *  # noqa: F403
from pyopt.dialects.linalg.generic import *  # noqa: F403
from pyopt.dialects.linalg.named import *  # noqa: F403
from pyopt.dialects.linalg.packing import *  # noqa: F403
from pyopt.dialects.linalg.primitives import *  # noqa: F403
from pyopt.dialects.linalg.remappable import *  # noqa: F403
from pyopt.dialects.linalg.structured import *  # noqa: F403
