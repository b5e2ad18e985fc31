"""How linalg ops run.

A structured op gives exactly what its loops would, whichever way it is run. The one exception is a float contraction
of more than `EXACT_POINTS` products, which is summed in the order of numpy's matrix product.
"""

from pyopt.dialects.linalg.evaluate import aggregates, structured, winograd

__all__ = ["aggregates", "structured", "winograd"]
