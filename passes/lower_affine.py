from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.stack import may_repeat, stack_users
from pyopt.dialects import affine, arith, build, memref, scf, vector
from pyopt.dialects.affine.expand import expand, expand_extremum
from pyopt.ir import Builder, IntegerType, Loop, Op, Region, Value
from pyopt.pipeline import Pass
from pyopt.rewrite import Converter, Lowerings, Replacement, Rewriter, convert
from pyopt.rewrite.conversion import fold_first
from pyopt.rewrite.folding import try_folds

lowerings = Lowerings()


class LowerAffine(Pass, name="lower-affine"):
    """Lowers affine ops to `scf`, `memref`, `vector` and `arith`.

    `floordiv` and `ceildiv` round down and up, and `mod` is never negative, whatever the sign of the dividend.
    """

    example = """
        func.func @f(%buffer: memref<8xf32>, %x: f32) {
          affine.for %i = 0 to 4 {
            affine.store %x, %buffer[%i * 2 + 1] : memref<8xf32>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        # Bounds and conditions take in the applies behind them, so those must not be lowered yet.
        for each in op.walk():
            if isinstance(each, affine.For | affine.If | affine.Parallel):
                try_folds(each)
        convert(op, lowerings, lambda each: each.dialect == "affine")


lowerings(affine.Apply, affine.Min, affine.Max, affine.For, affine.If, affine.Parallel, affine.Load)(fold_first)
lowerings(affine.Store, affine.Prefetch, affine.DmaStart, affine.DmaWait)(fold_first)
lowerings(affine.DelinearizeIndex, affine.LinearizeIndex)(fold_first)


@lowerings(affine.MapOp)
def lower_map(op: affine.MapOp, b: Converter) -> Replacement:
    return expand_extremum(b, op.applied, greatest=isinstance(op, affine.Max))


def _with_terminator(region: Region) -> Region:
    """Takes the region's block, and ends it in scf's way."""
    for block in region.blocks:
        old = block.terminator
        block.insert(scf.Yield.create(old.operands, loc=old.loc))
        old.erase()
    return region.take()


@lowerings(affine.For)
def lower_for(op: affine.For, b: Converter) -> Replacement:
    lower, upper = expand_extremum(b, op.lower, greatest=True), expand_extremum(b, op.upper, greatest=False)
    step = build.constant(b, op.step)
    return scf.For(lower, upper, step, op.inits, outputs=op.result_types, body=_with_terminator(op.region))


@lowerings(affine.If)
def lower_if(op: affine.If, b: Converter) -> Replacement:
    (map, operands), zero, condition = op.constraints, build.constant(b, 0), None
    for expr, is_equality in zip(map.results, op.condition.equalities, strict=True):
        (value,) = expand(b, affine.Applied(map.with_results([expr]), operands))
        holds = b(arith.CmpI(value, zero, predicate="eq" if is_equality else "sge"))
        condition = b(arith.AndI(condition, holds)) if condition else holds
    then, otherwise = (_with_terminator(region) for region in op.regions)
    return scf.If(condition, outputs=op.result_types, then_region=then, else_region=otherwise)


def _reduction(kind: str, value: Value) -> Region:
    region = Region.of([value.type] * 2)
    b = Builder().at_end(region.block)
    b.insert(scf.ReduceReturn(build.combine(b, kind, *region.args)))
    return region


@lowerings(affine.Parallel)
def lower_parallel(op: affine.Parallel, b: Converter) -> Replacement:
    op.check(min(op.steps, default=1) > 0, "cannot be lowered: a step is not positive")
    lowers, uppers = [], []
    for lower, upper in zip(op.lowers, op.uppers, strict=True):
        lowers.append(expand_extremum(b, lower, greatest=True))
        uppers.append(expand_extremum(b, upper, greatest=False))
    steps = build.index_values(b, op.steps)
    has_sign = any(isinstance(type, IntegerType) and type.sign for type in op.result_types)
    op.check(not has_sign, "cannot be lowered: a signed or unsigned reduction has no counterpart in arith")
    inits = [b(arith.Constant(value=start)) for start in map(build.neutral_value, op.reductions, op.result_types)]
    if not steps and stack_users(op.region) and may_repeat(op):  # one trip, whose stack is given back
        zero, one = build.index_values(b, (0, 1))
        lowers, uppers, steps = [zero], [one], [one]
        op.body.add_arg(zero.type)
    if not steps:
        return b.inline(op.body)
    end = op.body.terminator
    with b.excursion():
        b.before(end).replace(end, scf.Reduce(end.operands, reductions=[*map(_reduction, op.reductions, end.operands)]))
    return scf.Parallel(lowers, uppers, steps, inits, outputs=op.result_types, body=op.region.take())


_ACCESSES: dict[type[Op], type[Op]] = {
    affine.Load: memref.Load,
    affine.Store: memref.Store,
    affine.Prefetch: memref.Prefetch,
    affine.VectorLoad: vector.Load,
    affine.VectorStore: vector.Store,
}


@lowerings(affine.AccessOp)
def lower_access(op: affine.AccessOp, b: Converter) -> Replacement:
    operands = [*op.leading_operands, *expand(b, op.subscripts)]
    hints = {name: op.attrs[name] for name in op.spec.attributes if name != "map"}
    return _ACCESSES[type(op)].create(operands, op.result_types, hints)


@lowerings(affine.DmaOp)
def lower_dma(op: affine.DmaOp, b: Converter) -> Replacement:
    accesses, (count, *strides) = op.parts()
    *buffers, tag = [[buffer, *expand(b, subscripts)] for buffer, subscripts in accesses]
    if not buffers:
        return memref.DmaWait.create([*tag, count])
    return memref.DmaStart.create([*buffers[0], *buffers[1], count, *tag, *strides])


def _strides(op: affine.BasisOp, b: Rewriter, overflow: Sequence[str]) -> list[Value]:
    """What a step of each digit but the last is worth."""
    strides, number, dynamic = list[Value](), 1, None
    for bound in op.bounds[:0:-1]:
        if isinstance(bound, Value):
            dynamic = b.folded(arith.MulI(dynamic, bound, overflow=overflow)) if dynamic else bound
        elif bound is not None:
            number *= bound
        stride = build.constant(b, number) if number != 1 or not dynamic else dynamic
        strides.append(b.folded(arith.MulI(dynamic, stride, overflow=overflow)) if dynamic and number != 1 else stride)
    return strides[::-1]


def lower_delinearize(op: affine.DelinearizeIndex, b: Rewriter) -> Replacement:
    if not op.results:
        return []
    whole, strides = op.linear_index, _strides(op, b, ["nsw", "nuw"])
    zero = build.constant(b, 0)
    digits = [b(arith.FloorDivSI(whole, strides[0]))]
    for stride, following in zip(strides, [*strides[1:], None], strict=True):
        remainder = b(arith.RemSI(whole, stride))
        is_negative = b(arith.CmpI(remainder, zero, predicate="slt"))
        rest = b(arith.Select(is_negative, b(arith.AddI(remainder, stride, overflow=["nsw"])), remainder))
        digits.append(b(arith.DivSI(rest, following)) if following else rest)
    return digits


def _depth_of(value: Value, op: Op) -> int:
    """How many of the loops around `op` also hold the value's definition."""
    return sum(around.contains(value) for around in op.ancestors() if isinstance(around, Loop))


def lower_linearize(op: affine.LinearizeIndex, b: Rewriter) -> Replacement:
    *leading, last = op.digits
    pairs = zip(leading, _strides(op, b, ["nsw", "nuw"] if op.disjoint else ["nsw"]), strict=True)
    terms = [*((digit, b(arith.MulI(digit, stride, overflow=["nsw"]))) for digit, stride in pairs), (last, last)]
    # The terms that change least are added first, so that their sum can be moved out of loops.
    total, *others = [term for _, term in sorted(terms, key=lambda pair: _depth_of(pair[0], op))]
    for term in others:
        total = b(arith.AddI(total, term, overflow=["nsw"]))
    return total


lowerings(affine.DelinearizeIndex)(lower_delinearize)
lowerings(affine.LinearizeIndex)(lower_linearize)
