"""What an op tells the optimizer about aliases, loops and branches, as LLVM's metadata."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pyopt.dialects.llvm import metadata
from pyopt.dialects.llvm.export.names import Names
from pyopt.ir import ArrayAttr, Attribute, IntegerAttr, IRError, Op, StringAttr
from pyopt.ir.builtin.attributes import quote

# The kind of metadata for each attribute.
HINTS = {
    "alias_scopes": "alias.scope",
    "noalias_scopes": "noalias",
    "access_groups": "llvm.access.group",
    "tbaa": "tbaa",
    "loop_annotation": "llvm.loop",
    "branch_weights": "prof",
}
# The hints for a loop that are false and true, where LLVM's is not the number itself. "" is none.
_FLAGS = {
    "disableNonforced": ("", '"llvm.loop.disable_nonforced"'),
    "mustProgress": ("", '"llvm.loop.mustprogress"'),
    "isVectorized": ('"llvm.loop.isvectorized", i32 0', '"llvm.loop.isvectorized", i32 1'),
    "unroll.runtimeDisable": ("", '"llvm.loop.unroll.runtime.disable"'),
    "unroll.full": ("", '"llvm.loop.unroll.full"'),
    "unroll.disable": ('"llvm.loop.unroll.enable"', '"llvm.loop.unroll.disable"'),
    "unrollAndJam.disable": ('"llvm.loop.unroll_and_jam.enable"', '"llvm.loop.unroll_and_jam.disable"'),
    "licm.disable": ("", '"llvm.licm.disable"'),
    "licm.versioningDisable": ("", '"llvm.loop.licm_versioning.disable"'),
    "unswitch.partialDisable": ("", '"llvm.loop.unswitch.partial.disable"'),
    **{
        f"{each}.disable": (f'"llvm.loop.{each}.enable", i1 true', f'"llvm.loop.{each}.enable", i1 false')
        for each in ("vectorize", "distribute")
    },
}


def _loop_hints(names: Names, record: metadata.Record, prefix: str = "") -> Iterator[str]:
    for key, entry in zip(record.kinds, record.entries, strict=True):
        path = prefix + key
        name = "llvm.loop." + re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", path).replace(
            "_enable", ".enable"
        )
        if isinstance(entry, IntegerAttr) and path in _FLAGS:
            yield from [names.node(f"!{each}") for each in [_FLAGS[path][bool(entry.value)]] if each]
        elif isinstance(entry, IntegerAttr):
            number = f"i1 {str(bool(entry.value)).lower()}" if key.endswith("able") else f"i32 {entry.value}"
            yield names.node(f'!"{name}", {number}')
        elif isinstance(entry, ArrayAttr | metadata.LoopAnnotation):
            parts = entry.elements if isinstance(entry, ArrayAttr) else [entry]
            yield names.node(", ".join([f'!"{name}"', *[_node(names, each) for each in parts]]))
        elif isinstance(entry, metadata.Record):
            yield from _loop_hints(names, entry, f"{path}.")


def _node(names: Names, attr: Attribute) -> str:
    if not isinstance(attr, metadata.Record):
        raise IRError(f"has the hint '{attr}', which cannot be written as LLVM IR")
    given = attr.entries[0]
    if isinstance(attr, metadata.LoopAnnotation):
        return names.distinct_node(attr, [*_loop_hints(names, attr)])
    if isinstance(attr, metadata.AccessGroup):
        return names.distinct_node(attr, None)
    if isinstance(attr, metadata.TbaaTag):
        types = [_node(names, attr.get(key)) for key in ("base_type", "access_type")]
        return names.node(", ".join([*types, f"i64 {attr.get('offset')}", *["i64 1"] * bool(attr.get("constant"))]))
    rest = [_node(names, attr.get("domain"))] if isinstance(attr, metadata.AliasScope) else []
    if isinstance(attr, metadata.TbaaType):
        rest = [f"{_node(names, each.get('type'))}, i64 {each.get('offset')}" for each in attr.get("members")]
    if isinstance(given, StringAttr):
        return names.node(", ".join([f"!{quote(given.value)}", *rest]))
    return names.distinct_node(attr, rest)


def metadata_text(names: Names, op: Op) -> str:
    """What follows the op's instruction."""
    text = ""
    for key in [key for key in HINTS if key in op.attrs]:
        attr = op.attrs[key]
        if key == "branch_weights":
            weights = [f"i32 {each}" for each in getattr(op, "weights", None) or ()]
            nodes = [names.node(", ".join(['!"branch_weights"', *weights]))] if weights else []
        else:
            nodes = [_node(names, each) for each in (attr.elements if isinstance(attr, ArrayAttr) else [attr])]
        if key.endswith("scopes") or (key == "access_groups" and len(nodes) > 1):
            nodes = [names.node(", ".join(nodes))]
        # An instruction can have only one tag, and none is safe where there are several.
        text += f", !{HINTS[key]} {nodes[0]}" if len(nodes) == 1 else ""
    return text
