"""Code that is compiled for a GPU."""

from __future__ import annotations

from typing import ClassVar

from pyopt.dialects.gpu.attributes import ADDRESS_SPACE, PRIVATE, WORKGROUP
from pyopt.ir import (
    ANY_ATTR,
    DENSE_I32S,
    SYMBOL_NAME,
    UNIT,
    ArrayOf,
    Attr,
    FunctionLike,
    IntegerAttr,
    MemRefType,
    ModuleLike,
    Op,
    OptionalAttr,
    Value,
    YieldLike,
)
from pyopt.ir.interfaces.functions import DICTIONARIES, dictionaries_or_none
from pyopt.syntax import Argument, Parser, Printer
from pyopt.syntax.signatures import SIGNATURE_ATTRS, parse_function_body, parse_signature, signature_text

KERNEL = "gpu.kernel"
CONTAINER_MODULE = "gpu.container_module"
WORKGROUP_ATTRIBUTIONS = "workgroup_attributions"
_LAUNCH_SIZE = DENSE_I32S.where("i32 dense array attribute with 3 elements", lambda sizes: len(sizes) == 3)


class Module(ModuleLike, name="gpu.module"):
    """A unit of code for a GPU, and the targets to compile it for."""

    holds_kernels: ClassVar[bool] = True
    sym_name = Attr(SYMBOL_NAME)
    targets = OptionalAttr(ArrayOf(ANY_ATTR).where("a non-empty array of targets", len))
    syntax = "$sym_name ($targets^)? attr-dict-with-keyword $body"


class Func(FunctionLike, name="gpu.func"):
    """A function for a GPU. After its arguments come the buffers of each workgroup, then those of each thread."""

    has_extra_arguments: ClassVar[bool] = True
    known_block_size = OptionalAttr(_LAUNCH_SIZE)
    known_grid_size = OptionalAttr(_LAUNCH_SIZE)
    known_cluster_size = OptionalAttr(_LAUNCH_SIZE)
    workgroup_attrib_attrs = OptionalAttr(DICTIONARIES)
    private_attrib_attrs = OptionalAttr(DICTIONARIES)
    parents = ("gpu.module",)

    @property
    def _workgroup_count(self) -> int:
        count = self.attrs.get(WORKGROUP_ATTRIBUTIONS)
        return count.value if isinstance(count, IntegerAttr) else 0

    @property
    def workgroup_buffers(self) -> list[Value]:
        return self.body.args[len(self.function_type.inputs) :][: self._workgroup_count]

    @property
    def private_buffers(self) -> list[Value]:
        return self.body.args[len(self.function_type.inputs) + self._workgroup_count :]

    @classmethod
    def parse(cls, p: Parser) -> Op:
        def attributions(keyword: str) -> list[Argument]:
            buffers = p.parse_list("(", ")", lambda: p.parse_argument(with_attrs=True)) if p.accept(keyword) else []
            fields[f"{keyword}_attrib_attrs"] = dictionaries_or_none(buffer.attrs for buffer in buffers)
            return buffers

        arguments, fields = parse_signature(p)
        if len(arguments) != len(fields["function_type"].inputs):
            raise p.error("gpu.func requires named arguments")
        shared, private, is_kernel = attributions("workgroup"), attributions("private"), p.accept("kernel")
        attrs = {**p.parse_keyword_attr_dict(), WORKGROUP_ATTRIBUTIONS: IntegerAttr(len(shared))}
        if is_kernel:
            attrs[KERNEL] = UNIT
        return cls(**fields, attrs=attrs, body=parse_function_body(p, [*arguments, *shared, *private]))

    def print(self, p: Printer) -> str:
        text = " " + signature_text(p, self)
        for keyword, buffers, dictionaries in (
            ("workgroup", self.workgroup_buffers, self.workgroup_attrib_attrs),
            ("private", self.private_buffers, self.private_attrib_attrs),
        ):
            listed = [f"{p.value(buffer)} : {p.attr(buffer.type)}" for buffer in buffers]
            for at, each in enumerate((dictionaries or ())[: len(buffers)]):
                listed[at] += f" {p.attr(each)}" if each.entries else ""
            text += f" {keyword}({', '.join(listed)})" if buffers else ""
        spelled = {*SIGNATURE_ATTRS, KERNEL, WORKGROUP_ATTRIBUTIONS, "workgroup_attrib_attrs", "private_attrib_attrs"}
        attrs = p.attr_dict(self, spelled, "attributes")
        return f"{text}{' kernel' * (KERNEL in self.attrs)}{attrs} {p.region(self.body, entry_args=False)}"

    def verify(self) -> None:
        self.check(self.body.blocks, "expected body with at least one block")
        self.check(KERNEL not in self.attrs or not self.function_type.results, "expected void return type for kernel")
        self.check(len(self.workgroup_buffers) == self._workgroup_count, "expected an argument for each attribution")
        for space, buffers in ((WORKGROUP, self.workgroup_buffers), (PRIVATE, self.private_buffers)):
            for type in (buffer.type for buffer in buffers):
                if not isinstance(type, MemRefType):
                    raise self.error("expected memref type in attribution")
                is_other = type.memory_space not in (None, space) and isinstance(type.memory_space, ADDRESS_SPACE.cls)
                self.check(not is_other, f"expected memory space {space} in attribution")


# Unlike other functions, this one has its name among the discardable attributes in the generic form.
Func.spec.inherent.remove("sym_name")


class Return(YieldLike, name="gpu.return"):
    """Leaves a GPU function."""

    parents = ("gpu.func",)

    def verify(self) -> None:
        function = self.parent_op
        assert isinstance(function, Func)
        matches = tuple(self.operand_types) == function.function_type.results
        self.check(matches, "expected operands of the function's result types")
