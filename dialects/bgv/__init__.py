"""Of HEIR's `bgv`, only the attribute that outlives its lowering to polynomials. BFV programs carry it too."""

from pyopt.dialects.scheme_parameters import SchemeParameters
from pyopt.ir import dialect

dialect("bgv").partial = True


class Parameters(SchemeParameters, name="bgv.scheme_param"):
    """`#bgv.scheme_param<logN = 3, Q = [97, 113], P = [193], plaintextModulus = 17>`"""

    own_key = "plaintextModulus"
