"""How a dialect's own type is seen from outside a run: as the integers that its lowering stores."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Any, Generic, TypeVar

from pyopt.algebra.dtypes import Data
from pyopt.ir import Type, registry

T = TypeVar("T", bound=Type)
M = TypeVar("M", bound="type[TypeModel[Any]]")

_models: dict[type[Type], type[TypeModel[Any]]] = {}


class TypeModel(Generic[T]):
    """Lets `pyopt-run` read and print a type's values, and `--check-semantics` follow them through a lowering."""

    def __init__(self, type: T) -> None:
        self.type = type

    @property
    def shape(self) -> tuple[int, ...]:
        """The dimensions that one value takes once it is lowered; `()` for a single integer."""
        raise NotImplementedError

    @property
    def limits(self) -> tuple[int, int] | None:
        """The least and the greatest value, if each is just an int at run time and all between occur. For proofs."""
        return None

    def to_numbers(self, value: Any) -> Any:
        """A run-time value as Python ints in that shape: an int, nested sequences, or an object array."""
        raise NotImplementedError

    def from_numbers(self, numbers: Data) -> Any:
        """The reverse, from an object array. Raises IRError for numbers that are no such value."""
        raise NotImplementedError

    def keeps(self, numbers: Data) -> bool:
        """Whether the numbers of one or more values are sure to come back unchanged from the two conversions.

        This is only for speed: it spares a call of compiled code the conversions.
        """
        return False

    def sample(self, random: Random, at_edges: bool) -> Any:
        """A run-time value to test with."""
        raise NotImplementedError


def type_model(kind: type[Type]) -> Callable[[M], M]:
    """Marks the model of a type, in its dialect's `evaluate` module."""

    def register(model: M) -> M:
        _models[kind] = model
        return model

    return register


def model_of(type_: Type) -> TypeModel[Any] | None:
    registry.load_companion(type_.mnemonic.partition(".")[0], "evaluate")
    return _models[type(type_)](type_) if type(type_) in _models else None
