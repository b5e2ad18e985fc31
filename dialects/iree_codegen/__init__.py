"""The attribute in which IREE keeps the size of a kernel's workgroups and waves."""

from __future__ import annotations

from pyopt.ir import Attribute, DictAttr, dialect, require
from pyopt.syntax import AttrPrinter, Parser

dialect("iree_codegen").partial = True

TRANSLATION_INFO = "translation_info"


class TranslationInfo(Attribute, name="iree_codegen.translation_info"):
    """`<pipeline = None workgroup_size = [128, 2, 1] subgroup_size = 64>`"""

    pipeline: str
    workgroup_size: tuple[int, ...] = ()
    subgroup_size: int | None = None
    configuration: DictAttr | None = None

    def verify(self) -> None:
        require(len(self.workgroup_size) <= 3, "workgroup_size has at most 3 elements")
        sizes = [*self.workgroup_size, 1 if self.subgroup_size is None else self.subgroup_size]
        require(min(sizes) > 0, "workgroup_size and subgroup_size must be positive")

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        def has(field: str) -> bool:
            if is_there := p.accept(field):
                p.expect("=")
            return is_there

        p.expect("<", "pipeline", "=")
        pipeline = p.parse_keyword()
        block = tuple(p.parse_list("[", "]", p.parse_integer)) if has("workgroup_size") else ()
        lanes = p.parse_integer() if has("subgroup_size") else None
        configuration = p.parse_attribute_of(DictAttr, "a dictionary") if p.accept(",") else None
        p.expect(">")
        return cls(pipeline, block, lanes, configuration)

    def body(self, p: AttrPrinter) -> str:
        text = f"pipeline = {self.pipeline}"
        text += f" workgroup_size = {list(self.workgroup_size)}" * bool(self.workgroup_size)
        text += f" subgroup_size = {self.subgroup_size}" * bool(self.subgroup_size)
        return f"<{text}, {p.attr(self.configuration)}>" if self.configuration else f"<{text}>"

    def alias(self) -> str:
        return "translation"
