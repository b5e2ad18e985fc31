"""Affine loops and conditionals that carry buffers."""

from __future__ import annotations

from pyopt.dialects import affine
from pyopt.dialects.bufferization.interface import bufferizable
from pyopt.dialects.bufferization.models import CountedLoop, RegionHolder, Yielding

bufferizable.add(affine.If, RegionHolder)
bufferizable.add(affine.Yield, Yielding)


@bufferizable(affine.For)
class For(CountedLoop[affine.For]):
    def surely_runs(self) -> bool:
        return bool(self.op.trip_count)
