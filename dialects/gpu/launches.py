"""The attributes in which a lowered kernel says how it is launched."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import DENSE_I32S, AffineMap, DenseArrayAttr, FunctionLike, IntegerAttr, require

# A `gpu.func` has these two without the prefix.
KNOWN_BLOCK_SIZE, KNOWN_GRID_SIZE = "gpu.known_block_size", "gpu.known_grid_size"
WAVE_SIZE = "pyopt.wave_size"
# A grid that is not constant, as a map from the dynamic sizes of all the arguments, in order.
GRID = "pyopt.grid"
# The GPU that the code is for, such as "gfx942".
CHIP = "pyopt.chip"


def record_launch(function: FunctionLike, grid: AffineMap, block: Sequence[int], wave_size: int) -> None:
    sizes = [expr.constant for expr in grid.results if expr.constant is not None]
    require(max([*sizes, *block]) < 1 << 31, f"has too large a launch: the grid is {grid}, the workgroup {list(block)}")
    function.attrs[KNOWN_BLOCK_SIZE], function.attrs[WAVE_SIZE] = DENSE_I32S.wrap(tuple(block)), IntegerAttr(wave_size)
    if len(sizes) == len(grid.results):
        function.attrs[KNOWN_GRID_SIZE] = DENSE_I32S.wrap(tuple(sizes))
    else:
        function.attrs[GRID] = grid


def known_size(function: FunctionLike, name: str) -> tuple[int, int, int] | None:
    attr = function.attrs.get(name) or function.attrs.get(name.removeprefix("gpu."))
    sizes = DENSE_I32S.unwrap(attr) if isinstance(attr, DenseArrayAttr) and DENSE_I32S.accepts(attr) else ()
    return (sizes[0], sizes[1], sizes[2]) if len(sizes) == 3 and min(sizes) > 0 else None


def known_wave_size(function: FunctionLike) -> int | None:
    attr = function.attrs.get(WAVE_SIZE)
    return attr.value if isinstance(attr, IntegerAttr) and attr.value > 0 else None
