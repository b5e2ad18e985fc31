from __future__ import annotations

from pyopt.analysis.stack import frame_entry, may_repeat
from pyopt.dialects import arith, llvm, memref, omp, scf
from pyopt.dialects.arith.reductions import REDUCTION_KINDS, combining_op, neutral_value
from pyopt.ir import (
    Block,
    Builder,
    FloatType,
    IntegerAttr,
    IRError,
    NumberType,
    Op,
    Region,
    StringAttr,
    SymbolTable,
    SymbolTables,
    i32,
    i64,
)
from pyopt.pipeline import Option, Pass

_ATOMIC = {"add": "add", "fadd": "fadd", "and": "_and", "or": "_or", "xor": "_xor"}
_ATOMIC |= {"minsi": "min", "maxsi": "max", "minui": "umin", "maxui": "umax"}


class ConvertScfToOpenMP(Pass, name="convert-scf-to-openmp"):
    """Turns each `scf.parallel` into a loop that a team of OpenMP threads shares."""

    anchor = "builtin.module"
    num_threads = Option(0, "The threads in each team; 0 leaves that to the runtime.")
    example = """
        func.func @f(%buffer: memref<?xf32>, %n: index, %x: f32) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          scf.parallel (%i) = (%c0) to (%n) step (%c1) {
            memref.store %x, %buffer[%i] : memref<?xf32>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        if not 0 <= self.num_threads <= i32.highest:
            raise IRError(f"the option 'num-threads' must be a count of threads, but is {self.num_threads}")
        symbols = SymbolTables()
        for loop in op.find(scf.Parallel):
            declared = [_declare(loop, region.block, symbols) for region in loop.body.block.terminator.regions]
            share_among_threads(loop, declared, self.num_threads)


def _reduction_kind(block: Block) -> str | None:
    """That of one op on the two arguments, or of a choice between them by their order."""
    *ops, end = block.ops
    arguments, type = [*block.args], block.args[0].type
    if not ops or end.operands != [*ops[-1].results] or set(ops[0].operands) != set(arguments):
        return None
    match ops:
        case [only]:
            return next((kind for kind in REDUCTION_KINDS if combining_op(kind, type) is only.__class__), None)
        case [arith.CmpI() | arith.CmpF() as order, arith.Select() as choice]:
            condition, *sides = choice.operands
            if condition is not order.result or set(sides) != set(arguments) or order.predicate[1:2] not in ("l", "g"):
                return None
            extreme = "min" if (order.predicate[1] == "l") == (sides == order.operands) else "max"
            return f"{extreme}imumf" if isinstance(type, FloatType) else f"{extreme}{order.predicate[0]}i"
    return None


def _declare(loop: scf.Parallel, block: Block, symbols: SymbolTables) -> omp.DeclareReduction:
    kind, type = _reduction_kind(block), block.args[0].type
    if kind is None or not isinstance(type, NumberType) or not llvm.is_compatible(type):
        raise loop.error(
            f"has a reduction of '{type}' that is no sum, product, extreme or bitwise op on LLVM's numbers"
        )
    b, start, combiner = Builder(loc=loop.loc), Region.of([type]), Region.of([type, type])
    b.at_end(start.block).insert(omp.Yield([b(llvm.Constant(value=neutral_value(kind, type), result=type))]))
    b.at_end(combiner.block).insert(omp.Yield(b.clone_body(block, combiner.args)))
    operation = _ATOMIC.get(f"f{kind}" if isinstance(type, FloatType) else kind)
    atomic = Region.of([llvm.ptr, llvm.ptr]) if operation else Region()
    if operation:
        total, part = atomic.args
        value = b.at_end(atomic.block)(llvm.Load(part, result=type))
        b.insert(llvm.AtomicRMW(total, value, operation=operation, ordering="monotonic"))
        b.insert(omp.Yield([]))
    regions = [Region(), start, combiner, atomic, Region(), Region()]
    declaration = omp.DeclareReduction.create(
        (), (), {"sym_name": StringAttr("__scf_reduction"), "type": type}, regions
    )
    declaration.loc = loop.loc
    holder = next(each for each in (loop, *loop.ancestors()) if isinstance(each.parent_op, SymbolTable))
    assert isinstance(holder.parent_op, SymbolTable)
    symbols.insert(holder.parent_op, declaration, holder)
    return declaration


def share_among_threads(loop: scf.Parallel, declared: list[omp.DeclareReduction], threads: int) -> None:
    b, end = Builder(loc=loop.loc).before(loop), loop.body.block.terminator
    with b.excursion():
        if loop.inits and may_repeat(loop) and (entry := frame_entry(loop)) is not None:
            b.at_start(entry)  # a loop around it gives no stack back
        one, totals = b(llvm.Constant(value=IntegerAttr(1, i64), result=i64)), []
        for init in loop.inits:
            totals.append(b(llvm.Alloca(one, element=init.type, result=llvm.ptr)))
            Builder(loc=loop.loc).before(loop).insert(llvm.Store(init, totals[-1]))
    count = b(llvm.Constant(value=IntegerAttr(threads, i32), result=i32)) if threads else None
    team = b.insert(omp.Parallel(num_threads=count, body=Region.of()))
    for result, total in zip(loop.results, totals, strict=True):
        result.replace_uses(b(llvm.Load(total, result=result.type)))

    shared = omp.WsLoop.of([each.sym_name for each in declared], totals, Region.of([llvm.ptr] * len(totals)))
    b.at_end(team.body.block).insert(shared)
    b.insert(omp.End())
    rank = len(loop.steps)
    nest = omp.LoopNest(
        [*loop.lower, *loop.upper, *loop.steps],
        collapsed=rank if rank > 1 else None,
        body=Region.of(loop.body.block.arg_types),
    )
    b.at_end(shared.body.block).insert(nest)
    scope = b.at_end(nest.body.block).insert(memref.AllocaScope(outputs=[], body=Region.of()))
    b.insert(omp.Yield([]))

    for old, new in zip(loop.body.args, nest.body.args, strict=True):
        old.replace_uses(new)
    b.at_end(scope.body.block)
    for op in [*loop.body.block.ops][:-1]:
        b.insert(op.detach())
    for value, part, region in zip(end.operands, shared.body.args, end.regions, strict=True):
        (combined,) = b.clone_body(region.block, [b(llvm.Load(part, result=value.type)), value])
        b.insert(llvm.Store(combined, part))
    b.insert(memref.AllocaScopeReturn([]))
    loop.erase()
