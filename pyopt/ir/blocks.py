"""Blocks, which hold ops in a linked list, and regions, which hold blocks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pyopt.ir.builtin.attribute import Type
from pyopt.ir.builtin.locations import UNKNOWN, Location
from pyopt.ir.values import BlockArgument, Value

if TYPE_CHECKING:
    from pyopt.ir.core import Op

# Old values and blocks to new ones, filled in by cloning.
CloneMap = dict[Any, Any]


class Block:
    """`users` are the terminators that branch to it."""

    __slots__ = ("args", "first", "last", "parent", "users")

    def __init__(self, arg_types: Iterable[Type] = (), loc: Location = UNKNOWN) -> None:
        self.args: list[Value] = [BlockArgument(type, self, at, loc) for at, type in enumerate(arg_types)]
        self.first: Op | None = None
        self.last: Op | None = None
        self.parent: Region | None = None
        self.users: dict[Op, None] = {}

    @property
    def ops(self) -> list[Op]:
        """A snapshot, so the block may be changed while it is gone through."""
        found, op = [], self.first
        while op is not None:
            found.append(op)
            op = op.next
        return found

    @property
    def arg_types(self) -> list[Type]:
        return [arg.type for arg in self.args]

    @property
    def terminator(self) -> Op:
        assert self.last is not None
        return self.last

    @property
    def parent_op(self) -> Op | None:
        return self.parent.parent if self.parent else None

    @property
    def is_entry(self) -> bool:
        return self.parent is not None and self.parent.blocks[0] is self

    @property
    def successors(self) -> Sequence[Block]:
        return self.last.successors if self.last else ()

    @property
    def predecessors(self) -> list[Block]:
        """One entry for each edge that leads here."""
        return [user.block for user in self.users for target in user.successors if target is self]

    def add_arg(self, type: Type, loc: Location = UNKNOWN, at: int | None = None) -> Value:
        arg = BlockArgument(type, self, len(self.args), loc)
        self.args.insert(len(self.args) if at is None else at, arg)
        if at is not None:
            self._number_args()
        return arg

    def erase_args(self, positions: Iterable[int]) -> None:
        erased = set(positions)
        assert not any(self.args[at].users for at in erased), "an erased block argument is still used"
        self.args = [arg for arg in self.args if arg.index not in erased]
        self._number_args()

    def _number_args(self) -> None:
        for at, arg in enumerate(self.args):
            arg.index = at

    def insert(self, op: Op, before: Op | None = None) -> None:
        """Adds an op that is in no block; with no `before`, at the end."""
        assert op.parent is None, f"{op.name} is already in a block"
        previous = self.last if before is None else before.prev
        op.parent, op.prev, op.next, op.order = self, previous, before, None
        if previous is None:
            self.first = op
        else:
            previous.next = op
        if before is None:
            self.last = op
        else:
            before.prev = op

    def split(self, first_moved: Op | None) -> Block:
        """Moves the ops from `first_moved` on into a new block, which follows this one."""
        assert self.parent is not None
        rest = self.parent.insert(Block(), self.parent.position(self) + 1)
        while first_moved is not None:
            op, first_moved = first_moved, first_moved.next
            rest.insert(op.detach())
        return rest

    def split_off_head(self, first_kept: Op | None) -> Block:
        """The same split, but the new block is the first, and takes the arguments and the predecessors.

        It moves only the ops before `first_kept`, so splitting a block again and again from the top is linear.
        """
        assert self.parent is not None
        head = self.parent.insert(Block(), self.parent.position(self))
        while self.first is not None and self.first is not first_kept:
            head.insert(self.first.detach())
        head.args, self.args = self.args, []
        for arg in head.args:
            arg.owner = head  # type: ignore[attr-defined]
        for user in [*self.users]:
            user.set_successors([head if target is self else target for target in user.successors])
        return head

    def walk(self) -> list[Op]:
        """Every op inside, each before those nested in it."""
        found: list[Op] = []
        self._collect(found)
        return found

    def _collect(self, found: list[Op], parents_last: bool = False) -> None:
        op = self.first
        while op is not None:
            if not op.regions:
                found.append(op)
                op = op.next
                continue
            if not parents_last:
                found.append(op)
            for region in op.regions:
                for block in region.blocks:
                    block._collect(found, parents_last)
            if parents_last:
                found.append(op)
            op = op.next

    def erase(self) -> None:
        """Removes the block, whatever still refers to what is in it."""
        for op in self.walk():
            op.drop_references()
        if self.parent is not None:
            self.parent.blocks.remove(self)
        self.parent = self.first = self.last = None


class Region:
    __slots__ = ("_last_position", "blocks", "parent")

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.blocks = list(blocks)
        self.parent: Op | None = None
        self._last_position = 0
        for block in self.blocks:
            block.parent = self

    @classmethod
    def of(cls, arg_types: Iterable[Type] = (), terminator: Op | None = None) -> Region:
        """One block, which holds at most its terminator."""
        block = Block(arg_types)
        if terminator is not None:
            block.insert(terminator)
        return cls([block])

    @property
    def block(self) -> Block:
        """The entry block."""
        return self.blocks[0]

    @property
    def args(self) -> list[Value]:
        return self.blocks[0].args

    def position(self, block: Block) -> int:
        """The search starts where the last one ended, since passes go through the blocks in order."""
        try:
            self._last_position = self.blocks.index(block, self._last_position)
        except ValueError:
            self._last_position = self.blocks.index(block)
        return self._last_position

    def insert(self, block: Block, at: int | None = None) -> Block:
        """Adds a block, taking it out of any region that it was in; with no `at`, at the end."""
        if block.parent is not None:
            block.parent.blocks.remove(block)
        self.blocks.insert(len(self.blocks) if at is None else at, block)
        block.parent = self
        return block

    def take(self) -> Region:
        """A new region with this one's blocks; this one is left empty."""
        blocks, self.blocks = self.blocks, []
        return Region(blocks)

    def walk(self, parents_last: bool = False) -> list[Op]:
        """Every op inside, as a snapshot. An op that is erased meanwhile has no `parent`."""
        found: list[Op] = []
        for block in self.blocks:
            block._collect(found, parents_last)
        return found

    def contains(self, item: Op | Value) -> bool:
        """Whether an op, or a value's definition, is inside at any depth."""
        block = item.block if isinstance(item, Value) else item.parent
        while block is not None and block.parent is not None:
            if block.parent is self:
                return True
            block = block.parent.parent.parent if block.parent.parent else None
        return False

    def captured_values(self) -> list[Value]:
        """The values used inside and defined outside, in the order of their first use."""
        ops = self.walk()
        inside = {*self.blocks, *(block for op in ops for region in op.regions for block in region.blocks)}
        return [*{operand: None for op in ops for operand in op.operands if operand.block not in inside}]

    def clone(self, mapping: CloneMap | None = None) -> Region:
        """A copy; `mapping` replaces outside values, and learns the copy of each inside one."""
        mapping = {} if mapping is None else mapping
        copy = self.clone_in_order(mapping)
        remap_early_uses(self.walk(), copy.walk(), mapping)
        return copy

    def clone_in_order(self, mapping: CloneMap) -> Region:
        for block in self.blocks:
            mapping[block] = copy = Block()
            for arg in block.args:
                mapping[arg] = copy.add_arg(arg.type, arg.loc)
                mapping[arg].name = arg.name
        for block in self.blocks:
            for op in block.ops:
                mapping[block].insert(op.clone_in_order(mapping))
        return Region([mapping[block] for block in self.blocks])


def remap_early_uses(originals: list[Op], copies: list[Op], mapping: CloneMap) -> None:
    """Mends the operands that were copied before their definition, as graphs and block order allow."""
    defined = {result for op in copies for result in op.results}
    for original, op in zip(originals, copies, strict=True):
        # The copy's own operands are mapped already, and may be values of the original.
        for at, operand in enumerate(original.operands):
            if (new := mapping.get(operand)) in defined and op.operands[at] is not new:
                op.set_operand(at, mapping[operand])


def inputs_of(op: Op) -> list[Value]:
    """Its operands, and what its regions use from outside; each once."""
    return [*dict.fromkeys([*op.operands, *(value for region in op.regions for value in region.captured_values())])]
