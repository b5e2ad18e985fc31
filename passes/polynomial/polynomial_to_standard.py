from __future__ import annotations

from pyopt.ir import Op
from pyopt.passes.heir.preparing import leave_only_rings
from pyopt.passes.polynomial.mod_arith_to_arith import ModArithToArith
from pyopt.passes.polynomial.polynomial_to_mod_arith import PolynomialToModArith


class PolynomialToStandard(PolynomialToModArith, name="polynomial-to-standard"):
    """Lowers `polynomial`, `mod_arith` and `rns` to upstream dialects, before or after bufferization.

    It is `polynomial-to-mod-arith` followed by `mod-arith-to-arith`. A polynomial becomes a tensor of unsigned
    coefficients in [0, q), and a tensor or memref of polynomials gains that tensor's dimensions.
    """

    def run(self, op: Op) -> None:
        leave_only_rings(op)
        super().run(op)
        ModArithToArith().run(op)
