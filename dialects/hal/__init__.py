"""The part of IREE's hal dialect that the host code of Wave's front end uses. It is read and printed, but not run."""

from __future__ import annotations

from pyopt.ir import (
    INDEX,
    Attr,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    Pure,
    RankedTensor,
    RankedType,
    Result,
    Results,
    Type,
    Value,
    dialect,
    index,
)
from pyopt.syntax import Parser, Printer

dialect("hal").partial = True


class BufferView(Type, name="hal.buffer_view"):
    """A buffer of the host, with its shape and element type."""


class Fence(Type, name="hal.fence"):
    """A point in time to wait for or to signal."""


class _Conversion(Op):
    def check_dims(self, tensor: Value[RankedType], dims: list[Value]) -> None:
        self.check(len(dims) == len(tensor.type.dynamic_dims), "expects a size for each dynamic dimension")


class BufferViewDim(Pure, name="hal.buffer_view.dim"):
    """The size of a buffer view along a dimension."""

    view = Operand(BufferView())
    dim = Attr(INDEX, "index")
    result = Result(index)
    syntax = "`` `<` $view `:` qualified(type($view)) `>` `` `[` $dim `]` `:` type($result) attr-dict-with-keyword"


class TensorImport(_Conversion, name="hal.tensor.import"):
    """A buffer view as a tensor, once the fence is signalled."""

    source = Operand(BufferView())
    dims = Operands(index)
    fence = OptionalOperand(Fence())
    result = Result(RankedTensor)
    syntax = (
        "(`wait` `(` $fence^ `)` `=` `` `>`)? $source `:` qualified(type($source)) `->` type($result) "
        "(`` `{` $dims^ `}`)? attr-dict"
    )

    def verify(self) -> None:
        self.check_dims(self.result, self.dims)


class TensorExport(_Conversion, name="hal.tensor.export"):
    """A tensor as a buffer view."""

    source = Operand(RankedTensor)
    dims = Operands(index)
    result = Result(BufferView())
    syntax = "$source `:` type($source) (`` `{` $dims^ `}`)? `->` qualified(type($result)) attr-dict"

    def verify(self) -> None:
        self.check_dims(self.source, self.dims)


class TensorBarrier(Op, name="hal.tensor.barrier"):
    """The same tensors; the fence is signalled when they are computed."""

    sources = Operands(RankedTensor)
    fence = Operand(Fence())
    outputs = Results(RankedTensor)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        p.expect("join")
        sources = p.parse_enclosed("()", p.parse_typed_operands)
        p.expect("=", ">")
        fence = p.parse_operand()
        p.expect(":")
        types = [each.type for each in sources]
        return cls(sources, p.resolve(fence, p.parse_type()), outputs=types, attrs=p.parse_keyword_attr_dict())

    def print(self, p: Printer) -> str:
        attrs = p.attr_dict(self, (), "attributes")
        return f" join({p.typed_values(self.sources)}) => {p.typed_values([self.fence])}{attrs}"

    def verify(self) -> None:
        self.check(self.result_types == [each.type for each in self.sources], "expects results like its tensors")
