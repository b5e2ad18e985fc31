"""How LLVM IR spells types, symbols and the attributes of parameters."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from pyopt.dialects import llvm
from pyopt.ir import DictAttr, FloatType, IntegerAttr, IntegerType, IRError, Type, UnitAttr, VectorType
from pyopt.ir.builtin.attributes import quote

_FLOATS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "f80": "x86_fp80", "f128": "fp128"}
_BARE = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")


def _identifier(name: str) -> str:
    return name if _BARE.fullmatch(name) else quote(name)


class Names:
    """The spellings in one module, and the lines that they need at its top and its end."""

    def __init__(self, renamed: Mapping[str, str]) -> None:
        self.renamed = renamed
        self.structs: list[str] = []
        self.declarations: dict[str, str] = {}
        # Functions that stand for regions.
        self.definitions: list[str] = []
        # Functions to call before the code is unloaded.
        self.finalizers: set[str] = set()
        self.metadata: list[str] = []
        self._nodes: dict[object, str] = {}
        self._types: dict[Type, str] = {}

    def symbol(self, name: str) -> str:
        return f"@{_identifier(self.renamed.get(name, name))}"

    def define(self, result: str, rest_of_head: str, lines: Sequence[str]) -> str:
        """Adds an internal function, and gives its name."""
        name = f"@pyopt.region{len(self.definitions)}"
        self.definitions.append("\n".join([f"define internal {result} {name}{rest_of_head} {{", *lines, "}"]))
        return name

    def _add_node(self, key: object, text: str) -> str:
        if key not in self._nodes:
            self._nodes[key] = f"!{len(self.metadata)}"
            self.metadata.append(f"{self._nodes[key]} = {text}")
        return self._nodes[key]

    def node(self, text: str) -> str:
        return self._add_node(text, f"!{{{text}}}")

    def distinct_node(self, key: object, members: Sequence[str] | None) -> str:
        """One for each key. It lists itself before its members, or with None, is empty."""
        listed = "" if members is None else ", ".join([f"!{len(self.metadata)}", *members])
        return self._add_node(key, f"distinct !{{{listed}}}")

    def type(self, type: Type) -> str:
        if type not in self._types:
            self._types[type] = self._spelled(type)
        return self._types[type]

    def _spelled(self, type: Type) -> str:
        match type:
            case IntegerType(sign="") if type.width:
                return f"i{type.width}"
            case FloatType() if type.name in _FLOATS:
                return _FLOATS[type.name]
            case VectorType() if type.rank == 1:
                return f"<{'vscale x ' * type.is_scalable}{type.shape[0]} x {self.type(type.element)}>"
            case llvm.PointerType():
                return f"ptr addrspace({type.space})" if type.space else "ptr"
            case llvm.VoidType():
                return "void"
            case llvm.ArrayType():
                return f"[{type.count} x {self.type(type.element)}]"
            case llvm.FuncType():
                inputs = [*map(self.type, type.inputs)] + ["..."] * type.is_variadic
                return f"{self.type(type.result)} ({', '.join(inputs)})"
            case llvm.StructType():
                body = "opaque" if type.is_opaque else members_text(type, [*map(self.type, type.elements)])
                if type.name is None:
                    return body
                self.structs.append(f"%{_identifier(type.name)} = type {body}")
                return f"%{_identifier(type.name)}"
        raise IRError(f"has the type '{type}', which cannot be written as LLVM IR")

    def attributes(self, dictionary: DictAttr | None) -> str:
        """Those of a parameter or result, each followed by a space."""
        words = []
        for key, value in dictionary.entries if dictionary else ():
            dialect, _, name = key.partition(".")
            if dialect != "llvm" or name in ("range", "name"):
                continue
            if isinstance(value, UnitAttr):
                words.append(f"{name} ")
            elif isinstance(value, IntegerAttr):
                words.append(f"align {value.value} " if name == "align" else f"{name}({value.value}) ")
            elif isinstance(value, Type):
                words.append(f"{name}({self.type(value)}) ")
            else:
                raise IRError(f"has the attribute '{key}', which cannot be written as LLVM IR")
        return "".join(words)


def members_text(type: Type, members: list[str]) -> str:
    """The members of an aggregate or vector, in its brackets."""
    listed = ", ".join(members)
    if not isinstance(type, llvm.StructType):
        return f"[{listed}]" if isinstance(type, llvm.ArrayType) else f"<{listed}>"
    braced = f"{{ {listed} }}" if members else "{}"
    return f"<{braced}>" if type.is_packed else braced


def convention_text(name: str) -> str:
    """Followed by a space, unless it is the default."""
    if name.startswith(("ptx_", "spir_", "amdgpu_", "aarch64_")):
        name = name.removesuffix("cc").replace("vectorcall", "vector_pcs")
    return "" if name == "ccc" else f"{name.replace('cc_', 'cc ') if name.startswith('cc_') else name} "
