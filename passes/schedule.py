"""The transformations that a schedule is made of: `from pyopt.passes import schedule`.

Each changes the IR in place and returns the new ops, or raises `Declined` and changes nothing.
"""

from pyopt.passes.structured.pack_lowering import lower_pack, lower_unpack
from pyopt.passes.structured.packing import pack, pack_greedily, pack_transpose
from pyopt.rewrite import Declined

__all__ = [
    "Declined",
    "lower_pack",
    "lower_unpack",
    "pack",
    "pack_greedily",
    "pack_transpose",
]
