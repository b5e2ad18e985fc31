"""Reads and replaces the parts of vectors, arrays and structs."""

from __future__ import annotations

from pyopt.dialects.llvm.types import Aggregate, Vector, member_type
from pyopt.ir import DENSE_I32S, DENSE_I64S, Attr, Derived, Operand, Pure, Result, SignlessInteger, element_of, same_as


class ExtractValue(Pure, name="llvm.extractvalue"):
    """The member of nested arrays and structs at a position."""

    container = Operand(Aggregate)
    position = Attr(DENSE_I64S)
    result = Result(Derived(member_type, container, position))
    syntax = "$container `` $position attr-dict `:` type($container) ` `"


class InsertValue(Pure, name="llvm.insertvalue"):
    """An array or struct with one member replaced."""

    container = Operand(Aggregate)
    position = Attr(DENSE_I64S)
    value = Operand(Derived(member_type, container, position))
    result = Result(same_as(container))
    syntax = "$value `,` $container `` $position attr-dict `:` type($container) ` `"


class ExtractElement(Pure, name="llvm.extractelement"):
    """One element of a vector; out of range, poison."""

    vector = Operand(Vector)
    position = Operand(SignlessInteger)
    result = Result(element_of(vector))
    syntax = "$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)"


class InsertElement(Pure, name="llvm.insertelement"):
    """A vector with one element replaced; out of range, poison."""

    vector = Operand(Vector)
    value = Operand(element_of(vector))
    position = Operand(SignlessInteger)
    result = Result(same_as(vector))
    syntax = "$value `,` $vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)"


class ShuffleVector(Pure, name="llvm.shufflevector"):
    """Picks elements of two vectors by their positions in both together; -1 picks poison."""

    v1 = Operand(Vector)
    v2 = Operand(same_as(v1))
    mask = Attr(DENSE_I32S)
    result = Result(Derived(lambda type, mask: type.replace(shape=(len(mask),)), v1, mask))
    syntax = "$v1 `,` $v2 $mask attr-dict `:` type($v1) ` `"

    def verify_types(self) -> None:
        self.check(
            not self.v1.type.is_scalable or not any(self.mask), "expected a splat operation for scalable vectors"
        )
        self.check(all(-1 <= at < 2 * self.v1.type.shape[0] for at in self.mask), "has a position beyond its operands")
