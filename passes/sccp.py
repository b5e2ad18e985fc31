from __future__ import annotations

from pyopt.analysis.dataflow import Forward
from pyopt.ir import Attribute, ConstantLike, IntegerAttr, Op, Value, constant_of
from pyopt.passes.tidy.known_constants import Known, replace_constants
from pyopt.pipeline import Pass
from pyopt.rewrite.folding import make_constant, try_folds


class SparseConditionalConstantPropagation(Pass, name="sccp"):
    """Replaces each value that is one constant on every path that can be taken.

    It follows branches, the regions of loops and conditionals, and calls, and changes none of them.
    """

    specializes_functions = True

    example = """
        func.func @f(%c: i1) -> i32 {
          %one = arith.constant 1 : i32
          %same = scf.if %c -> i32 {
            scf.yield %one : i32
          } else {
            scf.yield %one : i32
          }
          %two = arith.addi %same, %same : i32
          return %two : i32
        }
    """

    def run(self, op: Op) -> None:
        replace_constants(op, _Constants(op).facts.get)


class _Constants(Forward[Known]):
    def anything(self, value: Value) -> Known:
        return None

    def number(self, fact: Known) -> int | None:
        return fact[0].value if fact and isinstance(fact[0], IntegerAttr) else None

    def join(self, value: Value, old: Known, new: Known) -> Known:
        return old if old and new and old[0] is new[0] else None

    def compute(self, op: Op) -> None:
        if isinstance(op, ConstantLike):
            self.learn(op.result, (op.constant, op.dialect))
            return
        if all(self.facts.get(result, result) is None for result in op.results):
            return
        outcomes = self._simulate(op)
        if outcomes is None:
            self.give_up(op.results)
            return
        for result, outcome in zip(op.results, outcomes, strict=True):
            if isinstance(outcome, Value):
                self.watch([outcome], op)
                self.forward([outcome], [result])
            else:
                self.learn(result, (outcome, op.dialect))

    def _simulate(self, op: Op) -> list[Value | Attribute] | None:
        """What a copy of the op folds to, with constants for the operands that are taken to be constant."""
        stand_ins: dict[Value, Op] = {}
        for operand in op.operands:
            state = self.facts[operand]
            if state and constant_of(operand) is None and (holder := make_constant(state[0], operand.type, state[1])):
                stand_ins.setdefault(operand, holder)
        copy = op.clone({operand: holder.result for operand, holder in stand_ins.items()})
        temporary = [*stand_ins.values(), copy]
        for each in temporary:
            op.block.insert(each, op)
        folded = try_folds(copy)
        originals = {holder.result: operand for operand, holder in stand_ins.items()}
        for each in reversed(temporary):
            each.erase()
        return [originals.get(each, each) if isinstance(each, Value) else each for each in folded] if folded else None
