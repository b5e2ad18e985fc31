"""What may be done with an op, judged by its effects, its undefined cases and the buffers that it may touch.

| To | Ask |
|---|---|
| drop an op | `is_dead`, or `is_removable` if its results are about to lose their users |
| run it where it might not have run | `is_speculatable` |
| reuse an equal op | `effect_kinds`: none, or only reads and nothing in between writes |
| move or forward an access | `is_undisturbed`, or `may_affect` for one op |
"""

from pyopt.analysis.aliases import LONGEST_SEARCH, is_allocation, may_alias, origins, users_of
from pyopt.analysis.effects import (
    ACCESSES,
    CHANGES,
    Calls,
    effect_kinds,
    is_speculatable,
    is_undisturbed,
    may_affect,
    ops_after,
)
from pyopt.ir.dominance import Dominance
from pyopt.ir.effects import Effect, is_dead, is_effect_free, is_removable

__all__ = [
    "ACCESSES",
    "CHANGES",
    "LONGEST_SEARCH",
    "Calls",
    "Dominance",
    "Effect",
    "effect_kinds",
    "is_allocation",
    "is_dead",
    "is_effect_free",
    "is_removable",
    "is_speculatable",
    "is_undisturbed",
    "may_affect",
    "may_alias",
    "ops_after",
    "origins",
    "users_of",
]
