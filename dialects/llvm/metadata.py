"""The attributes that list named entries, as a table: what becomes metadata and function attributes in LLVM IR."""

from __future__ import annotations

from types import new_class
from typing import Any, ClassVar, Self

from pyopt.ir import (
    ANY_ATTR,
    BOOL,
    FLAT_SYMBOL_REF,
    I32,
    I64,
    STRING,
    ArrayOf,
    Attribute,
    AttrKind,
    InstanceOf,
    IntegerAttr,
    IntegerEnum,
    require,
)
from pyopt.syntax import AttrPrinter, Parser


class Record(Attribute):
    """`<key = value, ...>`, read in any order."""

    kinds: ClassVar[dict[str, AttrKind[Any]]]
    required: ClassVar[frozenset[str]]
    has_alias: ClassVar[bool]
    # One for each of `kinds`.
    entries: tuple[Attribute | None, ...]

    @classmethod
    def of(cls, **values: Any) -> Self:
        return cls(tuple([kind.wrap(values[key]) if key in values else None for key, kind in cls.kinds.items()]))

    def get(self, key: str) -> Any:
        entry = self.entries[[*self.kinds].index(key)]
        return entry and self.kinds[key].unwrap(entry)

    def verify(self) -> None:
        for (key, kind), entry in zip(self.kinds.items(), self.entries, strict=True):
            require(entry or key not in self.required, f"struct is missing required parameter: {key}")
            require(not entry or kind.accepts(entry), f"expected {kind.description} for '{key}'")

    def alias(self) -> str | None:
        return self.mnemonic.removeprefix("llvm.") if self.has_alias else None

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        found: dict[str, Attribute] = {}

        def entry() -> None:
            key = p.parse_choice([key for key in cls.kinds if key not in found])
            p.expect("=")
            found[key] = cls.kinds[key].parse(p)

        p.parse_list("<", ">", entry)
        return cls(tuple(map(found.get, cls.kinds)))

    def body(self, p: AttrPrinter) -> str:
        pairs = zip(self.kinds.items(), self.entries, strict=True)
        return f"<{', '.join([f'{key} = {kind.text(p, entry)}' for (key, kind), entry in pairs if entry])}>"


class Row(Record):
    """`<value, ...>`, in order and with no keys."""

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        entries: list[Attribute] = []
        for kind in cls.kinds.values():
            p.expect("," if entries else "<")
            entries.append(kind.parse(p))
        p.expect(">")
        return cls(tuple(entries))

    def body(self, p: AttrPrinter) -> str:
        pairs = zip(self.kinds.values(), self.entries, strict=True)
        return f"<{', '.join([kind.text(p, entry) for kind, entry in pairs])}>"


def _record(
    name: str,
    required: dict[str, Any],
    optional: dict[str, Any] | None = None,
    has_alias: bool = False,
    family: type[Record] = Record,
) -> type[Record]:
    listed = {**required, **(optional or {})}
    members = {
        "__doc__": f"Has the entries {', '.join(listed)}.",
        "__module__": __name__,
        "kinds": {key: InstanceOf(kind) if isinstance(kind, type) else kind for key, kind in listed.items()},
        "required": frozenset(required),
        "has_alias": has_alias,
    }
    class_name = name.removeprefix("mlir.").title().replace("_", "")
    return new_class(class_name, (family,), {"name": f"llvm.{name}"}, lambda body: body.update(members))


class _Listed(ArrayOf[Any]):
    """Written with commas between, in braces or bare."""

    def __init__(self, element: type[Attribute], braces: bool = False) -> None:
        super().__init__(InstanceOf(element))
        self._braces = braces

    def parse(self, p: Parser) -> Attribute:
        if self._braces:
            return self.wrap(p.parse_list("{", "}", lambda: self.element.parse(p)))
        found = [self.element.parse(p)]
        while p.token == "," and p.peek()[0] in "#<" and p.accept(","):
            found.append(self.element.parse(p))
        return self.wrap(found)

    def text(self, p: AttrPrinter, attr: Any) -> str:
        listed = ", ".join([self.element.text(p, each) for each in attr.elements])
        return f"{{{listed}}}" if self._braces else listed


