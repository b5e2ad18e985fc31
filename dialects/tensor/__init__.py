"""Tensors as immutable values: making, slicing, reshaping and padding them."""

from pyopt.dialects.tensor.ops import *  # noqa: F403
from pyopt.dialects.tensor.reshaping import *  # noqa: F403
from pyopt.dialects.tensor.shapes import *  # noqa: F403
from pyopt.dialects.tensor.slicing import *  # noqa: F403
