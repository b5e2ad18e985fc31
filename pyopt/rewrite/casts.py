"""The casts that stand at the seams of a conversion, and their removal once both sides are converted."""

from __future__ import annotations

from collections.abc import Iterable

from pyopt.ir.core import Op
from pyopt.ir.interfaces.traits import ConversionCast
from pyopt.rewrite.rewriter import Rewriter


def _inputs_cast(cast: Op) -> Op | None:
    """The cast whose results, in order, are exactly this one's operands."""
    source = cast.operands[0].op if cast.operands else None
    return source if isinstance(source, ConversionCast) and list(source.results) == cast.operands else None


def reconcile_casts(casts: Iterable[Op]) -> list[Op]:
    """Skips each chain of casts that comes back to its types, erases dead casts, and returns those that are left."""
    casts, rewriter = [cast for cast in casts if cast.parent is not None], Rewriter()
    for cast in casts:
        link: Op | None = cast
        seen = set()
        while link is not None and link not in seen and link.operand_types != cast.result_types:
            seen.add(link)
            link = _inputs_cast(link)
        if link is not None and link not in seen and not set(link.operands) & set(cast.results):
            rewriter.replace(cast, link.operands)
    pending = casts.copy()
    while pending:
        cast = pending.pop()
        if cast.parent is not None and not cast.is_used:
            cast.erase()
            pending += [value.op for value in cast.operands if isinstance(value.op, ConversionCast)]
    return [cast for cast in casts if cast.parent is not None]
