from __future__ import annotations

from pyopt.dialects import polynomial
from pyopt.dialects.polynomial.exact import Quotient
from pyopt.dialects.polynomial.roots import negacyclic_root
from pyopt.ir import Builder, Op, UnrankedTensorType, Value
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter

# These mean the same in both forms.
_POINTWISE = (polynomial.BinaryOp, polynomial.MulScalar)


class ConvertPolynomialMulToNTT(Pass, name="convert-polynomial-mul-to-ntt"):
    """Multiplies in evaluation form wherever the ring has the root of unity for it.

    Each value is transformed once, and sums between products stay in evaluation form. Signatures do not change.
    """

    example = """
        !c = !mod_arith.int<17 : i32>
        !p = !polynomial.polynomial<ring = <coefficientType = !c, polynomialModulus = <1 + x**4>>>
        func.func @f(%a: !p, %b: !p) -> !p {
          %ab = polynomial.mul %a, %b : !p
          %aa = polynomial.mul %a, %a : !p
          %sum = polynomial.add %ab, %aa : !p
          return %sum : !p
        }
    """

    def run(self, op: Op) -> None:
        _move_to_evaluation_form(op)


def _can_move(op: Op) -> bool:
    if not isinstance(op, _POINTWISE) or isinstance(op.result.type, UnrankedTensorType):
        return False
    type = polynomial.polynomial_of(op.result.type)
    ideal, moduli = type.ring.ideal, type.ring.moduli
    if type.form != "coeff" or ideal is None or not moduli:
        return False
    return all(Quotient(q, ideal).is_negacyclic and negacyclic_root(q, ideal.degree) for q in moduli)


def _polynomial_operands(op: Op) -> list[Value]:
    return op.operands[:1] if isinstance(op, polynomial.MulScalar) else op.operands


def _wanted_as_values(ops: list[Op]) -> set[Op]:
    """The ops whose results, through sums, reach a product or meet the result of another."""
    made_of_products: set[Op | None] = set()
    for op in ops:
        if isinstance(op, polynomial.Mul) or all(each.op in made_of_products for each in _polynomial_operands(op)):
            made_of_products.add(op)
    wanted: set[Op] = set()
    takes_values: set[Op] = set()
    for op in reversed(ops):
        if not takes_values.isdisjoint(op.result.users):
            wanted.add(op)
        if op in wanted or (op in made_of_products and not isinstance(op, polynomial.MulScalar)):
            takes_values.add(op)
    return wanted


def _move_to_evaluation_form(root: Op) -> None:
    ops = list(filter(_can_move, root.walk()))
    wanted, rewriter = _wanted_as_values(ops), Rewriter()
    # The evaluation form of each value that has one; `computed` are those that came from it.
    values: dict[Value, Value] = {}
    computed: dict[Value, Op] = {}

    def should_move(op: Op) -> bool:
        operands = _polynomial_operands(op)
        if isinstance(op, polynomial.Mul):
            return True
        is_free = all(each in values and each.block is op.block for each in operands)
        return any(each in computed for each in operands) and (is_free or op in wanted)

    for op in filter(should_move, ops):
        for each in _polynomial_operands(op):
            if each not in values:
                values[each] = Builder(op.loc).after(each)(polynomial.NTT(each))
        operands = [values.get(each, each) for each in op.operands]
        moved = rewriter.at(op)(op.remade(operands, [operands[0].type]))
        inverse = rewriter.insert(polynomial.INTT(moved))
        rewriter.replace(op, inverse)
        values[inverse.result], computed[inverse.result] = moved, inverse
    for inverse_transform in computed.values():
        if not inverse_transform.is_used:
            inverse_transform.erase()
