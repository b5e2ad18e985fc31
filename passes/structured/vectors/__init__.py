"""Turns structured ops, pads and packs into ops on whole vectors."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import linalg, tensor
from pyopt.dialects.vector.common import Dim
from pyopt.ir import Op
from pyopt.passes.structured.vectors.layouts import vectorize_pack, vectorize_pad, vectorize_unpack
from pyopt.passes.structured.vectors.structured import Options, vectorize_structured
from pyopt.rewrite import Declined, transformation
from pyopt.rewrite.changes import require

__all__ = ["vectorize"]


@transformation
def vectorize(
    op: Op,
    sizes: Sequence[int] = (),
    scalable: Sequence[bool] = (),
    contractions: bool = True,
    assume_full: bool = False,
) -> None:
    """Replaces an op by vector ops. Without `sizes` it must be static. A loop that may be shorter is masked.

    That no dynamic loop is longer than its size is the caller's promise, and with `assume_full`, that none is shorter.
    With `contractions`, a sum of products becomes one `vector.contract`.
    """
    require(op, all(size > 0 for size in sizes), "needs positive vector sizes")
    dims = [Dim(size, any(scalable[at : at + 1])) for at, size in enumerate(sizes)]
    if isinstance(op, linalg.Structured):
        vectorize_structured(op, dims, Options(contractions, assume_full))
    elif isinstance(op, tensor.Pad):
        vectorize_pad(op, dims)
    elif isinstance(op, linalg.Pack):
        vectorize_pack(op, dims)
    elif isinstance(op, linalg.Unpack):
        vectorize_unpack(op, dims)
    else:
        raise Declined(op, "is not a structured op, a pad or a pack, so it cannot be vectorized")
