"""What an op tells `one-shot-bufferize` about itself. A plugin's op implements it just as the built-in ones do:

    @bufferizable(Negate)
    class _(Bufferizable[Negate]):
        def use(self, at: int) -> Use:
            return Use(writes=True, aliases=self.op.results)

        def rewrite(self, rewriter: BufferRewriter) -> None:
            buffer = rewriter.buffer(self.op.operands[0])
            rewriter.insert(NegateInPlace(buffer))
            rewriter.replace_with_buffers(self.op, [buffer])

`use` says what the op would do if it worked in the operand's own buffer. Where that would overwrite something that is
still needed, the pass hands the op a copy, so `rewrite` always works in place.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple

from pyopt.analysis import Calls
from pyopt.dialects.bufferization.ops import ToTensor
from pyopt.ir import BaseMemRefType, BaseTensorType, FunctionType, Loop, Op, RegionBranch, SymbolTables, Value
from pyopt.ir.interfaces.slices import Slice
from pyopt.ir.registry import OpTable
from pyopt.ir.values import OpT

if TYPE_CHECKING:
    from pyopt.dialects.bufferization.buffers import BufferRewriter, BufferTypes

__all__ = [
    "Bufferizable",
    "Carried",
    "Contents",
    "Context",
    "OpT",
    "Options",
    "Repetition",
    "Subset",
    "Summary",
    "Use",
    "bufferizable",
    "is_tensor",
]


# What the buffer of a value allows. A "shared" one may turn out to be a constant, though the operands that it may
# alias stay writable. Ops on memrefs may use a "borrowed" one, and a "volatile" one, which is read-only.
Contents = Literal["writable", "undefined", "read-only", "shared", "volatile", "borrowed"]
# How an op runs its regions: at most one of them once, or any number of times in turn, or at the same time.
Repetition = Literal["once", "repeated", "parallel"]


class Use(NamedTuple):
    """What an op does with the buffer of one tensor operand."""

    # Whether the elements matter. Leave it False only if they are never looked at, or are all overwritten.
    reads: bool = True
    writes: bool = False
    # The results or block arguments that may lie in the same buffer. Reading one of them reads an unwritten operand.
    aliases: Sequence[Value] = ()
    # Whether those have all the operand's elements in the same order, unlike a slice.
    whole: bool = True
    # Block arguments that start with the operand's elements, so that reading one reads the operand.
    feeds: Sequence[Value] = ()
    # The op may not be handed a copy.
    pinned: bool = False
    # The buffer is still in use after the op, in ways that cannot be followed.
    escapes: bool = False


class Subset(NamedTuple):
    """The op takes `part` out of its operand number `at`, or puts it in."""

    at: int
    slice: Slice
    part: Value


class Carried(NamedTuple):
    """Operand `at` of a loop's terminator, which should be in the buffer of the block argument `own`.

    The loop's `result` is then in that of its init. `into` is the argument that it becomes, if nothing else does.
    """

    terminator: Op
    at: int
    own: Value | None
    result: Value | None
    into: Value | None = None


class Summary(NamedTuple):
    """What a function does with the buffers that it is given and returns, by their positions."""

    reads: frozenset[int]
    writes: frozenset[int]
    # For an argument, the results that may lie in its buffer.
    returned: Mapping[int, Sequence[int]]
    # The arguments whose results are all whole.
    whole: frozenset[int]
    # The results that may be constants.
    shared: frozenset[int]
    # Results that may lie in one new buffer.
    twins: Sequence[tuple[int, int]]


class Options(NamedTuple):
    """The options of `one-shot-bufferize` that ops need to know."""

    function_boundaries: bool = False
    boundary_layout: str = "infer-layout-map"
    unknown_layout: str = "fully-dynamic-layout-map"
    dialects: Sequence[str] = ()
    alignment: int = 64
    encoding_is_memory_space: bool = False
    explain_copies: bool = False

    def allows(self, dialect: str) -> bool:
        return (not self.dialects or dialect in self.dialects) and (dialect != "func" or self.function_boundaries)


def is_tensor(value: Value) -> bool:
    return isinstance(value.type, BaseTensorType)


def usual_repetition(op: Op) -> Repetition:
    """What an op's interfaces say about its regions; where they say nothing, they may be repeated."""
    if not isinstance(op, RegionBranch):
        return "parallel" if isinstance(op, Loop) else "repeated"
    return "once" if all(edge.source is op or edge.target is None for edge in op.edges()) else "repeated"


class Bufferizable(Generic[OpT]):
    """One op's answers. By default it only reads its operands, and its results are new buffers."""

    def __init__(self, op: OpT, context: Context) -> None:
        self.op = op
        self.context = context

    def use(self, at: int) -> Use:
        """Asked for each operand that is a tensor."""
        return Use()

    def contents(self, value: Value) -> Contents:
        """Asked for each result, and each argument of an entry block, that is a tensor."""
        return "writable"

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        """The type that `rewrite` will give such a value: that of what it aliases, else that of a new buffer."""
        sources = types.sources(value)
        return types.join(value, sources) if sources else types.new(value.type)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        """Replaces the op by ops on buffers. It is called before those nested in it, with the rewriter at the op."""
        raise NotImplementedError

    # Answers that save copies.

    def is_elementwise(self, read: int, written: int) -> bool:
        """Whether each element of one operand is read only to compute the element at the same place in the other."""
        return False

    def subset(self) -> Subset | None:
        return None

    # For ops with regions, and calls.

    def repetition(self) -> Repetition:
        return usual_repetition(self.op)

    def carried(self) -> Iterable[Carried]:
        return ()

    def twins(self) -> Iterable[tuple[Value, Value]]:
        """Results that may lie in one buffer that is no operand's."""
        return ()

    def finish(self, rewriter: BufferRewriter) -> None:
        """Called after the nested ops have been rewritten, if the op is still there."""


# `@bufferizable(SomeOp)` marks a subclass of Bufferizable. A dialect keeps its own in a module called `bufferize`.
bufferizable: OpTable[type[Bufferizable[Any]]] = OpTable("bufferize")


class Context:
    """What one run of the pass knows."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.symbols = SymbolTables()
        self.calls = Calls()
        # Of the functions that have been analysed.
        self.summaries: dict[Op, Summary] = {}
        # Of the functions whose signature on buffers is settled.
        self.signatures: dict[Op, FunctionType] = {}
        # The globals that hold constants: for each symbol table, by their attributes.
        self.globals: dict[Op, dict[object, Op]] = {}
        self._models: dict[Op, Bufferizable[Any] | None] = {}
        self._uses: dict[Op, dict[int, Use]] = {}

    def model(self, op: Op) -> Bufferizable[Any] | None:
        """None for an op that is left on tensors."""
        if op not in self._models:
            # Whatever the filter says, the ops that use a `to_tensor` are given its buffer.
            found = bufferizable.get(type(op)) if self.options.allows(op.dialect) or isinstance(op, ToTensor) else None
            self._models[op] = found(op, self) if found else None
        return self._models[op]

    def uses(self, op: Op) -> Mapping[int, Use]:
        """The use of each tensor operand, by its position. An op that is left on tensors only reads."""
        if op not in self._uses:
            positions = [at for at, operand in enumerate(op.operands) if isinstance(operand.type, BaseTensorType)]
            model = self.model(op) if positions else None
            self._uses[op] = {at: model.use(at) if model else Use() for at in positions}
        return self._uses[op]
