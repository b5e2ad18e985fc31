"""Shortens the signature of a function. Its calls are left to the caller."""

from __future__ import annotations

from collections.abc import Collection

from pyopt.ir import FunctionLike
from pyopt.ir.interfaces.functions import dictionaries_or_none
from pyopt.ir.interfaces.slices import without_dims


def drop_results(function: FunctionLike, positions: Collection[int]) -> None:
    function.set_signature(results=without_dims(function.function_type.results, positions))
    function.res_attrs = dictionaries_or_none(without_dims(function.res_attrs or (), positions))
    for terminator in function.returns:
        terminator.set_operands(without_dims(terminator.operands, positions))


def drop_arguments(function: FunctionLike, positions: Collection[int]) -> None:
    """They must have no users."""
    function.set_signature(inputs=without_dims(function.function_type.inputs, positions))
    function.arg_attrs = dictionaries_or_none(without_dims(function.arg_attrs or (), positions))
    function.body.block.erase_args(positions)
