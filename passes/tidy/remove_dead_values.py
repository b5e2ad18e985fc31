from __future__ import annotations

from collections.abc import Iterable

from pyopt.analysis.liveness import Liveness
from pyopt.dialects import func
from pyopt.dialects.scf.canonicalize.editing import keep_results
from pyopt.ir import Branch, ForLike, FunctionLike, Op, RegionBranch, Value
from pyopt.ir.interfaces.functions import dictionaries_or_none
from pyopt.ir.interfaces.slices import without_dims
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Rewriter
from pyopt.rewrite.signatures import drop_arguments, drop_results


class RemoveDeadValues(Pass, name="remove-dead-values"):
    """Removes what no effect and no visible result depends on: ops, block arguments, the values that loops and
    conditionals carry, and the arguments and results of private functions.
    """

    specializes_functions = True
    canonicalize = Option(True, "Also drop the dead results and carried values of loops and conditionals.")

    example = """
        func.func private @first(%a: i32, %b: i32) -> (i32, i32) {
          %product = arith.muli %b, %b : i32
          return %a, %product : i32, i32
        }
        func.func @f(%x: i32) -> i32 {
          %double = arith.addi %x, %x : i32
          %r:2 = call @first(%x, %double) : (i32, i32) -> (i32, i32)
          return %r#0 : i32
        }
    """

    def run(self, op: Op) -> None:
        _Removal(Liveness(op, self._may_shrink)).run()

    def _may_shrink(self, op: Op) -> bool:
        if isinstance(op, FunctionLike):
            return isinstance(op, func.Func) and all(isinstance(each, func.Return) for each in op.returns)
        return self.canonicalize and op.dialect in ("scf", "affine", "memref")


class _Removal:
    """First nothing passes a dead value any more, then the dead ops go, and last the dead arguments and results."""

    def __init__(self, liveness: Liveness) -> None:
        self._liveness = liveness
        self._kept = [op for op in liveness.ops[1:] if op in liveness.needed]

    def run(self) -> None:
        liveness = self._liveness
        shrinking = [op for op in self._kept if isinstance(op, RegionBranch) and liveness.may_shrink(op)]
        inputs = {each for op in shrinking for edge in op.edges() for each in edge.inputs}
        for op in shrinking:
            self._stop_carrying(op)
        for branch in [op for op in self._kept if isinstance(op, Branch)]:
            for at, block in enumerate(branch.successors):
                branch.set_successor_operands(at, without_dims(branch.successor_operands(at), self._dead(block.args)))
        for function, calls in liveness.callers.items():
            drop_results(function, self._dead(liveness.returned_by(function)))
            for call in calls:
                _drop_from_call(call, self._dead(function.body.args), self._dead(liveness.returned_by(function)))
        self._erase_ops()
        for block in [block for op in (liveness.ops[0], *self._kept) for each in op.regions for block in each.blocks]:
            block.erase_args(self._dead(arg for arg in block.args if arg in inputs or not block.is_entry))
        for op in shrinking:
            _drop_results_of(op, self._dead(each for each in op.results if each in inputs))
        for function, calls in liveness.callers.items():
            drop_arguments(function, self._dead(function.body.args))
            for call in calls:
                _drop_results_of(call, self._dead(liveness.returned_by(function)))

    def _dead(self, values: Iterable[Value]) -> set[int]:
        return {value.index for value in values if value not in self._liveness.facts}

    def _stop_carrying(self, op: RegionBranch) -> None:
        dropped: dict[Op, set[int]] = {}
        for edge in op.edges():
            dead = [at for at, each in enumerate(edge.inputs, edge.first) if each not in self._liveness.facts]
            dropped.setdefault(edge.source, set()).update(dead)
        for source, positions in dropped.items():
            kept = without_dims(source.operands, positions)
            if isinstance(source, ForLike):
                source.inits = kept[len(source.operands) - len(source.inits) :]
            else:
                source.set_operands(kept)

    def _erase_ops(self) -> None:
        dead = [op for op in self._liveness.ops if op not in self._liveness.needed]
        for op in dead:
            op.set_operands(())
        for op in dead:
            if op.parent is not None:
                op.erase()


def _drop_from_call(call: Op, arguments: set[int], results: set[int]) -> None:
    assert isinstance(call, func.Call)
    call.set_operands(without_dims(call.operands, arguments))
    call.arg_attrs = dictionaries_or_none(without_dims(call.arg_attrs or (), arguments))
    call.res_attrs = dictionaries_or_none(without_dims(call.res_attrs or (), results))


def _drop_results_of(op: Op, positions: set[int]) -> None:
    if positions:
        keep_results(Rewriter().at(op), op, without_dims(range(len(op.results)), positions))
