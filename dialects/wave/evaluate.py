"""What a kernel means as whole tensors, with no threads, layouts or masks.

A register tensor is one Array, and memory is one buffer. In a `wave.iterate`, its dimension is the trip's tile of it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data, bits_of, with_bits
from pyopt.dialects import arith, build, math, wave
from pyopt.dialects.wave.counterparts import counterpart
from pyopt.execute import (
    Array,
    CannotRun,
    Closure,
    Machine,
    MemRef,
    Translator,
    UndefinedBehaviour,
    evaluate,
    fit_array,
    kernel_of,
)
from pyopt.execute.rules import reorders
from pyopt.ir import (
    AffineBinary,
    AffineExpr,
    Block,
    Builder,
    FloatType,
    FunctionLike,
    IntegerType,
    MemRefType,
    NumberType,
    Op,
    Type,
    Value,
)

_COMBINATORS = {
    "min": np.minimum,
    "max": np.maximum,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def sizes_given(types: Sequence[Type], arguments: Sequence[Any]) -> dict[Any, int]:
    """By symbol, the size of each dimension of the tensors among a kernel's arguments."""
    sizes: dict[Any, int] = {}
    for type, argument in zip(types, arguments, strict=True):
        for dim, size in zip(type.mentioned, argument.sizes, strict=True) if isinstance(type, wave.Tensor) else ():
            if (known := sizes.setdefault(wave.PlainSymbol(dim), size)) != size:
                raise UndefinedBehaviour(f"gets both {known} and {size} for the size of {dim}")
    return sizes


class _WithoutBarriers(Translator):
    def _write(self, op: Op) -> None:
        if op.name not in wave.BARRIERS:
            super()._write(op)


class WholeTensors(Machine):
    """Runs a function of which `wave.is_on_whole_tensors` holds, and whose shapes are all known."""

    translator = _WithoutBarriers

    def start(self, function: FunctionLike, arguments: Sequence[Any]) -> tuple[Any, ...]:
        self.constraints, self._leaders = wave.required_constraints(function), wave.leading_dims(function)
        self.sizes = {
            **self.constraints.hyperparameters.values,
            **sizes_given(function.function_type.inputs, arguments),
        }
        # For each dimension that is being looped over, the trip's part of it.
        self.tiles: dict[str, range] = {}
        if any(self.size(dim) == 0 for dim in self.constraints.workgroups):
            raise CannotRun("is launched with no workgroups")
        return super().start(function, arguments)

    def size(self, dim: str) -> int:
        return self.sizes[wave.PlainSymbol(dim)]

    def span(self, dim: str) -> range:
        leader = self._leaders.get(dim, dim)
        if leader not in self.tiles:
            return range(self.size(dim))
        start, stop = (
            end * self.size(dim) // self.size(leader) for end in (self.tiles[leader].start, self.tiles[leader].stop)
        )
        return range(start, stop)

    def shape(self, value: Value) -> tuple[int, ...]:
        return tuple(len(self.span(dim)) for dim in wave.shape_of(value) or ())

    def filled(self, value: Value, held: Array) -> Array:
        """A splat is held as one element, since it may be used both outside a loop and inside."""
        shape = self.shape(value)
        if any(has not in (1, needs) for has, needs in zip(held.shape, shape, strict=True)):
            raise CannotRun("cannot be run: a value crosses the edge of a loop over one of its dimensions")
        self.spend(np.prod(shape, dtype=int) >> 6)
        return held.map(lambda data: np.broadcast_to(data, shape))


