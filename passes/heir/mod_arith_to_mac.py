from __future__ import annotations

from pyopt.dialects import mod_arith
from pyopt.ir import Op
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns

_patterns = Patterns()


class ModArithToMac(Pass, name="mod-arith-to-mac"):
    """Turns each `mod_arith.add` of a product into a `mod_arith.mac`."""

    example = """
        !c = !mod_arith.int<17 : i32>
        func.func @f(%x: !c, %y: !c, %z: !c) -> !c {
          %product = mod_arith.mul %x, %y : !c
          %sum = mod_arith.add %z, %product : !c
          return %sum : !c
        }
    """

    def run(self, op: Op) -> None:
        apply_patterns(op, _patterns)


@_patterns(mod_arith.Add)
def fuse_product(op: mod_arith.Add, rewriter: Rewriter) -> bool:
    """x * y + z -> mac(x, y, z)"""
    for term, rest in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        if product := term.defined_by(mod_arith.Mul):
            return rewriter.replace(op, mod_arith.Mac(product.lhs, product.rhs, rest))
    return False
