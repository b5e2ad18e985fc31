"""Of HEIR's `ckks`, only the attribute that outlives its lowering to polynomials."""

from pyopt.dialects.scheme_parameters import SchemeParameters
from pyopt.ir import dialect, require

dialect("ckks").partial = True


class Parameters(SchemeParameters, name="ckks.scheme_param"):
    """`#ckks.scheme_param<logN = 3, Q = [97, 113], P = [193], logDefaultScale = 4>`"""

    own_key = "logDefaultScale"

    def verify(self) -> None:
        require(self.ciphertext_moduli, "Q must not be empty")
        require(min(self.ciphertext_moduli) > 1, f"primes in Q must be > 1, got {min(self.ciphertext_moduli)}")
