"""A reduction combines the threads' values in an order of its own."""

from pyopt.dialects import gpu
from pyopt.execute.rules import reorders

reorders(gpu.ReduceOp)(lambda op: True)
