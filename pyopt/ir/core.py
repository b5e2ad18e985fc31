"""The op: what every op holds, and how it is built, moved, cloned and erased."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Self

from pyopt.diagnostics import Diagnostic, IRError, emit
from pyopt.ir import registry
from pyopt.ir.blocks import Block, CloneMap, Region, remap_early_uses
from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.locations import UNKNOWN, Location
from pyopt.ir.builtin.printer import PrintOptions
from pyopt.ir.declaration.spec import OpSpec
from pyopt.ir.text import Parser, Printer, op_syntax
from pyopt.ir.values import OpT, Value
from pyopt.process import tuned_process

if TYPE_CHECKING:
    from pyopt.ir.declaration.fields import Mixed, Result
    from pyopt.ir.effects import Effect
    from pyopt.ir.interfaces.symbols import SymbolTables

# What a constructor takes for a field: operands, result types, an attribute or its Python value, regions or blocks.
FieldValue = Value | Attribute | Region | Block | float | str | Iterable["FieldValue"] | None


class Op:
    """An operation. A subclass with `name=` declares one; a subclass without is a family, a trait or an interface.

    `operands`, `results` and `successors` are for reading: change them through the methods, which keep use lists
    right. `attrs` holds the declared attributes and the discardable ones alike.
    """

    __slots__ = ("attrs", "loc", "next", "operands", "order", "parent", "prev", "regions", "results", "successors")
    operands: list[Value]
    results: Sequence[Value]
    attrs: dict[str, Attribute]
    regions: Sequence[Region]
    successors: Sequence[Block]
    loc: Location
    parent: Block | None
    prev: Op | None
    next: Op | None
    # Rises along the block; None until `is_before` needs it.
    order: float | None

    name: ClassVar[str] = ""
    dialect: ClassVar[str] = ""
    spec: ClassVar[OpSpec]
    # The custom form as a format string. Irregular ops define `parse` and `print` instead.
    syntax: ClassVar[str | None] = None
    # The names of the ops that may hold this one; empty for any.
    parents: ClassVar[tuple[str, ...]] = ()
    # The dialect whose prefix is left out directly inside this op.
    default_dialect: ClassVar[str] = ""
    # Stores operand segment sizes although at most one operand field varies in length.
    segmented: ClassVar[bool] = False
    # The printed name of the results, in place of a number; or a name for each.
    result_name: ClassVar[str | tuple[str, ...] | None] = None

    # Set by the traits of the same meaning, for the loops that visit every op.
    is_terminator: ClassVar[bool] = False
    is_isolated: ClassVar[bool] = False
    is_pure: ClassVar[bool] = False
    is_constant: ClassVar[bool] = False
    has_recursive_effects: ClassVar[bool] = False
    is_type_agnostic: ClassVar[bool] = False
    is_registered: ClassVar[bool] = True

    if TYPE_CHECKING:
        result: Result[Type]
    else:

        @property
        def result(self):
            """The only result."""
            (only,) = self.results
            return only

    def __init_subclass__(cls, name: str = "", order: Sequence[str] = ()) -> None:
        """`order` lists the fields that come before the other inherited ones."""
        if name:
            cls.name, cls.dialect = name, name.partition(".")[0]
            cls.spec = OpSpec(cls, order)
            if cls.is_registered:
                registry.dialect(cls.dialect).ops[name] = cls

    def __init__(
        self,
        *operands: Value | Sequence[Mixed] | None,
        loc: Location = UNKNOWN,
        attrs: Mapping[str, Attribute] | None = None,
        **fields: FieldValue,
    ) -> None:
        """Takes the operand fields in order, then any field by name. A result is given as its type.

        A result type that the declaration implies may be left out, and so may anything optional or variadic.
        """
        self._fill(*self.spec.assemble(operands, fields, attrs), loc)
        self.spec.infer_results(self)

    @classmethod
    def create(
        cls,
        operands: Iterable[Value] = (),
        result_types: Sequence[Type] = (),
        attrs: dict[str, Attribute] | None = None,
        regions: Sequence[Region] = (),
        successors: Sequence[Block] = (),
        loc: Location = UNKNOWN,
    ) -> Self:
        """Builds from flat lists, as the generic form has them. The op takes `attrs` as its own."""
        op = cls.__new__(cls)
        op._fill(operands, result_types, {} if attrs is None else attrs, regions, successors, loc)
        return op

    def _fill(
        self,
        operands: Iterable[Value],
        result_types: Sequence[Type],
        attrs: dict[str, Attribute],
        regions: Sequence[Region],
        successors: Sequence[Block],
        loc: Location,
    ) -> None:
        self.operands = operands = [*operands]
        for operand in operands:
            operand.users[self] = None
        if len(result_types) == 1:
            self.results = (Value(result_types[0], self),)
        else:
            self.set_results(result_types)
        self.attrs = attrs
        self.regions = regions
        self.successors = successors
        self.loc = loc
        self.parent = self.prev = self.next = self.order = None
        for region in regions:
            region.parent = self
        for successor in successors:
            successor.users[self] = None

    # What a declaration may define.

    @classmethod
    def parse(cls, p: Parser) -> Op:
        """Reads what follows the op's name."""
        op: Op = op_syntax().formats.compiled_parser(cls)(p)
        return op

    def print(self, p: Printer) -> str:
        """The text that follows the op's name, with its leading space."""
        return str(op_syntax().formats.compiled_printer(type(self))(self, p))

    def result_names(self) -> Sequence[str | None]:
        """Printed names for the first results; a result with None joins the group of the one before."""
        return self.result_name if isinstance(self.result_name, tuple) else (self.result_name,)

    def argument_names(self, block: Block) -> Sequence[str | None]:
        """Printed names for the first arguments of a block of this op."""
        return ()

    def implied_attrs(self) -> Mapping[str, Attribute]:
        """Attributes that the op derives instead of storing, and that the generic form spells out."""
        return {}

    def drop_implied_attrs(self) -> None:
        """Forgets those that the generic form has just spelled out. The op has not been verified yet."""

    def verify_types(self) -> None:
        """Checks that look at nothing but types and attributes, so that equal ops are checked once.

        This and the other `verify` methods run for each class in the hierarchy, bases first; none calls `super()`.
        """

    def verify(self) -> None:
        """Checks that may look at values, the parent and the shape of the regions."""

    def verify_regions(self) -> None:
        """Checks that rely on the nested ops being valid."""

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        """Checks that look up symbols, made when everything else is valid."""

    def effects(self) -> Sequence[Effect] | None:
        """What the op itself does to memory; None if that is unknown. Fields declare it with `effect=`."""
        return self.spec.declared_effects(self)

    def can_speculate(self) -> bool:
        """Whether it is harmless to run where it would not have run: it ends, and is never undefined."""
        return False

    def depends_on_parent(self) -> bool:
        """Whether an equal op would mean something else in another place, as one under a mask does."""
        return False

    # Diagnostics.

    def error(self, message: str) -> IRError:
        """An error to raise, with the `'x.y' op` prefix."""
        return IRError(f"'{self.name}' op {message}", self.loc)

    def check(self, condition: object, message: str) -> None:
        if not condition:
            raise self.error(message)

    def warn(self, message: str) -> None:
        emit(Diagnostic("warning", message, self.loc))

    # Reading.

    @property
    def operand_types(self) -> list[Type]:
        return [operand.type for operand in self.operands]

    @property
    def result_types(self) -> list[Type]:
        return [result.type for result in self.results]

    @property
    def discardable_attrs(self) -> dict[str, Attribute]:
        return {name: value for name, value in self.attrs.items() if name not in self.spec.inherent}

    @property
    def is_used(self) -> bool:
        return any(result.users for result in self.results)

    @property
    def block(self) -> Block:
        """`parent`, for an op that is known to be in a block."""
        assert self.parent is not None
        return self.parent

    @property
    def parent_op(self) -> Op | None:
        block = self.parent
        return block.parent.parent if block is not None and block.parent is not None else None

    @property
    def child_ops(self) -> list[Op]:
        """The ops directly inside, as a snapshot."""
        return [op for region in self.regions for block in region.blocks for op in block.ops]

    @property
    def block_args(self) -> list[Value]:
        """The arguments of all its blocks."""
        return [arg for region in self.regions for block in region.blocks for arg in block.args]

    def ancestors(self) -> Iterator[Op]:
        """The ops around this one, innermost first."""
        op = self.parent_op
        while op is not None:
            yield op
            op = op.parent_op

    def enclosing(self, kind: type[OpT]) -> OpT | None:
        return next((op for op in self.ancestors() if isinstance(op, kind)), None)

    def ancestor_in(self, block: Block) -> Op | None:
        """This op, or the one around it, that is directly in `block`."""
        op: Op | None = self
        while op is not None and op.parent is not block:
            op = op.parent_op
        return op

    def contains(self, item: Op | Value) -> bool:
        """Whether an op, or a value's definition, is nested in this op."""
        return any(region.contains(item) for region in self.regions)

    def walk(self, parents_last: bool = False) -> list[Op]:
        """This op and all inside it, as a snapshot. An op that is erased meanwhile has no `parent`."""
        nested = [op for region in self.regions for op in region.walk(parents_last)]
        return [*nested, self] if parents_last else [self, *nested]

    def find(self, kind: type[OpT]) -> list[OpT]:
        """The ops of `walk` that are a `kind`."""
        return [op for op in self.walk() if isinstance(op, kind)]

    def is_before(self, other: Op) -> bool:
        """Whether this comes before another op of the same block; constant time, amortised."""
        while self.order is None or other.order is None:
            (self if self.order is None else other)._assign_order()
        return self.order < other.order

    def _assign_order(self) -> None:
        first = self
        while first.prev is not None and first.prev.order is None:
            first = first.prev
        run, after = [first], first.next
        while after is not None and after.order is None:
            run.append(after)
            after = after.next
        low = first.prev.order if first.prev else None
        high = after.order if after else None
        if low is None:
            low = (high or 0.0) - len(run) - 1
        # Where the gap is used up, take in later ops until it is wide again.
        while after is not None and high is not None and high - low < 1e-7 * len(run) ** 2:
            run.append(after)
            after = after.next
            high = low if after is None or after.order is None else after.order
        step = 1.0 if after is None or high is None else (high - low) / (len(run) + 1)
        for at, op in enumerate(run, 1):
            op.order = low + step * at

    # Changing.

    def set_operand(self, at: int, value: Value) -> None:
        old, self.operands[at] = self.operands[at], value
        if old not in self.operands:
            del old.users[self]
        value.users[self] = None

    def set_operands(self, values: Iterable[Value]) -> None:
        """Replaces the flat list. To resize one of several variadic fields, assign to the field."""
        operands = [*values]
        for dropped in set(self.operands).difference(operands):
            del dropped.users[self]
        self.operands = operands
        for operand in operands:
            operand.users[self] = None

    def set_results(self, types: Sequence[Type]) -> None:
        """Gives fresh results to an op whose own have no users."""
        self.results = tuple([Value(type, self, at) for at, type in enumerate(types)]) if types else ()

    def add_result(self, type: Type) -> Value:
        """Appends a result; the others keep their identity."""
        self.results = (*self.results, Value(type, self, len(self.results)))
        return self.results[-1]

    def set_successors(self, blocks: Iterable[Block]) -> None:
        for old in self.successors:
            old.users.pop(self, None)
        self.successors = tuple(blocks)
        for block in self.successors:
            block.users[self] = None

    def detach(self) -> Self:
        """Takes the op out of its block, intact."""
        block, previous, following = self.parent, self.prev, self.next
        if block is not None:
            if previous is None:
                block.first = following
            else:
                previous.next = following
            if following is None:
                block.last = previous
            else:
                following.prev = previous
            self.parent = self.prev = self.next = None
        return self

    def drop_references(self) -> None:
        """Marks the op as erased, and stops it using anything."""
        for operand in self.operands:
            operand.users.pop(self, None)
        for successor in self.successors:
            successor.users.pop(self, None)
        self.parent = None

    def erase(self) -> None:
        self.detach().drop_references()
        for region in self.regions:
            for op in region.walk():
                op.drop_references()
        for result in self.results:
            assert not result.users, f"the erased {self.name} is still used by {next(iter(result.users)).name}"

    def clone(self, mapping: CloneMap | None = None) -> Self:
        """A copy in no block; `mapping` replaces operands, and learns the copy of each value defined."""
        mapping = {} if mapping is None else mapping
        copy = self.clone_in_order(mapping)
        if copy.regions:
            remap_early_uses(self.walk(), copy.walk(), mapping)
        return copy

    def remade(self, operands: Iterable[Value], result_types: Sequence[Type] | None = None) -> Self:
        """An op like this one, in no block, on other operands. It takes the regions away from this one."""
        types = self.result_types if result_types is None else result_types
        return self.create(operands, types, self.attrs.copy(), [region.take() for region in self.regions] or ())

    def clone_in_order(self, mapping: CloneMap) -> Self:
        copy = self.create(
            [mapping.get(operand, operand) for operand in self.operands],
            self.result_types,
            self.attrs.copy(),
            [region.clone_in_order(mapping) for region in self.regions] or (),
            [mapping.get(block, block) for block in self.successors] or (),
            self.loc,
        )
        for old, new in zip(self.results, copy.results, strict=True):
            mapping[old], new.name = new, old.name
        return copy

    def __str__(self) -> str:
        with tuned_process():
            return str(op_syntax().print_op(self, PrintOptions()))

    def __repr__(self) -> str:
        return f"<{self.name}>"
