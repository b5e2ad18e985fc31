"""What the steps do that transform buffers."""

from __future__ import annotations

from pyopt.dialects import build, memref, tensor, transform, vector
from pyopt.ir import AffineSymbol, Loop, MemRefType, Mixed, Op, SymbolTables, constant_int
from pyopt.ir.interfaces.slices import Slice, fold_mixed
from pyopt.passes import expand_strided_metadata, fold_memref_alias_ops, memref_expand, schedule
from pyopt.passes.linalg.borrowed_patterns import canonicalizations
from pyopt.passes.loops import buffers
from pyopt.passes.loops.accesses import element_bytes
from pyopt.passes.transform.clean_ups import patterns_of, provide_pattern_sets
from pyopt.passes.transform.interpreter import Interpreter, Outcome, applies, applies_to_each, joined
from pyopt.rewrite import Patterns, Rewriter

_address_patterns = Patterns()


@_address_patterns(memref.Load, memref.Store, vector.TransferOp)
def access_at_start_of_view(op: memref.ElementAccessOp | vector.TransferOp, b: Rewriter) -> bool:
    position = 0 if op.results else 1
    buffer, indices = op.operands[position], op.indices
    if not isinstance(buffer.type, MemRefType) or buffer.type.strides_and_offset() is None:
        return False
    if all(constant_int(each) == 0 for each in indices):
        return False
    sizes: list[Mixed] = [1] * len(indices)
    if isinstance(op, vector.TransferOp):
        if op.is_masked or op.mask or not all(op.in_bounds):  # the start might then lie outside
            return False
        pairs = zip(build.sizes(b, buffer), indices, strict=True)
        sizes = [build.apply(b, AffineSymbol(0) - AffineSymbol(1), pair) for pair in pairs]
    op.set_operand(position, build.extract_slice(b, buffer, Slice.of(sizes, fold_mixed(indices))))
    op.indices = [build.constant(b, 0)] * len(indices)
    return b.modified(op)


provide_pattern_sets(
    "memref",
    {
        "expand_ops": [memref_expand.patterns],
        "expand_strided_metadata": [expand_strided_metadata.patterns],
        "extract_address_computations": [_address_patterns],
        "fold_memref_alias_ops": [fold_memref_alias_ops.patterns],
        "resolve_ranked_shaped_type_result_dims": [
            canonicalizations(dialect, tensor.Dim, memref.Dim) for dialect in ("tensor", "memref", "linalg")
        ],
    },
)


@patterns_of(transform.AllocToAlloca)
def stack_patterns(choice: transform.AllocToAlloca) -> list[Patterns]:
    patterns = Patterns()

    @patterns(memref.Alloc)
    def alloc_to_alloca(op: memref.Alloc, b: Rewriter) -> bool:
        frees, type = [user for user in op.result.users if isinstance(user, memref.Dealloc)], op.result.type
        if len(frees) != 1 or frees[0].block is not op.block:
            return False
        if choice.size_limit:
            width = element_bytes(type)
            if not type.is_static or width is None or type.element_count * width >= choice.size_limit:
                return False
        b.erase(frees[0])
        return b.replace(op, memref.Alloca.create(op.operands, [type], op.attrs.copy()))

    return [patterns]


@applies_to_each(transform.EraseDeadAllocAndStores, Op)
def erase_dead(op: transform.EraseDeadAllocAndStores, target: Op, run: Interpreter) -> None:
    buffers.erase_dead_alloc_and_stores(target)


@applies(transform.AllocaToGlobal)
def alloca_to_global(op: transform.AllocaToGlobal, run: Interpreter) -> Outcome:
    symbols = SymbolTables()
    return joined(op, [buffers.alloca_to_global(target, symbols) for target in run.ops(op, op.target, memref.Alloca)])


@applies_to_each(transform.Multibuffer, memref.Alloc)
def multibuffer(op: transform.Multibuffer, target: memref.Alloc, run: Interpreter) -> Outcome:
    is_in_loop = any(user.enclosing(Loop) for user in target.result.users)
    return [buffers.multibuffer(target, op.factor, op.skip_analysis) if is_in_loop else None]


@applies_to_each(transform.MakeAllocaLoopIndependent, memref.Alloca)
def make_loop_independent(op: transform.MakeAllocaLoopIndependent, target: memref.Alloca, run: Interpreter) -> Outcome:
    return [schedule.make_loop_independent(target, op.num_loops)]
