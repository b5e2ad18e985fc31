from __future__ import annotations

from pyopt.dialects import build, linalg, tensor
from pyopt.dialects.arith import Select
from pyopt.ir import Elementwise, Op, ShapedType, TensorType, Type, Value, i1
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter
from pyopt.rewrite.folding import fold_to_values


class ConvertElementwiseToLinalg(Pass, name="convert-elementwise-to-linalg"):
    """Turns each elementwise op on ranked tensors, of any dialect, into a `linalg.generic` around its scalar form.

    An `arith.select` of one condition between tensors of dynamic shape stays, since their sizes may differ.
    """

    example = """
        func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xi1> {
          %less = arith.cmpf olt, %x, %y : tensor<?xf32>
          return %less : tensor<?xi1>
        }
    """

    def run(self, op: Op) -> None:
        rewriter = Rewriter()
        for each in op.find(Elementwise):
            if _is_on_ranked_tensors(each) and not _chooses_between_sizes(each):
                rewriter.at(each).replace(each, fold_to_values(each, rewriter) or _as_generic(each, rewriter))


def _is_on_ranked_tensors(op: Op) -> bool:
    if not op.results or not isinstance(op.results[0].type, TensorType):
        return False
    return all(isinstance(type, TensorType) for type in op.operand_types if isinstance(type, ShapedType))


def _chooses_between_sizes(op: Op) -> bool:
    is_whole_choice = isinstance(op, Select) and op.condition.type is i1
    return is_whole_choice and not tensor.is_static_tensor(op.result.type)


def _as_generic(op: Op, rewriter: Rewriter) -> linalg.Generic:
    generic = linalg.Generic.elementwise(op.operands, [_output(op, type, rewriter) for type in op.result_types])
    body = generic.body.block
    scalar = op.remade(body.args[: len(op.operands)], [type.scalar for type in op.result_types])
    body.insert(scalar)
    body.insert(linalg.Yield.create(scalar.results))
    return generic


def _output(op: Op, type: Type, rewriter: Rewriter) -> Value:
    """An operand of the result's type if there is one, since only its shape matters."""
    for operand in op.operands:
        if operand.type is type:
            return operand
    model = next(operand for operand in op.operands if isinstance(operand.type, TensorType))
    return build.empty_like(rewriter, model, type)
