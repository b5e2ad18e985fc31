"""Each op as a formula on the parts of its operands. That is both what the op means and how it is lowered.

The steps come in the order in which mlir-opt prints them.
"""

from pyopt.dialects.complex.expand import algebraic, division, transcendental
from pyopt.dialects.complex.expand.parts import expand, formulas

__all__ = ["algebraic", "division", "expand", "formulas", "transcendental"]
