from __future__ import annotations

from contextlib import suppress

from pyopt.dialects import affine, arith
from pyopt.ir import IntegerType, Op, Value
from pyopt.passes.loops.accesses import Aliases, accesses_in
from pyopt.passes.loops.dependences import require_parallel
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require_kind

# The reductions that `affine.parallel` has for arith's types.
_FLOAT_KINDS: dict[type[Op], str] = {
    arith.AddF: "addf",
    arith.MulF: "mulf",
    arith.MinimumF: "minimumf",
    arith.MaximumF: "maximumf",
}
_INTEGER_KINDS: dict[type[Op], str] = {arith.AddI: "addi", arith.MulI: "muli", arith.AndI: "andi", arith.OrI: "ori"}


class Parallelize(Pass, name="affine-parallelize"):
    """Turns each `affine.for` whose accesses are affine and whose trips are independent into an `affine.parallel`."""

    max_nested = Option(-1, "How many parallel loops may be around each other; -1 is any number.")
    parallel_reductions = Option(False, "Also take loops that reduce, although a sum of floats may round otherwise.")

    assumes_distinct_arguments = True
    example = """
        func.func @f(%m: memref<8x8xf32>) {
          affine.for %i = 1 to 8 {
            affine.for %j = 0 to 8 {
              %0 = affine.load %m[%i - 1, %j] : memref<8x8xf32>
              affine.store %0, %m[%i, %j] : memref<8x8xf32>
            }
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        aliases = Aliases()
        for loop in op.find(affine.For):
            around = sum(isinstance(each, affine.Parallel) for each in loop.ancestors())
            if not 0 <= self.max_nested <= around and all(each.subscripts for each in accesses_in(loop)):
                with suppress(Declined):
                    parallelize_affine(loop, self.parallel_reductions, aliases)


@transformation
def parallelize_affine(loop: affine.For, reductions: bool = False, aliases: Aliases | None = None) -> affine.Parallel:
    """With `reductions`, each carried value may be a sum, a product or the like, which is then done in any order."""
    require_kind(loop, affine.For)
    if loop.results and not reductions:
        raise Declined(loop, "carries values from one trip to the next")
    steps = [_reduction(loop, carried, last) for carried, last in zip(loop.iter_args, loop.yielded, strict=True)]
    require_parallel(loop, aliases)
    rewriter, kinds = Rewriter().at(loop), [kind for _, kind in steps]
    parallel = affine.Parallel.of([loop.lower], [loop.upper], [loop.step], kinds, loop.result_types, loop.region.take())
    rewriter.insert(parallel)
    for at, ((step, _), init, total) in enumerate(zip(steps, loop.inits, parallel.results, strict=True)):
        parallel.body.terminator.set_operand(at, step.operands[step.operands[0] is parallel.body.args[at + 1]])
        step.set_operands([init, total])
        arith.drop_poison_flags(step)
        rewriter.move(step)
    parallel.body.erase_args(range(1, len(steps) + 1))
    rewriter.replace(loop, [step.result for step, _ in steps])
    return parallel


def _reduction(loop: affine.For, carried: Value, last: Value) -> tuple[Op, str]:
    """The one op that takes a carried value to its next, and its kind."""
    step, kinds = last.op, _INTEGER_KINDS if isinstance(last.type, IntegerType) else _FLOAT_KINDS
    is_alone = carried.has_one_use and last.has_one_use and step in carried.users and last.type is last.type.scalar
    if step is None or not is_alone or type(step) not in kinds:
        raise Declined(loop, "carries a value that is not a plain reduction")
    return step, kinds[type(step)]
