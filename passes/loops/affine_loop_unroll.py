from __future__ import annotations

from contextlib import suppress

from pyopt.dialects import affine
from pyopt.ir import Op
from pyopt.passes.loops.counted import innermost, trip_count
from pyopt.passes.loops.unrolling import unroll
from pyopt.pipeline import Option, Pass, PipelineError
from pyopt.rewrite import Declined


class AffineLoopUnroll(Pass, name="affine-loop-unroll"):
    """Unrolls the innermost affine loops. A second loop does the trips that are left over."""

    anchor = "func.func"
    unroll_factor = Option(4, "How many trips become one; -1 is all of them, where their number is constant.")
    unroll_up_to_factor = Option(False, "Unroll in full a loop with fewer trips than the factor.")
    unroll_num_reps = Option(1, "How many times to do it; each time takes the loops that are then innermost.")
    unroll_full_threshold = Option(0, "With the factor -1: unroll the loops of at most this many trips, at any depth.")
    cleanup_unroll = Option(False, "Unroll in full a loop of constant trips that would have some left over.")

    example = """
        func.func @f(%m: memref<5xf32>, %x: f32) {
          affine.for %i = 0 to 5 {
            affine.store %x, %m[%i] : memref<5xf32>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        if self.unroll_factor < 1 and self.unroll_factor != -1:
            raise PipelineError(f"option 'unroll-factor' must be positive or -1, not {self.unroll_factor}")
        if self.unroll_factor == -1 and self.unroll_full_threshold:
            for loop in op.walk(parents_last=True):
                if isinstance(loop, affine.For) and 0 < (trip_count(loop) or 0) <= self.unroll_full_threshold:
                    self._unroll(loop)
            return
        for _ in range(self.unroll_num_reps):
            if not sum(map(self._unroll, innermost(op, affine.For))):
                return

    def _unroll(self, loop: affine.For) -> bool:
        factor, trips = self.unroll_factor, trip_count(loop)
        is_short = self.unroll_up_to_factor and trips is not None and trips < factor
        is_full = factor == -1 or is_short or (self.cleanup_unroll and trips is not None and trips % factor)
        with suppress(Declined):
            return unroll(loop, None if is_full else factor) != [loop] or not is_full
        return False
