from __future__ import annotations

from pyopt.ir import AffineScope, Elementwise, Op, TensorType
from pyopt.passes.polynomial.loops import scalarize
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Rewriter


class ConvertElementwiseToAffine(Pass, name="convert-elementwise-to-affine"):
    """Turns elementwise ops on tensors into affine loops over the same op on each element.

    With neither option, every such op is converted. A dynamic size that is no valid affine symbol gets `scf.for`.
    """

    convert_ops = Option[tuple[str, ...]]((), "Convert the ops with these names.")
    convert_dialects = Option[tuple[str, ...]]((), "Convert the ops of these dialects.")

    example = """
        !p = !polynomial.polynomial<ring = <coefficientType = i32, polynomialModulus = <1 + x**4>>>
        func.func @f(%x: tensor<2x!p>) -> tensor<2x!p> {
          %square = polynomial.mul %x, %x : tensor<2x!p>
          return %square : tensor<2x!p>
        }
    """

    def run(self, op: Op) -> None:
        rewriter = Rewriter()
        for each in op.find(Elementwise):
            types = [type for type in each.result_types if isinstance(type, TensorType)]
            is_ranked = all(isinstance(type, TensorType) or type.scalar is type for type in each.operand_types)
            if types and is_ranked and self._is_chosen(each):
                is_static = all(not isinstance(type, TensorType) or type.is_static for type in each.operand_types)
                is_affine = is_static or isinstance(each.parent_op, AffineScope)
                rewriter.replace(each, scalarize(each, rewriter.at(each), is_affine))

    def _is_chosen(self, op: Op) -> bool:
        is_named = op.name in self.convert_ops or op.dialect in self.convert_dialects
        return is_named or not (self.convert_ops or self.convert_dialects)
