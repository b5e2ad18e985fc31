"""Rewrites the ops on buffers that would need a library, or that the conversion has no rule for."""

from __future__ import annotations

from pyopt.dialects import arith, build, llvm, memref, scf, vector
from pyopt.dialects.arith.formulas import Formula, Number
from pyopt.dialects.arith.narrow_floats import bits
from pyopt.ir import MemRefType, Op, Region, Value, VectorType
from pyopt.passes.llvm.base import natural_alignment
from pyopt.passes.llvm.memrefs.accesses import is_contiguous
from pyopt.rewrite import Converter, Lowerings, convert

_rules = Lowerings()


@_rules(memref.Copy)
def copy_by_loops(op: memref.Copy, b: Converter) -> bool:
    """`memrefCopy` is in no C library, and slower."""
    with build.loop_nest(b, build.sizes(b, op.source)) as nest:
        build.store(b, build.load(b, op.source, nest.counters), op.target, nest.counters)
    return b.erase(op)


@_rules(memref.Realloc)
def allocate_anew(op: memref.Realloc, b: Converter) -> Op:
    new = b.insert(
        memref.Alloc([op.dynamic_size] if op.dynamic_size else [], result=op.result.type, alignment=op.alignment)
    )
    sizes = [build.index_value(b, build.size(b, each, 0)) for each in (op.source, new.result)]
    with build.loop_nest(b, [b(arith.MinUI(*sizes))]) as nest:
        build.store(b, build.load(b, op.source, nest.counters), new.result, nest.counters)
    b.insert(memref.Dealloc(op.source))
    return new


@_rules(memref.AllocaScope)
def mark_stack(op: memref.AllocaScope, b: Converter) -> list[Value]:
    """Its one block could not take the branches that its loops become."""
    mark = b(llvm.intrinsic("stacksave")(result=llvm.ptr))
    results = b.inline(op.body.block)
    b.insert(llvm.intrinsic("stackrestore")(mark))
    return results


@_rules(memref.Alloc, memref.Alloca)
def allocate_flat(op: memref.AllocLikeOp, b: Converter) -> Op:
    """A buffer with a static strided layout is a view of a flat one."""
    type = op.result.type
    last = type.layout_map().evaluate([max(size - 1, 0) for size in type.static_shape])[0]
    flat = type.replace(shape=(last + 1,), layout=None)
    return memref.ReinterpretCast.to(b(op.remade([], [flat])), type)


_PRODUCTS = {"mulf": arith.MulF, "muli": arith.MulI}


@_rules(memref.AtomicRMW)
def multiply_by_exchange(op: memref.AtomicRMW, b: Converter) -> Op:
    body = Region.of([op.value.type])
    with b.inside(body.block):
        b.insert(memref.AtomicYield(b(_PRODUCTS[op.kind](body.args[0], op.value))))
    return memref.GenericAtomicRMW(op.memref, op.indices, body=body)


@_rules(memref.GenericAtomicRMW)
def compute_outside_exchange(op: memref.GenericAtomicRMW, b: Converter) -> Op:
    """Its one block could not take branches, so the new value is computed first, and stored if the old one is there."""

    def raw(value: Value) -> Number:
        number = Formula(b)(value)
        return bits(number) if number.is_float else number

    attempt, again, exchange = (Region.of(op.result_types) for _ in range(3))
    (seen,), (current,) = attempt.args, exchange.args
    with b.inside(attempt.block):
        (new,) = b.clone_body(op.body.block, [seen])
        with b.inside(exchange.block):
            b.insert(memref.AtomicYield(b(arith.Select(raw(current).compare("eq", raw(seen)).value, new, current))))
        found = b(memref.GenericAtomicRMW(op.memref, op.indices, body=exchange))
        b.insert(scf.Condition(raw(found).compare("ne", raw(seen)).value, [found]))
    with b.inside(again.block):
        b.insert(scf.Yield(again.args))
    return scf.While.create([build.load(b, op.memref, op.indices)], op.result_types, {}, [attempt, again])


def _needs_preparing(op: Op) -> bool:
    if isinstance(op, memref.GenericAtomicRMW):
        return any(each.regions for each in op.child_ops)
    if isinstance(op, memref.AtomicRMW):
        return op.kind in _PRODUCTS
    if isinstance(op, memref.Copy):
        types = op.operand_types
        return all(isinstance(type, MemRefType) for type in types) and not all(map(is_contiguous, types))
    if isinstance(op, memref.Alloc | memref.Alloca) and not op.result.type.has_identity_layout and not op.operands:
        layout = op.result.type.strides_and_offset()
        return layout is not None and all(each is not None and each >= 0 for each in (layout.offset, *layout.strides))
    return isinstance(op, memref.Realloc | memref.AllocaScope)


def _assume_little_alignment(op: memref.Load | memref.Store | vector.Load | vector.Store) -> None:
    """A buffer of vectors may be a view of one of numbers, and so be aligned only as those are."""
    element = (op.base if isinstance(op, vector.AccessOp) else op.memref).type.element
    if isinstance(element, VectorType) and op.alignment is None:
        op.alignment = natural_alignment(element.element)


def prepare_buffers(root: Op) -> None:
    convert(root, _rules, _needs_preparing)
    for each in root.walk():
        if isinstance(each, memref.Global) and each.initial_value is None:
            each.sym_visibility = None  # with private linkage it would be undefined, and not another module's
        elif isinstance(each, memref.Load | memref.Store | vector.Load | vector.Store):
            _assume_little_alignment(each)
