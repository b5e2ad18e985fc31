"""Rules that turn vector ops into simpler ones, down to those on one row.

Each is a function of an op and a rewriter before it, which says whether it did anything. Related rules form a set
for `apply_patterns`; a rule that takes a choice is bound to it by `patterns_of`.
"""

from pyopt.dialects.vector.lower.masks import *  # noqa: F403
from pyopt.dialects.vector.lower.memory import *  # noqa: F403
from pyopt.dialects.vector.lower.parts import *  # noqa: F403
from pyopt.dialects.vector.lower.printing import *  # noqa: F403
from pyopt.dialects.vector.lower.products import *  # noqa: F403
from pyopt.dialects.vector.lower.reductions import *  # noqa: F403
from pyopt.dialects.vector.lower.rows import patterns_of as patterns_of
from pyopt.dialects.vector.lower.shapes import *  # noqa: F403
from pyopt.dialects.vector.lower.transfer_loops import *  # noqa: F403
from pyopt.dialects.vector.lower.transfers import *  # noqa: F403
