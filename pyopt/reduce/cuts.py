"""The ways to make a program smaller. Each may leave it invalid; the search then goes on to the next."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pyopt.ir import (
    DenseAttr,
    DenseResourceAttr,
    FunctionLike,
    NumberType,
    Op,
    RankedType,
    Symbol,
    Value,
    splat_attr,
)
from pyopt.rewrite.folding import make_constant
from pyopt.rewrite.signatures import drop_arguments, drop_results


class Cut(NamedTuple):
    # Where it could be made, in an order that is the same for each copy of a module.
    places: Callable[[Op], Sequence[Any]]
    make: Callable[[Sequence[Any]], None]


def _inner_ops(module: Op) -> list[Op]:
    """Users come before what they use, and an op after those inside it."""
    return [op for op in reversed(module.walk()[1:]) if not op.is_terminator]


def _functions(module: Op) -> list[FunctionLike]:
    return [each for each in module.find(FunctionLike) if not each.is_declaration]


def _as_argument(value: Value, op: Op) -> Value | None:
    function = op.enclosing(FunctionLike)
    if function is None:
        return None
    inputs = function.function_type.inputs
    function.set_signature(inputs=[*inputs, value.type])
    function.arg_attrs = None
    return function.body.block.add_arg(value.type, at=len(inputs))


def _as_constant(value: Value, op: Op) -> Value | None:
    type = value.type
    if not isinstance(type.scalar, NumberType) or not (type is type.scalar or isinstance(type, RankedType)):
        return None
    constant = None if isinstance(type, RankedType) and not type.is_static else make_constant(splat_attr(1, type), type)
    if constant is None:
        return None
    op.block.insert(constant, op)
    return constant.results[0]


def _as_operand(value: Value, op: Op) -> Value | None:
    return next((each for each in op.operands if each.type is value.type and each is not value), None)


def _drop(stand_in: Callable[[Value, Op], Value | None], ops: Sequence[Op]) -> None:
    for op in ops:
        for result in op.results:
            if result.users and (new := stand_in(result, op)):
                result.replace_uses(new)
        if not op.is_used:
            op.erase()


def _drop_and_return_operands(ops: Sequence[Op]) -> None:
    """A wrong value can still be seen when the ops that carried it to a result are gone."""
    operands = dict.fromkeys(each for op in ops for each in op.operands if each.op and not each.op.is_constant)
    _drop(_as_argument, ops)
    for value in operands:
        function = value.op.parent_op if value.op and value.op.parent and not value.users else None
        if isinstance(function, FunctionLike):
            _add_result(function, value)


def _add_result(function: FunctionLike, value: Value) -> None:
    function.set_signature(results=[*function.function_type.results, value.type])
    function.res_attrs = None
    for end in function.returns:
        end.set_operands([*end.operands, value])


def _results(module: Op) -> list[tuple[FunctionLike, int]]:
    return [(each, at) for each in _functions(module) for at in reversed(range(len(each.function_type.results)))]


def _drop_results(places: Sequence[tuple[FunctionLike, int]]) -> None:
    for function, at in places:
        drop_results(function, [at])


def _unused_arguments(module: Op) -> list[tuple[FunctionLike, int]]:
    places = [(each, at) for each in _functions(module) for at in range(len(each.function_type.inputs))]
    return [(function, at) for function, at in reversed(places) if not function.body.args[at].users]


def _drop_arguments(places: Sequence[tuple[FunctionLike, int]]) -> None:
    for function, at in places:
        drop_arguments(function, [at])


def _wrappers(module: Op) -> list[Op]:
    return [op for op in _inner_ops(module) if op.child_ops and not op.is_isolated and len(op.regions[0].blocks) == 1]


def _unwrap(ops: Sequence[Op]) -> None:
    """The ops of a loop's body, or of a first branch, take its place."""
    for op in ops:
        block = op.regions[0].block
        for argument in block.args:
            if argument.users and (new := _as_argument(argument, op)):
                argument.replace_uses(new)
        if not any(each.users for each in block.args):
            for inner in block.ops:
                if not inner.is_terminator:
                    op.block.insert(inner.detach(), op)
            yielded = block.last.operands if block.last else []
            for result, value in zip(op.results, yielded, strict=False):
                if value.type is result.type:
                    result.replace_uses(value)
            _drop(_as_argument, [op])


def _weights(module: Op) -> list[tuple[Op, str]]:
    return [
        (op, name)
        for op in module.walk()
        for name, attr in op.attrs.items()
        if isinstance(attr, DenseResourceAttr) or (isinstance(attr, DenseAttr) and not attr.is_splat)
        if isinstance(attr.type.scalar, NumberType)
    ]


def _level_weights(places: Sequence[tuple[Any, str]]) -> None:
    for op, name in places:
        op.attrs[name] = splat_attr(1, op.attrs[name].type)


def _drop_attributes(places: Sequence[tuple[Op, str]]) -> None:
    for op, name in places:
        del op.attrs[name]


# Those that make later ones quicker come first.
CUTS = (
    Cut(_weights, _level_weights),
    Cut(lambda module: [op for op in _inner_ops(module) if isinstance(op, Symbol)], partial(_drop, _as_argument)),
    Cut(_inner_ops, partial(_drop, _as_argument)),
    Cut(_inner_ops, _drop_and_return_operands),
    Cut(_results, _drop_results),
    Cut(_inner_ops, partial(_drop, _as_operand)),
    Cut(lambda module: [op for op in _inner_ops(module) if not op.is_constant], partial(_drop, _as_constant)),
    Cut(_wrappers, _unwrap),
    Cut(_unused_arguments, _drop_arguments),
    Cut(lambda module: [(op, name) for op in module.walk() for name in op.discardable_attrs], _drop_attributes),
)
