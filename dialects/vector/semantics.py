"""The one vector op that is elementwise."""

from pyopt.algebra import meaning
from pyopt.dialects import vector
from pyopt.dialects.math.semantics import fused_multiply_add

meaning(vector.FMA)(fused_multiply_add)
