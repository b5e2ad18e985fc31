from __future__ import annotations

from pyopt.dialects import scf
from pyopt.ir import Op
from pyopt.passes.loops.counted import innermost
from pyopt.passes.loops.parallel_tiles import tile_parallel
from pyopt.pipeline import Option, Pass


class ScfParallelLoopTiling(Pass, name="scf-parallel-loop-tiling"):
    """Splits each innermost `scf.parallel` without reductions into a loop over tiles and a loop within a tile."""

    parallel_loop_tile_sizes = Option[tuple[int, ...]]((), "The trips of a tile; 1 where left out.", item=int)
    no_min_max_bounds = Option(False, "Give all tiles one size, and skip the trips that lie outside.")

    example = """
        func.func @f(%m: memref<?xindex>) {
          %c0 = arith.constant 0 : index
          %c4 = arith.constant 4 : index
          %n = memref.dim %m, %c0 : memref<?xindex>
          scf.parallel (%i) = (%c0) to (%n) step (%c4) {
            memref.store %i, %m[%i] : memref<?xindex>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        if any(size < 1 for size in self.parallel_loop_tile_sizes):
            raise op.error("cannot be tiled: a tile size cannot be 0 or negative")
        for loop in innermost(op, scf.Parallel):
            if not loop.results:
                tile_parallel(loop, self.parallel_loop_tile_sizes, self.no_min_max_bounds)
