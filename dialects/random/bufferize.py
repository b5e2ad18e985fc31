"""A sample has no form on buffers."""

from pyopt.dialects import random
from pyopt.dialects.bufferization.interface import bufferizable
from pyopt.dialects.mod_arith.bufferize import StaysOnTensors

bufferizable(random.Sample)(StaysOnTensors)
