from __future__ import annotations

from pyopt.analysis import LONGEST_SEARCH
from pyopt.dialects import affine, build
from pyopt.dialects.affine.compose import roles_of
from pyopt.dialects.affine.operands import IndexArithmetic, Role
from pyopt.ir import AffineDim, AffineScope, AffineSymbol, Mixed, Op, Value
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns

expansions = Patterns()


class ExpandIndexOpsAsAffine(Pass, name="affine-expand-index-ops-as-affine"):
    """Turns `affine.delinearize_index` and `affine.linearize_index` into `affine.apply`s.

    One whose basis changes with a loop's counter stays, since that is not affine.
    """

    example = """
        func.func @f(%i: index) -> (index, index) {
          %0:2 = affine.delinearize_index %i into (4, 8) : index, index
          return %0#0, %0#1 : index, index
        }
    """

    def run(self, op: Op) -> None:
        apply_patterns(op, expansions)


@expansions(affine.DelinearizeIndex, affine.LinearizeIndex)
def expand_to_applies(op: Op, rewriter: Rewriter) -> bool:
    assert isinstance(op, affine.BasisOp)
    if Role.DIMENSION in roles_of([bound for bound in op.bounds[1:] if isinstance(bound, Value)]) or not op.results:
        return False
    strides: list[Mixed] = [1]
    for bound in op.bounds[:0:-1]:
        strides.insert(0, build.multiply(rewriter, [strides[0], 1 if bound is None else bound]))
    if isinstance(op, affine.LinearizeIndex):
        terms = [AffineDim(at) * AffineSymbol(at) for at in range(len(strides))]
        results = [build.apply(rewriter, sum(terms[1:], terms[0]), [*op.digits, *strides])]
    else:
        rest: Mixed = op.operands[0]
        results = []
        for stride in strides[:-1]:
            results.append(build.apply(rewriter, AffineDim(0) // AffineSymbol(0), [rest, stride]))
            rest = build.apply(rewriter, AffineDim(0) % AffineSymbol(0), [rest, stride])
        results.append(rest)
    return rewriter.replace(op, build.index_values(rewriter, results))


def is_needed_as_dimension(op: Op) -> bool:
    """Whether a result may reach the subscripts, bounds or condition of an affine op, and arith's could not.

    Only at the top of an affine scope is every value a symbol: elsewhere a division is none, even of symbols.
    """
    if isinstance(op.parent_op, AffineScope) or not any(roles_of(op.results)):
        return False
    users = [user for result in op.results for user in result.users]
    for user in users:
        if isinstance(user, IndexArithmetic) and len(users) <= LONGEST_SEARCH:
            users += [each for result in user.results for each in result.users]
        elif user.dialect == "affine" and not isinstance(user, affine.Yield | affine.ExtremumOp):
            return True
    return False
