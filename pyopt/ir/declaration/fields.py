"""The fields of an op declaration. Each becomes an accessor, a constructor argument and a check."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Never, Self, TypeVar, overload

from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.types import index
from pyopt.ir.declaration.attr_kinds import DENSE_I64S, AttrKind, InstanceOf, UnitKind
from pyopt.ir.declaration.constraints import Constraint, Derived, instance_of
from pyopt.ir.values import T_co, Value

if TYPE_CHECKING:
    from pyopt.ir.blocks import Block, Region
    from pyopt.ir.effects import EffectKind

V = TypeVar("V")
Read = TypeVar("Read", covariant=True)
Written = TypeVar("Written")
Arity = Literal["one", "optional", "many"]

# How a dense array of sizes marks an entry that an operand supplies.
DYNAMIC = -(1 << 63)
# An offset, size or stride: a number where it is static, else an index value.
Mixed = int | Value


class Field:
    arity: ClassVar[Arity] = "one"
    # The op's flat list that it is a part of.
    group: ClassVar[str]
    name = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name


class _Access(Generic[Read, Written]):
    """Tells a type checker what the accessor gives, and what it takes; `OpSpec` installs the real one."""

    if TYPE_CHECKING:

        @overload
        def __get__(self, op: None, owner: type) -> Self: ...
        @overload
        def __get__(self, op: object, owner: type) -> Read: ...
        def __get__(self, op: object, owner: type) -> Any: ...
        @overload
        def __set__(
            self: _Access[tuple[V, ...] | frozenset[V] | None, Any], op: object, value: Iterable[V]
        ) -> None: ...
        @overload
        def __set__(self, op: object, value: Written) -> None: ...
        def __set__(self, op: object, value: Any) -> None: ...


class ValueField(Field, Generic[T_co]):
    """An operand or result. Its rules are a constraint, a class of types or one type, then perhaps a derivation."""

    @overload
    def __init__(
        self, rule: Constraint[T_co] | type[T_co], derived: Derived | None = None, *, effect: EffectKind | None = None
    ): ...
    @overload
    def __init__(self, rule: Type | Derived | None = None, *, effect: EffectKind | None = None): ...
    def __init__(self, rule: Any = None, derived: Derived | None = None, *, effect: EffectKind | None = None) -> None:
        if isinstance(rule, type):
            rule = instance_of(rule, rule.__name__)
        self.constraint: Constraint[Type] | None = rule if isinstance(rule, Constraint) else None
        self.exact: Type | None = rule if isinstance(rule, Type) else None
        self.derived = rule if isinstance(rule, Derived) else derived
        self.effect = effect


class Operand(ValueField[T_co], _Access[Value[T_co], Value], Generic[T_co]):
    group = "operands"


class OptionalOperand(ValueField[T_co], _Access[Value[T_co] | None, Value | None], Generic[T_co]):
    group, arity = "operands", "optional"


class Operands(ValueField[T_co], _Access[list[Value[T_co]], Sequence[Value]], Generic[T_co]):
    group, arity = "operands", "many"


class Result(ValueField[T_co], _Access[Value[T_co], Never], Generic[T_co]):
    group = "results"


class OptionalResult(ValueField[T_co], _Access[Value[T_co] | None, Never], Generic[T_co]):
    group, arity = "results", "optional"


class Results(ValueField[T_co], _Access[list[Value[T_co]], Never], Generic[T_co]):
    group, arity = "results", "many"


class MixedIndices(ValueField[Type], _Access[list[Mixed], Sequence[Mixed]]):
    """A list such as `[%i, 4]`: index operands, and a dense array named `static` that says where they go."""

    group, arity = "operands", "many"

    def __init__(self, static: str, brackets: str = "[]") -> None:
        super().__init__(index)
        self.static = Attr(DENSE_I64S, name=static)
        self.static.name = static
        self.brackets = brackets


def split_mixed(entries: Sequence[Any], mark: int = DYNAMIC) -> tuple[list[Any], list[int]]:
    """The dynamic entries, and the static array with `mark` in their places."""
    dynamic = [entry for entry in entries if not isinstance(entry, int)]
    return dynamic, [entry if isinstance(entry, int) else mark for entry in entries]


def join_mixed(dynamic: Sequence[Value], static: Sequence[int], mark: int = DYNAMIC) -> list[Mixed]:
    remaining = iter(dynamic)
    return [next(remaining) if entry == mark else entry for entry in static]


class AttrField(Field, Generic[V]):
    """An attribute that is part of the op. `name` is its name in the IR, where that is not the field's."""

    group = "attrs"

    def __init__(self, kind: AttrKind[V] | type[V], name: str = "", default: Any = None, shown: bool = True) -> None:
        """An attribute that is absent has its `default`, which the generic form spells out unless not `shown`."""
        self.kind: AttrKind[Any] = kind if isinstance(kind, AttrKind) else InstanceOf[Any](kind)
        self._key = name
        self.default: Attribute | None = None if default is None else self.kind.wrap(default)
        self.shown = shown and default is not None

    @property
    def key(self) -> str:
        return self._key or self.name

    @property
    def is_required(self) -> bool:
        return self.arity == "one" and self.default is None

    def encode(self, value: Any) -> Attribute | None:
        """What to store for a Python value; None to store nothing."""
        if value is None or isinstance(value, Attribute):
            return value
        attr = self.kind.wrap(value)
        return None if attr is self.default else attr

    def decode(self, attr: Attribute | None) -> Any:
        attr = attr or self.default
        return None if attr is None else self.kind.unwrap(attr)


class Attr(AttrField[V], _Access[V, V | Attribute], Generic[V]):
    pass


class OptionalAttr(AttrField[V], _Access[V | None, V | Attribute | None], Generic[V]):
    arity = "optional"


class Flag(AttrField[bool], _Access[bool, bool]):
    """A unit attribute: true by being there."""

    arity = "optional"

    def __init__(self, name: str = "") -> None:
        super().__init__(UnitKind(), name)

    def encode(self, value: Any) -> Attribute | None:
        return super().encode(value or None)

    def decode(self, attr: Attribute | None) -> bool:
        return attr is not None


class RegionField(Field):
    """A region of one block, by default; "optional" also allows none, and "any" any number.

    `terminator` names the op that ends each block. An `implicit` one may be left out of the custom form.
    """

    group = "regions"

    def __init__(
        self, terminator: str = "", blocks: Literal["one", "optional", "any"] = "one", implicit: bool = False
    ) -> None:
        self.terminator = terminator
        self.blocks = blocks
        self.implicit = implicit


class Body(RegionField, _Access["Region", Never]):
    pass


class Bodies(RegionField, _Access[list["Region"], Never]):
    arity = "many"


class Successor(Field, _Access["Block", "Block"]):
    group = "successors"


class Successors(Field, _Access[list["Block"], Sequence["Block"]]):
    group, arity = "successors", "many"