_ACCESS = IntegerEnum(["none", "read", "write", "readwrite"])
_PLACES = ("other", "argMem", "inaccessibleMem", "errnoMem", "targetMem0", "targetMem1")

MemoryEffects = _record("memory_effects", dict.fromkeys(_PLACES, _ACCESS))
# Those of a function that touches no memory.
NO_MEMORY_EFFECTS = MemoryEffects.of(**dict.fromkeys(_PLACES, "none"))
VScaleRange = _record("vscale_range", {"minRange": IntegerAttr, "maxRange": IntegerAttr})
VecTypeHint = _record("vec_type_hint", {"hint": ANY_ATTR}, {"is_signed": BOOL})
TargetFeatures = _record("target_features", {"features": ArrayOf(STRING)}, family=Row)
WorkgroupAttribution = _record("mlir.workgroup_attribution", {"count": ANY_ATTR, "element": ANY_ATTR}, family=Row)
_MERGES = ("error", "warning", "require", "override", "append", "append_unique", "max", "min")
ModuleFlag = _record("mlir.module_flag", {"merge": IntegerEnum(_MERGES), "key": STRING, "value": ANY_ATTR}, family=Row)
BlockTagId = _record("blocktag", {"id": I32})
BlockAddressAttr = _record("blockaddress", {"function": FLAT_SYMBOL_REF, "tag": BlockTagId})
Dereferenceable = _record("dereferenceable", {"bytes": I64}, {"mayBeNull": BOOL})

AccessGroup = _record("access_group", {"id": ANY_ATTR}, has_alias=True)
AliasScopeDomain = _record("alias_scope_domain", {"id": ANY_ATTR}, {"description": STRING}, has_alias=True)
AliasScope = _record(
    "alias_scope", {"id": ANY_ATTR, "domain": AliasScopeDomain}, {"description": STRING}, has_alias=True
)

TbaaRoot = _record("tbaa_root", {}, {"id": STRING}, has_alias=True)


TbaaMember = _record("tbaa_member", {"type": ANY_ATTR, "offset": I64}, family=Row)
TbaaType = _record("tbaa_type_desc", {"id": STRING, "members": _Listed(TbaaMember, braces=True)}, has_alias=True)
TbaaTag = _record(
    "tbaa_tag", {"base_type": TbaaType, "access_type": TbaaType, "offset": I64}, {"constant": BOOL}, has_alias=True
)


def _loop_hint(name: str, keys: str) -> type[Record]:
    return _record(f"loop_{name}", {}, dict.fromkeys(keys.split(), ANY_ATTR), has_alias=True)


LoopAnnotation = _record(
    "loop_annotation",
    {},
    {
        "disableNonforced": BOOL,
        "vectorize": _loop_hint(
            "vectorize",
            "disable predicateEnable scalableEnable width followupVectorized followupEpilogue followupAll",
        ),
        "interleave": _loop_hint("interleave", "count"),
        "unroll": _loop_hint(
            "unroll", "disable count runtimeDisable full followupUnrolled followupRemainder followupAll"
        ),
        "unrollAndJam": _loop_hint(
            "unroll_and_jam",
            "disable count followupOuter followupInner followupRemainderOuter followupRemainderInner followupAll",
        ),
        "licm": _loop_hint("licm", "disable versioningDisable"),
        "distribute": _loop_hint(
            "distribute", "disable followupCoincident followupSequential followupFallback followupAll"
        ),
        "pipeline": _loop_hint("pipeline", "disable initiationinterval"),
        "peeled": _loop_hint("peeled", "count"),
        "unswitch": _loop_hint("unswitch", "partialDisable"),
        "mustProgress": BOOL,
        "isVectorized": BOOL,
        "startLoc": ANY_ATTR,
        "endLoc": ANY_ATTR,
        "parallelAccesses": _Listed(AccessGroup),
    },
    has_alias=True,
)
