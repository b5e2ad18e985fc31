from __future__ import annotations

from pyopt.dialects import memref
from pyopt.ir import Builder, Op, Value, constant_int
from pyopt.ir.builtin.layouts import row_major_position
from pyopt.passes.tidy.slots import element_accesses
from pyopt.pipeline import Pass


class ScalarReplacementOfAggregates(Pass, name="sroa"):
    """Splits a `memref.alloca` that is only loaded and stored at constant indices into one for each element used."""

    example = """
        func.func @f(%x: i32) -> i32 {
          %c1 = arith.constant 1 : index
          %pair = memref.alloca() : memref<2xi32>
          memref.store %x, %pair[%c1] : memref<2xi32>
          %y = memref.load %pair[%c1] : memref<2xi32>
          return %y : i32
        }
    """

    def run(self, op: Op) -> None:
        for alloca in op.find(memref.Alloca):
            type, accesses = alloca.result.type, element_accesses(alloca)
            if not accesses or type.element_count == 1:
                continue
            positions = [row_major_position([*map(constant_int, each.indices)], type.shape) for each in accesses]
            if None in positions:
                continue
            b, slots = Builder(alloca.loc).before(alloca), dict[int | None, Value]()
            for access, position in zip(accesses, positions, strict=True):
                if position not in slots:
                    slots[position] = b(memref.Alloca([], result=type.replace(shape=()), alignment=alloca.alignment))
                access.memref, access.indices = slots[position], []
            alloca.erase()
