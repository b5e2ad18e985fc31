"""Ops that transform buffers, and the sets of patterns for them."""

from __future__ import annotations

from pyopt.dialects.transform.base import FUNCTIONAL, Consuming, InPlace, PatternSet, Replacing, declare_pattern_sets
from pyopt.dialects.transform.types import OpHandle
from pyopt.ir import I64, Attr, Flag, OptionalAttr, Result

declare_pattern_sets(
    "memref",
    {
        "expand_ops": "The patterns of `memref-expand`.",
        "expand_strided_metadata": "The patterns of `expand-strided-metadata`.",
        "extract_address_computations": "Gives each load and store a subview that starts at its element.",
        "fold_memref_alias_ops": "The patterns of `fold-memref-alias-ops`.",
        "resolve_ranked_shaped_type_result_dims": "Takes the size of a result from the operands of its op.",
    },
)


class AllocToAlloca(PatternSet, name="transform.apply_patterns.memref.alloc_to_alloca"):
    """Puts on the stack each buffer that is freed in its own block, and has fewer bytes than any `size_limit`."""

    size_limit = OptionalAttr(I64)
    syntax = "(`size_limit` `(` $size_limit^ `)`)? attr-dict"


class EraseDeadAllocAndStores(InPlace, name="transform.memref.erase_dead_alloc_and_stores"):
    """Forwards written vectors to their reads inside each target, and erases the buffers that nothing reads."""

    syntax = f"$target {FUNCTIONAL}"


class AllocaToGlobal(Consuming, name="transform.memref.alloca_to_global"):
    """Makes a global of each `memref.alloca`. Gives the `memref.get_global`s and the globals."""

    get_global = Result(OpHandle)
    definition = Result(OpHandle)
    result_name = ("getGlobal", "global")


class Multibuffer(Replacing, name="transform.memref.multibuffer"):
    """Gives each `memref.alloc` that a loop fills anew on each trip `factor` copies, which the trips take in turn."""

    factor = Attr(I64)
    skip_analysis = Flag()

    def verify_types(self) -> None:
        self.check(self.factor > 0, "attribute 'factor' failed to satisfy constraint: its value must be positive")


class MakeAllocaLoopIndependent(Replacing, name="transform.memref.make_loop_independent"):
    """Gives each `memref.alloca` sizes that are the same on all trips of `num_loops` loops around it."""

    num_loops = Attr(I64)
