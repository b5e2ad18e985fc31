"""Where upstream's properties differ from the declared attributes, and the attributes that have a binary form."""

from __future__ import annotations

from typing import Any

from pyopt.bytecode.codes import CODES, OPTIONAL_ATTRIBUTE, Field, Row, list_of
from pyopt.bytecode.primitives import Buffer, Cursor
from pyopt.bytecode.properties import Form, property_forms
from pyopt.dialects.llvm.metadata import LoopAnnotation
from pyopt.ir import ArrayAttr, dialect

# The codes before it are those of debug information.
_LOOP_ANNOTATION = 18
_ALIASING = "access_groups alias_scopes arg_attrs noalias_scopes res_attrs tbaa"
_UNDECLARED = {
    "masked.load": "nontemporal",
    **dict.fromkeys(["masked.expandload", "masked.compressstore"], "res_attrs"),
    **dict.fromkeys(["memcpy", "memmove", "memset", "memcpy.inline", "memset.inline"], _ALIASING),
}

for _name, _op in dialect("llvm").ops.items():
    _declared = _op.spec.attributes
    _forms: dict[str, Form] = dict.fromkeys(_UNDECLARED.get(_name.removeprefix("llvm.intr."), "").split(), "optional")
    _forms.update(dict.fromkeys(_declared.keys() & {"overflowFlags", "noWrapFlags"}, "number"))
    if "op_bundle_sizes" in _declared:
        _forms["op_bundle_sizes"] = "required"
    if _name in ("llvm.mlir.global", "llvm.mlir.alias", "llvm.mlir.ifunc"):
        _forms["linkage"] = "required"
    if _name in ("llvm.mlir.alias", "llvm.mlir.ifunc"):
        _forms.update(alignment="absent", comdat="absent", section="absent")
    if _forms:
        property_forms.add(_op, _forms)


_GROUPS = list_of(OPTIONAL_ATTRIBUTE)


def _read_groups(c: Cursor, tables: Any) -> ArrayAttr | None:
    groups = tuple(filter(None, _GROUPS.read(c, tables))) if c.byte() else ()
    return ArrayAttr(groups) if groups else None


def _write_groups(b: Buffer, tables: Any, groups: ArrayAttr | None) -> None:
    b.byte(groups is not None)
    if groups is not None:
        _GROUPS.write(b, tables, groups.elements)


_HINTS = [*[OPTIONAL_ATTRIBUTE] * (len(LoopAnnotation.kinds) - 1), Field(_read_groups, _write_groups)]
CODES["llvm", False] = {
    _LOOP_ANNOTATION: Row(LoopAnnotation, _HINTS, lambda *entries: LoopAnnotation(entries), lambda attr: attr.entries)
}
