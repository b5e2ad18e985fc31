"""For the simulator: products of matrices that are spread over the lanes of a wave."""

from __future__ import annotations

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.execute import Array, CannotRun, fit_array
from pyopt.execute.grid import Grid
from pyopt.ir import IntegerType, Type

# The row and the column of each element of each lane.
Places = tuple[Data, Data]
# What each thread holds, and where that lies in its wave's matrix.
Fragments = tuple[Data, Places]


def require_waves(grid: Grid, size: int) -> None:
    if (found := grid.threads.together("wave")) != size:
        raise CannotRun(f"needs waves of {size} threads, not {found}")


def matrices(data: Data, places: Places) -> Data:
    """One for each wave."""
    rows, columns = places
    if data.size != len(data) * rows.shape[1]:
        raise CannotRun(f"cannot be run: this shape needs {rows.shape[1]} elements in each lane")
    dtype = np.int64 if data.dtype.kind in "iu" else np.float64
    found = np.zeros((len(data) // len(rows), rows.max() + 1, columns.max() + 1), dtype)
    found[:, rows, columns] = data.reshape(len(found), len(rows), -1).astype(dtype)
    return found


def product(a: Fragments, b: Fragments, c: Fragments, element: Type, saturates: bool = False) -> Array:
    """Each thread's part of `c + a * transpose(b)`, rounded once."""
    sums, (held, (rows, columns)) = matrices(*c) + matrices(*a) @ matrices(*b).swapaxes(1, 2), c
    if saturates and isinstance(element, IntegerType):
        sums = sums.clip(-1 << element.width - 1, (1 << element.width - 1) - 1)
    return Array(fit_array(sums[:, rows, columns].reshape(held.shape), element))
