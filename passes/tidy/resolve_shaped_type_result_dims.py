from __future__ import annotations

from pyopt.passes.tidy.resolve_ranked_shaped_type_result_dims import ResolveRankedShapedTypeResultDims


class ResolveShapedTypeResultDims(ResolveRankedShapedTypeResultDims, name="resolve-shaped-type-result-dims"):
    """The same as `resolve-ranked-shaped-type-result-dims`, since no op here computes an unranked shape."""
