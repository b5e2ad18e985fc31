"""The transformations that a schedule is made of: `from pyopt.passes import schedule`.

Each changes the IR in place and returns the new ops, or raises `Declined` and changes nothing.
"""

from pyopt.check.checker import checked
from pyopt.passes.structured.fusion import fuse_consumer, fuse_into, fuse_producer, tile_and_fuse
from pyopt.passes.structured.pack_lowering import lower_pack, lower_unpack
from pyopt.passes.structured.packing import pack, pack_greedily, pack_transpose
from pyopt.passes.structured.reduction_tiling import tile_reduction, tile_reduction_to_forall
from pyopt.passes.structured.splitting import split
from pyopt.passes.structured.tiling import interchange, tile, tile_to_forall
from pyopt.passes.structured.vectors import vectorize
from pyopt.rewrite import Declined

__all__ = [
    "Declined",
    "checked",
    "fuse_consumer",
    "fuse_into",
    "fuse_producer",
    "interchange",
    "lower_pack",
    "lower_unpack",
    "pack",
    "pack_greedily",
    "pack_transpose",
    "split",
    "tile",
    "tile_and_fuse",
    "tile_reduction",
    "tile_reduction_to_forall",
    "tile_to_forall",
    "vectorize",
]
