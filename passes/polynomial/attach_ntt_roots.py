from __future__ import annotations

from pyopt.dialects import mod_arith, polynomial, rns
from pyopt.ir import IntegerAttr, IntegerType, IRError, Op
from pyopt.pipeline import Pass


class AttachNTTRoots(Pass, name="attach-ntt-roots"):
    """Gives a root of unity to each `polynomial.ntt` that has none, and its inverse to each `polynomial.intt`.

    For a prime modulus the root is a power of the least generator, as in HEIR.
    """

    example = """
        !c = !mod_arith.int<17 : i32>
        #ring = #polynomial.ring<coefficientType = !c, polynomialModulus = <1 + x**4>>
        func.func @f(%p: !polynomial.polynomial<ring = #ring>) -> !polynomial.polynomial<ring = #ring, form = eval> {
          %values = polynomial.ntt %p : !polynomial.polynomial<ring = #ring>
          return %values : !polynomial.polynomial<ring = #ring, form = eval>
        }
    """

    def run(self, op: Op) -> None:
        for each in op.find(polynomial.TransformOp):
            if each.root is None:
                try:
                    each.root = _root_of(each)
                except IRError as error:
                    raise error.locate(each.loc, f"'{each.name}' op ") from None


def _root_of(op: polynomial.TransformOp) -> polynomial.PrimitiveRoot:
    roots, type, order = op.roots(), op.ring.coefficient, IntegerAttr(2 * op.ring.degree)
    if isinstance(type, rns.RNSType):
        return polynomial.PrimitiveRoot(rns.Residues.of(roots, type), order)
    if isinstance(type, mod_arith.ModArithType):
        return polynomial.PrimitiveRoot(mod_arith.Residue(roots[0], type), order)
    return polynomial.PrimitiveRoot(IntegerAttr(roots[0], IntegerType(roots[0].bit_length() + 1)), order)
