"""Random Wave kernels on whole tensors of small integers, each with what numpy makes of its inputs."""

from random import Random
from typing import NamedTuple

import numpy as np

from support.wave_kernels import kernel

_BINARY = {"add": np.add, "sub": np.subtract, "max": np.maximum, "min": np.minimum}
_KINDS = ["f32_16x16x16_f16", "f32_32x32x8_f16", "f32_16x16x32_f16", "f32_32x32x16_f16"]
# In the order of the axes that every array here has.
_DIMS = "MNPK"
_LIMIT = 9


class _Tensor(NamedTuple):
    name: str
    dims: str
    # From the part of K that the trip has and the value that it carries, to an array with an axis for each of `_DIMS`.
    compute: object


def _type(dims, space="R", element="f32"):
    return f"{space}[{','.join(dims)}]{element}"


def _with_all_axes(array, dims):
    order = sorted(range(len(dims)), key=lambda at: _DIMS.index(dims[at]))
    return np.expand_dims(array.transpose(order), [at for at, dim in enumerate(_DIMS) if dim not in dims])


class Program:
    """M is split among workgroups, N among waves and perhaps workgroups, and K among trips. P is never split."""

    def __init__(self, seed):
        self._random = random = Random(seed)
        self._numbers = np.random.default_rng(seed)
        self._sizes = {dim: random.choice([1, 5, 16, 23, 32, 37][: 6 - (dim == "P")]) for dim in _DIMS}
        self._waves = random.choice([1, 2]), random.choice([1, 1, 2, 3]), 1
        self._tiles = {"M": random.choice([6, 16, 32]), "N": random.choice([12, 48]), "K": random.choice([5, 16, 24])}
        self._dynamic = [dim for dim in "MK" if random.random() < 0.25]
        self._lines, self._arguments, self.inputs, self._pool, self._dims = [], [], [], [], "MNP"
        self._steps(2)
        result = self._loop() if random.random() < 0.7 else self._steps(3)
        result = self._binary(result, self._read("MN"))
        self._arguments.append(f"%out: {_type(result.dims, 'G')}")
        self._lines.append(f"wave.write {result.name}, %out : {_type(result.dims)}, {_type(result.dims, 'G')}")
        whole = np.broadcast_to(
            result.compute(slice(None), None), [self._sizes[dim] if dim in result.dims else 1 for dim in _DIMS]
        )
        self.expected = np.einsum(f"{_DIMS}->{result.dims}", whole)
        self.inputs.append(np.zeros(self.expected.shape, np.float32))

    @property
    def text(self):
        sizes = {
            dim: size
            for dim, size in self._sizes.items()
            if dim not in self._dynamic or dim not in "".join(self._arguments)
        }
        tiles = {"x": ("M", self._tiles["M"]), "y": ("N", self._tiles["N"]), "loops": {"K": self._tiles["K"]}}
        return kernel(", ".join(self._arguments), "\n".join(self._lines), sizes, waves=self._waves, **tiles)

    def _emit(self, text, dims, compute):
        name, known = f"%v{len(self._lines)}", {}
        self._lines.append(f"{name} = {text}")

        def remembered(part, carried):
            if part.start not in known:
                known[part.start] = compute(part, carried)
            return known[part.start]

        return _Tensor(name, dims, remembered)

    def _splat(self, number, dims):
        scalar = self._emit(f"arith.constant {number}.0 : f32", "", None)
        return self._emit(f"wave.register {scalar.name} : {_type(dims)}", dims, lambda *_: np.full([1] * 4, number))

    def _read(self, dims=None):
        dims = dims or "".join(self._random.sample(self._dims, self._random.choice([1, 2, 2])))
        array, name = self._numbers.integers(-3, 4, [self._sizes[dim] for dim in dims]), f"%in{len(self.inputs)}"
        self.inputs.append(array.astype(np.float32))
        self._arguments.append(f"{name}: {_type(dims, 'G')}")
        bounds = ""
        if self._random.random() < 0.2:
            bounds, array[3:] = f"{{bounds = #wave.symbol_mapping<@{dims[0]} = EXPR(3)>}}", 0
        whole = _with_all_axes(array, dims)
        text = f"wave.read {name} {bounds} : ({_type(dims, 'G')}) -> {_type(dims)}"
        return self._emit(text, dims, lambda part, _: whole[..., part] if "K" in dims else whole)

    def _shaped(self, value, dims):
        kept = "".join(dim for dim in dims if dim in value.dims)
        if kept != value.dims:
            value = self._emit(f"wave.permute {value.name} : {_type(value.dims)} to {_type(kept)}", kept, value.compute)
        text = f"wave.broadcast {value.name} : ({_type(kept)}) -> {_type(dims)}"
        return value if kept == dims else self._emit(text, dims, value.compute)

    def _full(self, value, part, carried):
        sizes = {**self._sizes, "K": len(range(self._sizes["K"])[part])}
        return np.broadcast_to(value.compute(part, carried), [sizes[dim] if dim in value.dims else 1 for dim in _DIMS])

    def _binary(self, left, right, name=None):
        dims, name = "".join(dict.fromkeys(left.dims + right.dims)), name or self._random.choice([*_BINARY])
        left, right, type = self._shaped(left, dims), self._shaped(right, dims), _type(dims)
        text = f"wave.{name} {left.name}, {right.name} : ({type}, {type}) -> {type}"
        return self._emit(text, dims, lambda *trip: _BINARY[name](left.compute(*trip), right.compute(*trip)))

    def _clamped(self, value):
        value = self._binary(value, self._splat(_LIMIT, value.dims), "min")
        return self._binary(value, self._splat(-_LIMIT, value.dims), "max")

    def _reduce(self, value, dim):
        kept, is_sum = value.dims.replace(dim, ""), self._random.random() < 0.5
        value, init, scope = self._shaped(value, kept + dim), self._splat(-2, kept), "block" if dim == "N" else "warp"
        types = f"({_type(value.dims)}, {_type(kept)}) -> {_type(kept)}"
        text = f"wave.{'sum' if is_sum else 'max_element'} {value.name} init({init.name}) <{scope}> : {types}"
        reduce, axis = (np.add if is_sum else np.maximum).reduce, _DIMS.index(dim)
        return self._emit(text, kept, lambda *trip: reduce(self._full(value, *trip), axis, keepdims=True, initial=-2))

    def _operand(self, dims):
        fitting = [each for each in self._pool if set(each.dims) <= set(dims)]
        return self._shaped(
            self._random.choice(fitting[-2:]) if fitting and self._random.random() < 0.7 else self._read(dims), dims
        )

    def _multiply(self):
        k = self._random.choice([dim for dim in self._dims if dim in "PK"])
        m, n = self._random.sample(self._dims.replace(k, ""), 2)
        a, b, c = self._clamped(self._operand(m + k)), self._clamped(self._operand(n + k)), self._operand(m + n)
        types = [_type(each.dims, element="f16") for each in (a, b)]
        halves = [
            self._emit(f"wave.cast {each.name} : {_type(each.dims)} to {type}", "", None).name
            for each, type in zip((a, b), types, strict=True)
        ]
        kind = f"{{kind = #wave.mma_kind<{self._random.choice(_KINDS)}>}}"
        text = f"wave.mma {', '.join(halves)}, {c.name} {kind} : ({', '.join(types)}, {_type(m + n)}) -> {_type(m + n)}"

        def compute(*trip):
            return c.compute(*trip) + (self._full(a, *trip) * self._full(b, *trip)).sum(_DIMS.index(k), keepdims=True)

        return self._emit(text, m + n, compute)

    def _through_shared(self, value):
        extents = ", ".join(str(self._tiles.get(dim, self._sizes[dim])) for dim in value.dims)
        type, memory = _type(value.dims), _type(value.dims, "S")
        buffer = self._emit(f"wave.allocate {{distributed_shape = EXPR({extents})}} : {memory}", "", None).name
        self._lines.append(f"wave.write {value.name}, {buffer} : {type}, {memory}")
        return self._emit(f"wave.read {buffer} : ({memory}) -> {type}", value.dims, value.compute)

    def _coordinates(self):
        dim = self._random.choice(self._dims)
        numbers = _with_all_axes(np.arange(self._sizes[dim]), dim)
        found = self._emit(f"wave.self_index @{dim} : R[{dim}]i32", dim, None)
        text = f"wave.cast {found.name} : R[{dim}]i32 to {_type(dim)}"
        return self._emit(text, dim, lambda part, _: numbers[..., part] if dim == "K" else numbers)

    def _steps(self, count):
        for _ in range(count):
            self._pool = self._pool or [self._read()]
            last, other, choice = self._pool[-1], self._random.choice(self._pool), self._random.random()
            reducible = [
                dim for dim in last.dims if dim in "PK" or (dim == "N" and self._tiles["N"] >= self._sizes["N"])
            ]
            other = self._coordinates() if choice > 0.9 else self._read() if choice > 0.75 else other
            if choice < 0.25 and reducible:
                made = self._reduce(last, self._random.choice(reducible))
            elif 0.25 < choice < 0.35 and 0 < len(last.dims) < 3:
                made = self._through_shared(last)
            elif choice > 0.6 and len({*last.dims, *other.dims}) < 3:
                made = self._binary(last, other)
            else:
                made = self._multiply()
            self._pool.append(made)
        return self._pool[-1]

    def _loop(self):
        init, outer = self._operand("MN"), [*self._pool]
        type, name = _type("MN"), f"%loop{len(self._lines)}"
        self._lines.append(f"{name} = wave.iterate @K iter_args({init.name}) {{\n^bb0(%carried: {type}):")
        carried, self._dims = _Tensor("%carried", "MN", lambda part, carried: carried), "MNPK"
        self._pool += [carried, self._read(self._random.choice(["MK", "KN"]))]
        last = self._steps(3)
        for dim in [dim for dim in last.dims if dim in "PK"]:
            last = self._reduce(last, dim)
        last = self._clamped(self._binary(carried, last))
        self._lines.append(f"wave.yield {last.name} : {type}\n}} : ({type}) -> {type}")
        total, tile = init.compute(slice(None), None), self._tiles["K"]
        for start in range(0, self._sizes["K"], tile):
            total = last.compute(slice(start, start + tile), total)
        self._pool, self._dims = [*outer, _Tensor(name, "MN", lambda *_: total)], "MNP"
        return self._steps(1)