def _on_whole_tensors(*kinds: type[Op]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Marks a function `(op, machine, *operands, *regions)` whose register operands have their full shapes."""

    def register(rule: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(rule)
        def with_full_shapes(op: Op, machine: Machine, *fields: Any) -> Any:
            if not isinstance(machine, WholeTensors):
                raise CannotRun("cannot be run outside a kernel on whole tensors")
            given = [
                each for field in fields for each in (field if isinstance(field, list) else [field]) if each is not None
            ]
            pairs = zip(op.operands, given, strict=False)
            is_loop = isinstance(op, wave.Iterate)
            operands = [
                machine.filled(*each) if isinstance(each[1], Array) and not is_loop else each[1] for each in pairs
            ]
            return rule(op, machine, *operands, *given[len(operands) :])

        return evaluate(*kinds)(with_full_shapes)

    return register


def _element(value: Value) -> NumberType:
    return wave.element_type(value).expect(NumberType)


def _dims(value: Value) -> tuple[str, ...]:
    return wave.shape_of(value) or ()


# Elementwise ops.


@_on_whole_tensors(wave.Register)
def _splat(op: wave.Register, machine: WholeTensors, number: Any) -> Array:
    return Array.splat(number, [1] * len(_dims(op.result)), op.init.type)


@_on_whole_tensors(wave.BinaryOp)
def _binary(op: wave.BinaryOp, machine: WholeTensors, lhs: Array, rhs: Array) -> Any:
    return machine.combiner(counterpart(op), _element(op.result))(lhs, rhs)


@_on_whole_tensors(wave.Exp2, wave.Reciprocal)
def _unary(op: wave.UnaryOp, machine: WholeTensors, value: Array) -> Any:
    element = _element(op.result)
    if not isinstance(element, FloatType):
        raise CannotRun("cannot be run on integers")
    if isinstance(op, wave.Exp2):
        return machine.combiner(math.Exp2, element)(value)
    return machine.combiner(arith.DivF, element)(Array.splat(1.0, value.shape, element), value)


@_on_whole_tensors(wave.Select)
def _select(op: wave.Select, machine: WholeTensors, condition: Array, lhs: Array, rhs: Array) -> Array:
    return Array.choose(condition.defined() != 0, lhs, rhs)


@_on_whole_tensors(wave.Cast)
def _cast(op: wave.Cast, machine: WholeTensors, value: Array) -> Array:
    steps = Block()
    build.convert(Builder(op.loc).at_end(steps), Value(_element(op.value)), _element(op.result))
    for kernel in filter(None, [kernel_of(step, machine) for step in steps.ops]):
        (value,) = kernel(value)
    return value


@_on_whole_tensors(wave.ApplyExpr)
def _apply(op: wave.ApplyExpr, machine: WholeTensors, *operands: Array) -> Array:
    def exactly(expr: AffineExpr) -> Any:
        if isinstance(expr, AffineBinary):
            _, right = exactly(expr.left), exactly(expr.right)
            if expr.kind not in "+*" and np.any(right <= 0):
                raise UndefinedBehaviour("divides by a number that is not positive")
        found = expr.evaluate((), symbols)
        if np.any(found < -limit) or np.any(found >= limit):
            raise UndefinedBehaviour("overflows")
        return found

    limit = 1 << (_element(op.operands[0]).width if operands else 64) - 1
    arrays = [each.defined().astype(object) for each in operands]
    symbols = [
        arrays[each.number] if isinstance(each, wave.OperandSymbol) else machine.sizes[each] for each in op.expr.symbols
    ]
    found = [np.asarray(exactly(each), object) for each in op.expr.results]
    result = functools.reduce(_COMBINATORS[op.combinator], found) if op.combinator else found[0]
    return Array(
        np.broadcast_to(fit_array(np.asarray(result).astype(np.int64), _element(op.result)), machine.shape(op.result))
    )


@_on_whole_tensors(wave.SelfIndex)
def _coordinates(op: wave.SelfIndex, machine: WholeTensors) -> Array:
    return Array(fit_array(np.array(machine.span(op.dim), np.int64), _element(op.result)))


# Shapes.


@_on_whole_tensors(wave.Broadcast, wave.Permute)
def _rearrange(op: wave.Broadcast | wave.Permute, machine: WholeTensors, value: Array) -> Array:
    old, new = _dims(op.value), _dims(op.result)
    order, added = [old.index(dim) for dim in new if dim in old], [at for at, dim in enumerate(new) if dim not in old]
    return value.map(lambda data: np.expand_dims(data.transpose(order), added))


@_on_whole_tensors(wave.Bitcast)
def _bitcast(op: wave.Bitcast, machine: WholeTensors, value: Array) -> Array:
    old, new, axis = _element(op.value), _element(op.result), op.scaled_position() or 0
    words = np.moveaxis(np.asarray(bits_of(value.defined(), old)), axis, -1).astype(object)
    width, count = min(old.width, new.width), max(old.width, new.width) // min(old.width, new.width)
    shifts = np.arange(count).astype(object) * width
    if old.width > new.width:
        words = (words[..., None] >> shifts) % (1 << width)
        words = words.reshape(*words.shape[:-2], -1)
    elif words.shape[-1] % count:
        raise CannotRun("cannot be run on a tile that ends inside an element")
    else:
        words = (words.reshape(*words.shape[:-1], -1, count) % (1 << old.width) << shifts).sum(axis=-1)
    return Array(np.moveaxis(with_bits(words, new), -1, axis))


# Reductions and products.

reorders(wave.Sum, wave.MmaOp)(lambda op: True)


def _exact(value: Value, held: Array) -> Data:
    return held.defined().astype(np.int64 if isinstance(_element(value), IntegerType) else np.float64)


@_on_whole_tensors(wave.Sum)
def _sum(op: wave.Sum, machine: WholeTensors, *operands: Array) -> Array:
    *inputs, init = (_exact(op.init, each) for each in operands)
    return Array(fit_array(np.asarray(sum((each.sum(axis=-1) for each in inputs), init)), _element(op.result)))


@_on_whole_tensors(wave.MaxElement)
def _greatest(op: wave.MaxElement, machine: WholeTensors, *operands: Array) -> Any:
    *inputs, init = operands
    columns = [column for each in inputs for column in each.map(lambda data: np.moveaxis(data, -1, 0)).rows()]
    element = _element(op.result)
    return functools.reduce(machine.combiner(build.combining_op(op.kind, element), element), columns, init)


@_on_whole_tensors(wave.MmaOp)
def _multiply(op: wave.MmaOp, machine: WholeTensors, *operands: Array) -> Array:
    *factors, total = map(_exact, op.operands, operands)
    if op.scales:
        if factors[0].shape[-1] != factors[1].shape[-1] * wave.SCALE_RUN:
            raise CannotRun(f"cannot be run: it needs one scale for each {wave.SCALE_RUN} elements")
        factors = [factors[at] * factors[at + 1].repeat(wave.SCALE_RUN, axis=-1) for at in (0, 2)]
    return Array(fit_array(total + factors[0] @ factors[1].swapaxes(-1, -2), _element(op.result)))


# Memory and loops.


@_on_whole_tensors(wave.Allocate)
def _allocate(op: wave.Allocate, machine: WholeTensors, *outer: MemRef) -> MemRef:
    sizes = [*map(machine.size, _dims(op.result))]
    return machine.allocate(op, MemRefType(tuple(sizes), _element(op.result)), sizes, kind="argument")


def _accessed(op: wave.AccessOp, machine: WholeTensors, memory: MemRef) -> MemRef:
    """The elements within the bounds, with the value's order of dimensions."""
    bounds = {dim: each.exprs[0].evaluate(machine.sizes) for dim, each in (op.bounds or {}).items()}
    spans = {dim: machine.span(dim) for dim in _dims(op.buffer)}
    strides = dict(zip(spans, memory.strides, strict=True))
    sizes = [
        len(range(spans[dim].start, min(spans[dim].stop, bounds.get(dim, spans[dim].stop)))) for dim in _dims(op.data)
    ]
    return memory.view(
        memory.positions_of([each.start for each in spans.values()]), sizes, [strides[dim] for dim in _dims(op.data)]
    )


@_on_whole_tensors(wave.Read)
def _read(op: wave.Read, machine: WholeTensors, memory: MemRef) -> Array:
    inside, element = _accessed(op, machine, memory), _element(op.result)
    filled = Array.splat(wave.filler(element), machine.shape(op.result), element)
    return filled.updated((*map(slice, inside.sizes), ...), inside.read())


@_on_whole_tensors(wave.Write)
def _write(op: wave.Write, machine: WholeTensors, value: Array, memory: MemRef) -> None:
    inside = _accessed(op, machine, memory)
    corner: Any = *map(slice, inside.sizes), ...
    inside.write(value.map(lambda data: data[corner]))


@_on_whole_tensors(wave.Iterate)
def _loop(op: wave.Iterate, machine: WholeTensors, *fields: Any) -> Sequence[Any]:
    dim, count = op.iterator, len(op.inits)
    if dim not in machine.constraints.tilings or dim in machine.tiles:
        raise CannotRun(f"cannot be run: it needs a #wave.tiling_constraint on {dim}, and no other loop over it")
    body: Closure = fields[-1]
    carried, size, tile = (
        fields[:count],
        machine.size(dim),
        machine.constraints.tile_size(machine.constraints.tilings[dim]),
    )
    if tile < size and any(dim in _dims(each) for each in op.inits):
        raise CannotRun(f"cannot be run: it carries a value along {dim}")
    for start in range(0, size, tile):
        machine.tiles[dim] = range(start, min(start + tile, size))
        carried = body(*carried, *fields[count:-1])
    machine.tiles.pop(dim, None)
    return carried
