from __future__ import annotations

from bisect import insort

from pyopt.dialects import arith, build, memref
from pyopt.integers import ceil_div
from pyopt.ir import (
    UNIT,
    Block,
    Builder,
    DenseAttr,
    FloatType,
    FunctionLike,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Op,
    SymbolTables,
    TensorType,
    Value,
    i8,
    i32,
)
from pyopt.ir.builtin.elements import storage_size
from pyopt.passes.processors import CACHE_LINE
from pyopt.pipeline import Option, Pass
from pyopt.pipeline.linking import inner_modules
from pyopt.pipeline.lowering import KEEPS_SCRATCH

# Code reaches its globals by offsets of 32 bits.
_MOST_KEPT = 1 << 30


class PlanBuffers(Pass, name="plan-buffers"):
    """Puts the static buffers that a block allocates and frees into one area, which is kept from call to call.

    Buffers that are not alive together share their place. A call that finds the area in use, by another thread or by
    its own caller, allocates one for itself. So do all, once a module's areas add up to 1 GiB.
    """

    anchor = "builtin.module"
    assumes_distinct_arguments = True
    only_marked = Option(False, f"Leave functions that lack the attribute `{KEEPS_SCRATCH}`, which ring code has.")
    example = """
        func.func private @use(memref<4xf32>)
        func.func @f() {
          %buffer = memref.alloc() : memref<4xf32>
          call @use(%buffer) : (memref<4xf32>) -> ()
          memref.dealloc %buffer : memref<4xf32>
          return
        }
    """

    def run(self, op: Op) -> None:
        for inner in inner_modules(op):
            self.run(inner)
        symbols, kept = SymbolTables(), 0
        for function in [each for each in op.child_ops if isinstance(each, FunctionLike)]:
            if not function.attrs.pop(KEEPS_SCRATCH, None) and self.only_marked:
                continue
            for block in dict.fromkeys(each.block for each in function.find(memref.Alloc)):
                assert block is not None
                offsets, size = _places(block)
                if not size:
                    continue
                frees = [each for each in block.ops if isinstance(each, memref.Dealloc) and each.memref.op in offsets]
                first, last = next(iter(offsets)), frees[-1]
                b = Builder(first.loc).before(first)
                if kept + size <= _MOST_KEPT:
                    kept += size
                    new = _globals(function, size)
                    area = _borrow(b, last, *(symbols.insert(op, each) for each in new))
                else:
                    area = b(memref.Alloc([], alignment=CACHE_LINE, result=MemRefType((size,), i8)))
                    Builder(last.loc).after(last).insert(memref.Dealloc(area))
                for each in frees:
                    each.erase()
                for made, offset in offsets.items():
                    b.before(made).loc = made.loc
                    view = b(memref.View(area, build.constant(b, offset), [], result=made.results[0].type))
                    made.results[0].replace_uses(view)
                    made.erase()


def _planned_size(op: Op) -> int:
    """In whole cache lines. 0 if it is not planned."""
    if not isinstance(op, memref.Alloc) or (op.alignment or 0) > CACHE_LINE:
        return 0
    type, frees = (
        op.result.type.expect(MemRefType),
        [each for each in op.result.users if isinstance(each, memref.Dealloc)],
    )
    is_plain = type.is_static and type.has_identity_layout and type.memory_space is None
    is_whole_bytes = isinstance(type.element, IntegerType | FloatType) and type.element.width in (1, 8, 16, 32, 64)
    if not (is_plain and is_whole_bytes) or [each.block for each in frees] != [op.block]:
        return 0
    return ceil_div(type.element_count * storage_size(type.element), CACHE_LINE) * CACHE_LINE


def _places(block: Block) -> tuple[dict[Op, int], int]:
    """The offset of each buffer, and the size of all. Each takes the smallest gap that holds it."""
    offsets: dict[Op, int] = {}
    gaps: list[tuple[int, int]] = []
    end = 0
    for op in block.ops:
        if size := _planned_size(op):
            fitting = [gap for gap in gaps if gap[1] - gap[0] >= size] or [gap for gap in gaps[-1:] if gap[1] == end]
            start, stop = gap = min(fitting, key=lambda gap: gap[1] - gap[0], default=(end, end))
            gaps = [each for each in gaps if each != gap]
            if start + size < stop:
                insort(gaps, (start + size, stop))
            offsets[op], end = start, max(end, start + size)
        elif isinstance(op, memref.Dealloc) and (made := op.memref.op) and made in offsets:
            start, stop = offsets[made], offsets[made] + _planned_size(made)
            joined = [(start, stop), *(gap for gap in gaps if gap[1] == start or gap[0] == stop)]
            gaps = [gap for gap in gaps if gap not in joined]
            insort(gaps, (min(joined)[0], max(joined)[1]))
    return offsets, end


def _globals(function: FunctionLike, size: int) -> list[memref.Global]:
    """The area, and whether it is in use."""
    unused = DenseAttr.of_attrs(TensorType((), i32), [IntegerAttr(0, i32)])
    return [
        memref.Global(
            sym_name=f"{function.sym_name}_{name}",
            sym_visibility="private",
            type=type,
            initial_value=value,
            alignment=CACHE_LINE,
            loc=function.loc,
        )
        for name, type, value in (("area", MemRefType((size,), i8), UNIT), ("busy", MemRefType((), i32), unused))
    ]


def _borrow(b: Builder, last: Op, kept: memref.Global, busy: memref.Global) -> Value:
    """Gives the area from here to the op `last`."""
    flag = b(memref.GetGlobal(symbol=busy.sym_name, result=busy.type))
    no, yes = build.constant(b, 0, i32), build.constant(b, 1, i32)
    is_ours = b(arith.CmpI(b(memref.AtomicRMW(yes, flag, [], kind="assign")), no, predicate="eq"))
    (area,) = build.if_else(
        b,
        is_ours,
        lambda: [b(memref.GetGlobal(symbol=kept.sym_name, result=kept.type))],
        lambda: [b(memref.Alloc([], alignment=CACHE_LINE, result=kept.type))],
    )

    def after(op: Op) -> list[Value]:
        b.insert(op)
        return []

    b.after(last)
    build.if_else(
        b, is_ours, lambda: after(memref.AtomicRMW(no, flag, [], kind="assign")), lambda: after(memref.Dealloc(area))
    )
    return area
