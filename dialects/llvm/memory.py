"""Addresses, and the accesses through them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.llvm.attributes import ATOMIC_OPERATIONS, NO_WRAP, ORDERING
from pyopt.dialects.llvm.metadata import Dereferenceable
from pyopt.dialects.llvm.types import AnyValue, ArrayType, Floats, Integers, Pointer, Pointers, StructType
from pyopt.ir import (
    ANY_ATTR,
    ANY_TYPE,
    DENSE_I32S,
    I64,
    STRING,
    Attr,
    Derived,
    Effect,
    Flag,
    IntegerEnum,
    Mixed,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    Pure,
    Result,
    SignlessInteger,
    Type,
    Value,
    VectorType,
    i1,
    same_as,
)
from pyopt.ir.declaration.fields import join_mixed, split_mixed
from pyopt.ir.interfaces.traits import StackAllocation
from pyopt.syntax import Directive, OperandRef, Parser, Printer

# How the constant indices of an address mark one that an operand supplies.
_DYNAMIC_INDEX = -(1 << 31)


class Alloca(StackAllocation, name="llvm.alloca"):
    """Room for `count` elements on the stack, until the function returns."""

    count = Operand(SignlessInteger)
    element = Attr(ANY_TYPE, "elem_type")
    alignment = OptionalAttr(I64)
    inalloca = Flag()
    result = Result(Pointer, effect="allocate")
    syntax = "(`inalloca` $inalloca^)? $count `x` $element attr-dict `:` functional-type(operands, results)"

    @classmethod
    def parse(cls, p: Parser) -> Op:
        op = super().parse(p)
        if op.attrs.get("alignment") is I64.wrap(0):  # it says nothing
            del op.attrs["alignment"]
        return op


class AddressIndices(Directive):
    @staticmethod
    def parse(p: Parser) -> tuple[list[OperandRef], list[int]]:
        def index() -> tuple[OperandRef | None, int]:
            return (p.parse_operand(), _DYNAMIC_INDEX) if p.at_operand() else (None, p.parse_integer(32))

        entries = [] if p.token == "]" else p.parse_separated(index)
        return [name for name, _ in entries if name is not None], [number for _, number in entries]

    @staticmethod
    def print(p: Printer, dynamic: list[Value], static: Sequence[int]) -> str:
        return p.mixed(join_mixed(dynamic, static, _DYNAMIC_INDEX))


class GetElementPtr(Pure, name="llvm.getelementptr"):
    """An address: the first index counts whole `element`s from `base`, and the others go into one."""

    base = Operand(Pointers)
    dynamic_indices = Operands(Integers)
    static_indices = Attr(DENSE_I32S, "rawConstantIndices")
    element = Attr(ANY_TYPE, "elem_type")
    no_wrap = Attr(NO_WRAP, "noWrapFlags", default=())
    result = Result(Pointers)
    syntax = (
        "($no_wrap^)? $base `[` custom<AddressIndices>($dynamic_indices, $static_indices) `]` attr-dict `:` "
        "functional-type(operands, results) `,` $element"
    )

    @classmethod
    def of(cls, base: Value, element: Type, indices: Sequence[Mixed], **fields: Any) -> GetElementPtr:
        """The result has the type of `base`, unless `result` is given."""
        dynamic, static = split_mixed(indices, _DYNAMIC_INDEX)
        return cls(base, dynamic, static_indices=static, element=element, **{"result": base.type, **fields})

    @property
    def indices(self) -> list[Mixed]:
        return join_mixed(self.dynamic_indices, self.static_indices, _DYNAMIC_INDEX)

    @indices.setter
    def indices(self, indices: Sequence[Mixed]) -> None:
        self.dynamic_indices, self.static_indices = split_mixed(indices, _DYNAMIC_INDEX)

    def verify_types(self) -> None:
        matches = self.static_indices.count(_DYNAMIC_INDEX) == len(self.dynamic_indices)
        self.check(matches, "expected as many dynamic indices as specified in 'rawConstantIndices'")
        type = self.element
        for at, number in enumerate(self.static_indices[1:], 1):
            if isinstance(type, StructType):
                self.check(number != _DYNAMIC_INDEX, f"expected index {at} indexing a struct to be constant")
                self.check(0 <= number < len(type.elements), f"index {at} indexing a struct is out of bounds")
                type = type.elements[number]
            elif isinstance(type, ArrayType | VectorType):
                type = type.element
            else:
                raise self.error(f"type '{type}' cannot be indexed (index #{at})")


class Access(Op):
    """Reads or writes memory. One that is volatile or atomic may also do anything else."""

    alignment = OptionalAttr(I64)
    volatile = Flag("volatile_")
    scope = OptionalAttr(STRING, "syncscope")
    access_groups = OptionalAttr(ANY_ATTR)
    alias_scopes = OptionalAttr(ANY_ATTR)
    noalias_scopes = OptionalAttr(ANY_ATTR)
    tbaa = OptionalAttr(ANY_ATTR)


_UNORDERED = ("not_atomic", "unordered")
_SCOPE = "(`syncscope` `(` $scope^ `)`)?"


class _PlainAccess(Access):
    ordering = Attr(ORDERING, default="not_atomic")
    nontemporal = Flag()
    invariant_group = Flag("invariantGroup")

    def effects(self) -> Sequence[Effect] | None:
        return None if self.volatile or self.ordering != "not_atomic" else self.spec.declared_effects(self)

    def verify_types(self) -> None:
        if self.ordering == "not_atomic":
            self.check(self.scope is None, "expected syncscope to be null for non-atomic access")
        else:
            self.check(self.alignment, "expected alignment for atomic access")
            forbidden = ("acq_rel", "release" if self.results else "acquire")
            self.check(self.ordering not in forbidden, f"unsupported ordering '{self.ordering}'")


class Load(_PlainAccess, name="llvm.load"):
    """Reads a value."""

    address = Operand(Pointer, effect="read")
    invariant = Flag()
    dereferenceable = OptionalAttr(Dereferenceable)
    result = Result(AnyValue)
    syntax = (
        f"(`volatile` $volatile^)? $address (`atomic` {_SCOPE} $ordering^)? (`invariant` $invariant^)? "
        "(`invariant_group` $invariant_group^)? (`dereferenceable` `` $dereferenceable^)? "
        "attr-dict `:` type($address) `->` type($result)"
    )


class Store(_PlainAccess, name="llvm.store"):
    """Writes a value."""

    value = Operand(AnyValue)
    address = Operand(Pointer, effect="write")
    syntax = (
        f"(`volatile` $volatile^)? $value `,` $address (`atomic` {_SCOPE} $ordering^)? "
        "(`invariant_group` $invariant_group^)? attr-dict `:` type($value) `,` type($address)"
    )


class AtomicRMW(Access, name="llvm.atomicrmw"):
    """Combines a value into memory in one step, and gives what was there."""

    address = Operand(Pointer)
    value = Operand(AnyValue)
    operation = Attr(IntegerEnum(ATOMIC_OPERATIONS), "bin_op")
    ordering = Attr(ORDERING)
    result = Result(same_as(value))
    syntax = (
        f"(`volatile` $volatile^)? $operation $address `,` $value {_SCOPE} $ordering attr-dict `:` "
        "type($address) `,` type($value)"
    )

    def verify_types(self) -> None:
        if self.operation.startswith("f"):
            self.check(Floats.accepts(self.value.type), "expected LLVM IR floating point type")
        elif self.operation != "xchg":
            self.check(SignlessInteger.accepts(self.value.type), "expected LLVM IR integer type")
        self.check(self.ordering not in _UNORDERED, "expected at least 'monotonic' ordering")


class CmpXchg(Access, name="llvm.cmpxchg"):
    """Stores `value` if memory holds `expected`; gives what was there, and whether it stored."""

    address = Operand(Pointer)
    expected = Operand(same_as("value"))
    value = Operand(SignlessInteger | Pointer)
    success_ordering = Attr(ORDERING)
    failure_ordering = Attr(ORDERING)
    weak = Flag()
    result = Result(Derived(lambda type: StructType((type, i1)), value))
    syntax = (
        f"(`weak` $weak^)? (`volatile` $volatile^)? $address `,` $expected `,` $value {_SCOPE} "
        "$success_ordering $failure_ordering attr-dict `:` type($address) `,` type($value)"
    )

    def verify_types(self) -> None:
        is_ordered = not {self.success_ordering, self.failure_ordering} & {*_UNORDERED}
        self.check(is_ordered, "ordering must be at least 'monotonic'")
        releases = self.failure_ordering in ("release", "acq_rel")
        self.check(not releases, "failure ordering cannot be 'release' or 'acq_rel'")


class Fence(Op, name="llvm.fence"):
    """Orders the accesses before it and after it, as other threads see them."""

    ordering = Attr(ORDERING)
    scope = OptionalAttr(STRING, "syncscope")
    syntax = f"{_SCOPE} $ordering attr-dict"

    def verify_types(self) -> None:
        is_ordering = self.ordering not in (*_UNORDERED, "monotonic")
        self.check(is_ordering, "can be given only acquire, release, acq_rel, and seq_cst orderings")
