from __future__ import annotations

import math

from pyopt.affine.expressions import affine as as_expr
from pyopt.affine.simplify import simplify, simplify_map, summands
from pyopt.dialects import affine
from pyopt.ir import AffineExpr, AffineMap, Block, IntegerSet, Op, index, is_dead
from pyopt.passes.loops.integer_sets import Model, described
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter, pattern, transformation
from pyopt.rewrite.folding import fold_to_values

# No op is rewritten more often than this.
_MOST_ROUNDS = 10
_Simplified = affine.For | affine.If | affine.Apply


class SimplifyStructures(Pass, name="affine-simplify-structures"):
    """Simplifies every affine map and set, and canonicalizes `affine.for`, `affine.if` and `affine.apply` alone.

    A condition loses the constraints that plainly follow from another, and one that nothing satisfies becomes false.
    """

    example = """
        func.func @f(%m: memref<8xf32>, %x: f32, %n: index) {
          affine.if affine_set<(d0) : (d0 * 2 >= 0, 7 - d0 >= 0, 100 - d0 >= 0)>(%n) {
            affine.store %x, %m[%n + %n - %n] : memref<8xf32>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        simplify_affine(op)


class _Follower(Rewriter):
    """Gathers the ops to look at again."""

    def __init__(self) -> None:
        super().__init__()
        self.touched: dict[Op, None] = {}
        # Those that were made or moved, and so are canonicalized whatever their kind.
        self.new: set[Op] = set()

    def modified(self, op: Op) -> bool:
        self.touched[op] = None
        return True

    def inserted(self, op: Op) -> None:
        self.new.add(op)
        self.modified(op)

    def erasing(self, op: Op) -> None:
        self.touched.update({value.op: None for each in op.walk() for value in each.operands if value.op})


@transformation
def simplify_affine(root: Op) -> None:
    """Simplifies the maps, sets, loops, conditions and applies within an op."""
    ops = root.walk(parents_last=True)
    for op in ops:
        op.attrs.update({name: simplify_map(each) for name, each in op.attrs.items() if isinstance(each, AffineMap)})
        if isinstance(op, affine.If):
            op.condition = _simplest_condition(op)
    rewriter = _Follower()
    for _ in range(_MOST_ROUNDS):
        for op in reversed(ops):
            is_wanted = isinstance(op, _Simplified) or op in rewriter.new
            if is_wanted and op.parent and op is not root and root.contains(op):
                _canonicalize(op, rewriter)
        ops, rewriter.touched = [*rewriter.touched], {}


def _canonicalize(op: Op, rewriter: Rewriter) -> None:
    if is_dead(op):
        rewriter.erase(op)
    elif folded := fold_to_values(op, rewriter):
        rewriter.replace(op, folded)
    elif folded is not None:
        rewriter.modified(op)
    else:
        any(rule(op, rewriter.at(op)) for rule in pattern.all_for(type(op)))


def _simplest_condition(op: affine.If) -> IntegerSet:
    old = op.condition
    equalities: dict[AffineExpr, None] = {}
    # The least constant that is added to each sum.
    inequalities: dict[AffineExpr, int] = {}
    for expr, is_equality in zip(map(simplify, old.constraints), old.equalities, strict=True):
        constant = sum(term.constant or 0 for term in summands(expr))
        rest = simplify(expr - constant)
        common = math.gcd(rest.divisor, constant if is_equality else 0) or 1
        rest, constant = simplify(rest // common), constant // common
        if rest.constant is not None and (constant == 0 if is_equality else constant >= 0):
            continue
        if is_equality:
            equalities[rest + constant] = None
        else:
            inequalities[rest] = min(constant, inequalities.get(rest, constant))
    constraints = (*equalities, *(rest + constant for rest, constant in inequalities.items()))
    if not constraints or _is_empty(op):
        return IntegerSet(old.dims, old.symbols, (as_expr(int(bool(constraints))),), (True,))
    return IntegerSet(old.dims, old.symbols, constraints, (True,) * len(equalities) + (False,) * len(inequalities))


def _is_empty(op: affine.If) -> bool:
    """Whatever its operands are."""
    unknowns = Block([index] * len(op.operands))
    terms = Model(unknowns).terms(affine.Applied(op.constraints.map, unknowns.args))
    signs = ("=" if is_equality else ">=" for is_equality in op.condition.equalities)
    return bool(described("[]", *(f"{term} {sign} 0" for term, sign in zip(terms, signs, strict=True))).is_empty())
