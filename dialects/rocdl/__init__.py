"""The instructions of AMD GPUs that Wave's front end names directly: barriers, waits and hints."""

from __future__ import annotations

from typing import ClassVar

from pyopt.ir import BOOL, I32, Attr, Op, Operand, Result, VectorType, dialect, f16, f32, i16
from pyopt.ir.declaration.attr_kinds import IntegerKind
from pyopt.syntax import Parser

dialect("rocdl").partial = True

# The id of the barrier that all the waves of a workgroup take part in.
WORKGROUP_BARRIER = -1
_I16 = IntegerKind(i16, "16-bit signless integer attribute")


class Barrier(Op, name="rocdl.barrier"):
    """Waits for every thread of the workgroup, and makes their writes visible."""

    syntax = "attr-dict"


class CountingBarrier(Op, name="rocdl.s.barrier"):
    """Waits until every wave of the workgroup is at a barrier, which need not be this one."""

    syntax = "attr-dict"


class _HalfBarrier(Op):
    id: Attr[int]
    syntax: ClassVar[str] = "`id` `=` $id attr-dict"

    @classmethod
    def parse(cls, p: Parser) -> Op:
        """Before LLVM 22 the number stood alone."""
        return cls(id=p.parse_integer(16), attrs=p.parse_attr_dict()) if p.at_integer() else super().parse(p)


class BarrierSignal(_HalfBarrier, name="rocdl.s.barrier.signal"):
    """Says that the wave has reached a barrier, and goes on."""

    id = Attr(I32)


class BarrierWait(_HalfBarrier, name="rocdl.s.barrier.wait"):
    """Waits until every wave has signalled the barrier."""

    id = Attr(_I16)


class TimingOp(Op):
    """Changes when instructions run or complete, and no value."""


class WaitCount(TimingOp, name="rocdl.s.waitcnt"):
    """Waits until no more accesses of each kind are under way than the bit fields say."""

    bitfield = Attr(I32)
    syntax = "attr-dict $bitfield"


class _WaitForCounter(TimingOp):
    count = Attr(_I16)
    syntax = "$count attr-dict"


class WaitShared(_WaitForCounter, name="rocdl.s.wait.dscnt"):
    """Waits until no more than `count` accesses to shared memory are under way."""


class WaitLoads(_WaitForCounter, name="rocdl.s.wait.loadcnt"):
    """Waits until no more than `count` loads are under way."""


class WaitStores(_WaitForCounter, name="rocdl.s.wait.storecnt"):
    """Waits until no more than `count` stores are under way."""


class SetPriority(TimingOp, name="rocdl.s.setprio"):
    """Sets the wave's priority among those that compete to run."""

    priority = Attr(_I16)
    syntax = "$priority attr-dict"


class SchedBarrier(TimingOp, name="rocdl.sched.barrier"):
    """Lets the compiler move only the kinds of instruction in `mask` across it."""

    mask = Attr(I32)
    syntax = "$mask attr-dict"


class SchedGroupBarrier(TimingOp, name="rocdl.sched.group.barrier"):
    """Asks the compiler to put `size` instructions of the kinds in `mask` here."""

    mask = Attr(I32)
    size = Attr(I32)
    group = Attr(I32, "groupId")
    syntax = "$mask `,` $size `,` $group attr-dict"


class Wmma(Op, name="rocdl.wmma.f32.16x16x32.f16"):
    """gfx1250's `amdgpu.wmma 16x16x32` on f16."""

    a = Operand(VectorType((16,), f16))
    b = Operand(VectorType((16,), f16))
    c = Operand(VectorType((8,), f32))
    negates_a = Attr(BOOL, "signA", default=False)
    negates_b = Attr(BOOL, "signB", default=False)
    c_modifier = Attr(_I16, "modC", default=0)
    reuses_a = Attr(BOOL, "reuseA", default=False)
    reuses_b = Attr(BOOL, "reuseB", default=False)
    result = Result(VectorType((8,), f32))
    syntax = "$a `,` $b `,` $c attr-dict `:` functional-type(operands, results)"
