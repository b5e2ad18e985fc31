"""Calls a lowered function with the values of the signature that it had, by upstream's calling convention."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pyopt.dialects import llvm
from pyopt.dialects.llvm.evaluate.descriptors import lift_memref, storage_type
from pyopt.dialects.llvm.evaluate.values import is_aggregate, member_types, members
from pyopt.execute import CannotRun, Machine
from pyopt.execute.conventions import NO_MEANING, Convention, convention, converted
from pyopt.ir import (
    BaseMemRefType,
    BaseTensorType,
    FunctionLike,
    FunctionType,
    IntegerType,
    MemRefType,
    TensorType,
    Type,
    UnrankedMemRefType,
    i64,
)


def _as_buffer(type: Type) -> Type:
    if not isinstance(type, BaseTensorType) or type.element.mnemonic:
        return type
    return MemRefType(type.shape, type.element) if isinstance(type, TensorType) else UnrankedMemRefType(type.element)


def _fields(value: Any, type: Type) -> Iterator[tuple[Any, Type]]:
    if not is_aggregate(type):
        yield value, type
        return
    for member, member_type in zip(members(value, type), member_types(type), strict=True):
        yield from _fields(member, member_type)


def _field_count(type: Type) -> int:
    return 3 + 2 * type.rank if isinstance(type, MemRefType) else 2 if isinstance(type, BaseMemRefType) else 1


def _passed(machine: Machine, function: FunctionLike, types: Sequence[Type], values: Sequence[Any]) -> list[Any]:
    """A memref is passed as the fields of its descriptor, or else every one is a bare pointer."""
    parameters, passed = function.function_type.inputs, list[Any]()
    is_expanded = len(parameters) == sum(map(_field_count, types))
    if not is_expanded and len(parameters) != len(types):
        raise CannotRun(NO_MEANING)
    for value, type in zip(values, types, strict=True):
        if not is_expanded or not isinstance(type, BaseMemRefType):
            passed.append(converted(function, machine, value, type, parameters[len(passed)]))
            continue
        own = parameters[len(passed) :][: _field_count(type)]
        index_type = next((each for each in own if isinstance(each, IntegerType)), i64)
        stored = storage_type(type, index_type)
        fields = [*_fields(converted(function, machine, value, type, stored), stored)]
        if [llvm.ptr if isinstance(each, llvm.PointerType) else each for each in own] != [each for _, each in fields]:
            raise CannotRun(NO_MEANING)
        passed += [field for field, _ in fields]
    return passed


def _returned(machine: Machine, function: FunctionLike, types: Sequence[Type], values: Sequence[Any]) -> list[Any]:
    """Several results are the members of one struct."""
    stored: Sequence[Type] = function.function_type.results
    if len(types) > 1 and stored and isinstance(stored[0], llvm.StructType):
        values, stored = members(values[0], stored[0]), stored[0].elements
    if len(stored) != len(types):
        raise CannotRun(NO_MEANING)
    return [
        lift_memref(function, machine, value, own, type, may_copy=True)
        if isinstance(type, BaseMemRefType)
        else converted(function, machine, value, own, type)
        for value, own, type in zip(values, stored, types, strict=True)
    ]


@convention(llvm.Func)
class _Descriptors(Convention):
    def signature(self, function: FunctionLike, original: FunctionLike) -> FunctionType:
        inputs, results = original.function_type.inputs, original.function_type.results
        if isinstance(original, llvm.Func) and results and len(getattr(results[0], "elements", ())) > 1:
            results = results[0].expect(llvm.StructType).elements
        return FunctionType(tuple(map(_as_buffer, inputs)), tuple(map(_as_buffer, results)))

    def call(
        self, machine: Machine, function: FunctionLike, signature: FunctionType, arguments: Sequence[Any]
    ) -> tuple[Any, ...]:
        def fitted(step: Callable[..., list[Any]], types: Sequence[Type], values: Sequence[Any]) -> list[Any]:
            try:
                return step(machine, function, types, values)
            except CannotRun as error:
                if error.message != NO_MEANING:
                    raise
                raise CannotRun(f"cannot be run: its signature is not what {signature} is lowered to") from None

        results = machine.start(function, fitted(_passed, signature.inputs, arguments))
        return tuple(fitted(_returned, signature.results, results))
