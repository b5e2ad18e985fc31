"""Schedules the product in matmul_schedule.mlir as that file's own schedule does, and prints the result."""

from pathlib import Path

import pyopt
from pyopt.dialects import linalg
from pyopt.passes import schedule

module = pyopt.parse_file(Path(__file__).with_suffix(".mlir"))
(product,) = module.find(linalg.Structured)

# A strip of B stays in the cache while all the rows of A pass it.
strip = schedule.tile(product, [0, 16, 128]).op
# A tile of C stays in registers.
tile = schedule.tile(strip, [4, 0, 8]).op
schedule.vectorize(tile)

print(pyopt.to_text(module))
