"""Makes the inputs on which two programs differ as small and plain as they can be."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.algebra.meanings import CannotRun
from pyopt.check.inputs import Inputs
from pyopt.check.trial import LONG, Difference, Discarded, Trial
from pyopt.execute.values import Array
from pyopt.ir import RankedType, Type, index

_MOST_TRIES = 400


def _closer_to_zero(number: int) -> Iterator[int]:
    """The boldest first, and last its neighbour."""
    sign, magnitude = -1 if number < 0 else 1, abs(number)
    steps = [magnitude - (magnitude >> shift) for shift in range(magnitude.bit_length())]
    return (sign * each for each in sorted({*steps, 1} if magnitude > 1 else steps))


def _cropped(inputs: Inputs, types: Sequence[Type]) -> Iterator[Inputs]:
    """Dynamic dimensions of one size shrink together, since they may have to agree, and so does such an index."""
    dynamic = [[size is None for size in type.shape] if isinstance(type, RankedType) else [] for type in types]
    shapes = [[*zip(each.shape, flags, strict=False)] for each, flags in zip(inputs.numbers, dynamic, strict=True)]
    for size in sorted({size for shape in shapes for size, is_dynamic in shape if is_dynamic}, reverse=True):
        for smaller in _closer_to_zero(size):
            numbers = []
            for each, shape, type in zip(inputs.numbers, shapes, types, strict=True):
                window = [slice(smaller if pair == (size, True) else None) for pair in shape]
                is_size = type is index and each.data == size
                numbers.append(Array(np.array(smaller, each.data.dtype) if is_size else each.data[*window, ...]))
            yield inputs._replace(numbers=numbers)


def _plainer(data: Data) -> Iterator[Data]:
    if not data.ndim and data.dtype.kind in "iuO":
        yield from (np.array(each, data.dtype) for each in _closer_to_zero(int(data)))
        return
    zeros, places = np.zeros_like(data), np.arange(data.size).reshape(data.shape)
    for parts in (1, 2, 4, 8, 16)[: data.size.bit_length() + 1]:
        for part in range(parts):
            chosen = places * parts // data.size == part
            yield np.where(chosen, zeros, data)
    if not data.ndim and data.dtype.kind == "f" and math.isfinite(data) and abs(data) != 1 and data != 0:
        yield from (np.array(each, data.dtype) for each in (1, np.trunc(data)))


def _candidates(inputs: Inputs, types: Sequence[Type]) -> Iterator[Inputs]:
    if inputs.places:
        yield inputs._replace(places={})
    if inputs.scattered:
        yield inputs._replace(scattered=False)
    if inputs.seed:
        yield inputs._replace(seed=0)
    yield from _cropped(inputs, types)
    for at, numbers in enumerate(inputs.numbers):
        for data in _plainer(numbers.data) if numbers.data.size else ():
            is_same = (data == numbers.data).all() if data.dtype == object else data.tobytes() == numbers.data.tobytes()
            if not is_same:
                yield inputs.with_numbers(at, Array(data))


def _kind(difference: Difference) -> str:
    return re.sub(r"-?\d+(\.\d*)?(e[-+]?\d+)?", "", difference.problem)


def shrunk(difference: Difference, trial: Trial) -> Difference:
    """A difference of the same kind, within a budget."""
    tries, budget = 0, trial.work + 4 * LONG
    is_smaller = not (difference.is_endless or trial.was_native or trial.work > 8 * LONG)
    while is_smaller:
        is_smaller = False
        for inputs in _candidates(difference.inputs, trial.old.signature.inputs):
            tries += 1
            if tries > _MOST_TRIES or trial.work > budget:
                return difference
            try:
                found = trial(inputs, min(LONG, trial.max_steps))
            except (Discarded, CannotRun):
                continue
            if found and found.is_endless:
                return difference
            if found and _kind(found) == _kind(difference):
                difference, is_smaller = found, True
                break
    return difference
