"""SSA values and their uses."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeVar, cast

from pyopt.ir.builtin.attribute import Type
from pyopt.ir.builtin.locations import UNKNOWN, Location

if TYPE_CHECKING:
    import typing_extensions

    from pyopt.ir.blocks import Block
    from pyopt.ir.core import Op

    T_co = typing_extensions.TypeVar("T_co", bound=Type, covariant=True, default=Type)
else:
    T_co = TypeVar("T_co")

T = TypeVar("T", bound=Type)
OpT = TypeVar("OpT", bound="Op")


class Value(Generic[T_co]):
    """The result of an op, or the argument of a block.

    `users` holds each op that uses it once, in the order in which they began to; only the IR itself writes to it.
    `op` is the op that defines it, and None for a block argument.
    """

    __slots__ = ("index", "name", "op", "type", "users")

    def __init__(self, type: T_co, op: Op | None = None, index: int = 0) -> None:
        self.type = type
        self.op = op
        self.index = index
        self.users: dict[Op, None] = {}
        # Its name in the input, where names are being kept.
        self.name: str | None = None

    @property
    def block(self) -> Block:
        """The block in which it is defined."""
        assert self.op is not None and self.op.parent is not None
        return self.op.parent

    @property
    def loc(self) -> Location:
        return self.op.loc if self.op else UNKNOWN

    def defined_by(self, kind: type[OpT]) -> OpT | None:
        """The defining op, if it is a `kind`."""
        return self.op if isinstance(self.op, kind) else None

    def expect(self, kind: type[T]) -> Value[T]:
        """This value, whose type the caller knows to be a `kind`."""
        self.type.expect(kind)
        return cast("Value[T]", self)

    def uses(self) -> list[tuple[Op, int]]:
        """Each user, with the position of the operand."""
        return [(user, at) for user in self.users for at, operand in enumerate(user.operands) if operand is self]

    @property
    def has_one_use(self) -> bool:
        return len(self.users) == 1 and next(iter(self.users)).operands.count(self) == 1

    def replace_uses(self, new: Value, where: Callable[[Op], bool] | None = None) -> None:
        """Makes the users, or those that `where` accepts, use `new`."""
        if new is self:
            return
        for user in [*self.users] if where is None else [*filter(where, self.users)]:
            operands, at = user.operands, -1
            for _ in range(operands.count(self)):
                at = operands.index(self, at + 1)
                operands[at] = new
            del self.users[user]
            new.users[user] = None

    def sort_users(self, key: Callable[[Op], int]) -> None:
        self.users = dict.fromkeys(sorted(self.users, key=key))

    def __repr__(self) -> str:
        origin = f"result {self.index} of {self.op.name}" if self.op else f"argument {self.index}"
        return f"<{origin} : {self.type}>"


class BlockArgument(Value):
    __slots__ = ("_loc", "owner")

    def __init__(self, type: Type, owner: Block, index: int, loc: Location = UNKNOWN) -> None:
        super().__init__(type, None, index)
        self.owner = owner
        self._loc = loc

    @property
    def block(self) -> Block:
        return self.owner

    @property
    def loc(self) -> Location:
        return self._loc

    @loc.setter
    def loc(self, loc: Location) -> None:
        self._loc = loc
