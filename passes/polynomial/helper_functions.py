"""The private functions and constant tables that a lowering adds to a module, each once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from pyopt.dialects import arith, bufferization, build, func, memref
from pyopt.ir import (
    Attribute,
    Builder,
    DenseAttr,
    IntegerType,
    IRError,
    MemRefType,
    Op,
    StridedLayout,
    SymbolTable,
    SymbolTables,
    TensorType,
    Value,
    index,
)
from pyopt.passes.polynomial.loops import Column, fill_elements
from pyopt.passes.polynomial.terms import Term

# The bits of an AVX2 register, which LLVM splits or joins for other machines.
REGISTER_BITS = 256
_ALIGNMENT = 64


class HelperFunctions:
    def __init__(self, vector_width: int = 0) -> None:
        self.vector_width = vector_width
        self._symbols = SymbolTables()
        self._added: dict[tuple[Op, Hashable], Op] = {}

    def symbol(self, module: Op, key: Hashable, define: Callable[[], Op]) -> Op:
        if (module, key) not in self._added:
            self._added[module, key] = self._symbols.insert(module, define())
        return self._added[module, key]

    def call(
        self, builder: Builder, name: str, key: Hashable, operands: Sequence[Value], body: Callable[[Kernel], Value]
    ) -> Value:
        """Calls the function for `key`, whose result has the operands' type. `body` writes it if it is new."""
        module = builder.anchor.enclosing(SymbolTable) if builder.anchor else None
        if module is None:
            raise IRError("there is no module to hold a helper function")
        types = [operand.type for operand in operands]

        def define() -> Op:
            function = func.Func.define(name, types, types[:1], sym_visibility="private", loc=builder.loc)
            kernel = Kernel(self, module, function)
            kernel.insert(func.Return([body(kernel)]))
            _pool_constants(function)
            return function

        function = self.symbol(module, (name, key, *types), define)
        assert isinstance(function, func.Func)
        return builder(func.Call.to(function, operands))


class Kernel(Builder):
    """Builds the body of a helper function, which takes and returns tensors and works in buffers of its own."""

    def __init__(self, helpers: HelperFunctions, module: Op, function: func.Func) -> None:
        super().__init__(function.loc)
        self.at_end(function.body.block)
        self._helpers, self._module = helpers, module
        self.arguments = function.body.args
        self.type = self.arguments[0].type.expect(TensorType)

    def lanes(self, width: int) -> int:
        return self._helpers.vector_width or max(REGISTER_BITS // width, 1)

    def allocate(self, size: int, width: int) -> Value:
        return self(memref.Alloc(result=MemRefType((size,), IntegerType(width)), alignment=_ALIGNMENT))

    def table(self, name: str, key: Hashable, width: int, numbers: Callable[[], Sequence[int]]) -> Value:
        """A constant buffer, shared by the functions that ask for the same name and key."""

        def define() -> Op:
            listed = numbers()
            shape, element = (len(listed),), IntegerType(width)
            return memref.Global(
                sym_name=name,
                sym_visibility="private",
                type=MemRefType(shape, element),
                initial_value=DenseAttr.of(TensorType(shape, element), listed),
                constant=True,
                alignment=_ALIGNMENT,
                loc=self.loc,
            )

        table = self._helpers.symbol(self._module, (name, key), define)
        assert isinstance(table, memref.Global)
        return self(memref.GetGlobal(symbol=table.sym_name, result=table.type))

    def load(self, buffer: Value, at: Term) -> Term:
        return Term(self, build.load(self, buffer, [at.value]))

    def store(self, term: Term, buffer: Value, at: Term) -> None:
        build.store(self, term.value, buffer, [at.value])

    def view(self, argument: Value) -> Value:
        """An argument as a buffer of whatever layout the caller has, so that bufferization adds no copy."""
        type = MemRefType(self.type.shape, self.type.element, StridedLayout((None,), None))
        return self(bufferization.ToBuffer(argument, read_only=True, buffer=type))

    def copy(self, source: Value, target: Value, order: Value | None = None) -> Value:
        """Number by number, since LLVM packs a vector of an odd width but not a buffer. `order` lists the sources."""
        width = target.type.scalar.expect(IntegerType).width

        def element(x: Term) -> list[Term]:
            if order is not None:
                x = self.load(source, Term(self, self(arith.IndexCast(x.value, result=index))))
            return [x.resized(width)]

        fill_elements(self, [target], [Column(order or source)], element)
        return target

    def finish(self, buffer: Value, order: Value | None = None) -> Value:
        """The function's result, from a buffer that nothing else will use."""
        if order is not None or buffer.type is not MemRefType(self.type.shape, self.type.element):
            width = self.type.element.expect(IntegerType).width
            buffer = self.copy(buffer, self.allocate(self.type.element_count, width), order)
        return self(bufferization.ToTensor(buffer, restrict=True, writable=True, result=self.type))


def _pool_constants(function: func.Func) -> None:
    """Keeps one op for each constant, at the start of the function."""
    entry, kept = function.body.block, dict[Attribute, Op]()
    for op in function.find(arith.Constant):
        if kept.setdefault(op.value, op) is not op:
            op.result.replace_uses(kept[op.value].result)
            op.erase()
    for each in reversed(kept.values()):
        each.detach()
        if each.is_used:
            entry.insert(each, entry.first)
