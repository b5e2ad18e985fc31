"""Random programs that are defined by construction: chains of tensor ops and structured ops on small integers."""

import math

import numpy as np

from support import module_of
from support.running import run

TENSOR_STEPS = ["cast", "collapse", "expand", "extract_slice", "insert_slice", "pad", "concat"]
STRUCTURED_STEPS = [*["generic"] * 6, "collapse", "expand", "transpose", *TENSOR_STEPS]


class Program:
    """A function under construction. Each tensor has a true shape, of which its type may hide any part."""

    def __init__(self, random, hiding):
        self.random, self._hiding = random, hiding
        self._lines, self._arguments, self.inputs = [], [], []
        self.shapes, self._shown = {}, {}

    def type(self, value):
        return self._type(self._shown[value])

    @staticmethod
    def _type(shown):
        return f"tensor<{''.join('?x' if size is None else f'{size}x' for size in shown)}i64>"

    def _hide(self, sizes):
        return [None if self.random.random() < self._hiding else size for size in sizes]

    def _line(self, text):
        self._lines.append(f"%v{len(self._lines)} = {text}")
        return f"%v{len(self._lines) - 1}"

    def _tensor(self, text, shape, shown):
        """`RESULT` in the text stands for the type."""
        value = self._line(text.replace("RESULT", self._type(shown)))
        self.shapes[value], self._shown[value] = list(shape), list(shown)
        return value

    def _argument(self, type, given):
        self._arguments.append(f"%arg{len(self.inputs)}: {type}")
        self.inputs.append(given)
        return f"%arg{len(self.inputs) - 1}"

    def _index(self, number):
        return (
            self._line(f"arith.constant {number} : index")
            if self.random.random() < 0.6
            else self._argument("index", number)
        )

    def _mixed(self, numbers, shown=None):
        pairs = zip(numbers, self._hide(numbers) if shown is None else shown, strict=True)
        return f"[{', '.join(self._index(number) if size is None else str(size) for number, size in pairs)}]"

    def _scalar(self):
        return self._line(f"arith.constant {self.random.randrange(2)} : i64")

    def shape(self):
        return [self.random.choice([1, 1, 2, 3, 4]) for _ in range(self.random.randrange(4))]

    def fresh(self, shape):
        """An argument, a constant or a fill."""
        data = np.array([self.random.randrange(-99, 99) for _ in range(math.prod(shape))]).reshape(shape)
        kind, shown = self.random.random(), self._hide(shape)
        if kind < 0.15:
            return self._tensor(
                f"arith.constant dense<{self.random.choice([7, data.tolist()])}> : RESULT", shape, shape
            )
        if kind < 0.3:
            sizes = ", ".join(self._index(size) for size, known in zip(shape, shown, strict=True) if known is None)
            empty = self._tensor(f"tensor.empty({sizes}) : RESULT", shape, shown)
            return self._tensor(
                f"linalg.fill ins({self._scalar()} : i64) outs({empty} : RESULT) -> RESULT", shape, shown
            )
        value = self._argument(self._type(shown), data)
        self.shapes[value], self._shown[value] = list(shape), shown
        return value

    def _retyped(self, x, shown):
        return (
            x
            if shown == self._shown[x]
            else self._tensor(f"tensor.cast {x} : {self.type(x)} to RESULT", self.shapes[x], shown)
        )

    def cast(self, x):
        return self._retyped(x, self._hide(self.shapes[x]))

    def collapse(self, x):
        groups = []
        for dim in range(len(self.shapes[x])):
            groups += [[dim]] if not groups or self.random.random() < 0.5 else [[*groups.pop(), dim]]
        shape, shown = (_products(each, groups) for each in (self.shapes[x], self._shown[x]))
        return self._tensor(f"tensor.collapse_shape {x} {groups} : {self.type(x)} into RESULT", shape, shown)

    def expand(self, x):
        shape, groups = [], []
        for size in self.shapes[x]:
            factor = self.random.choice([each for each in range(1, size + 1) if size % each == 0])
            parts = [factor, size // factor] if len(shape) < 4 and self.random.random() < 0.5 else [size]
            groups.append(list(range(len(shape), len(shape) + len(parts))))
            shape += parts
        shown = self._hide(shape)
        x = self._retyped(x, _products(shown, groups))
        sizes = self._mixed(shape, shown)
        return self._tensor(
            f"tensor.expand_shape {x} {groups} output_shape {sizes} : {self.type(x)} into RESULT", shape, shown
        )

    def _slice(self, x):
        """Its text, the part's shape, and what the part's type shows."""
        strides = [self.random.choice([1, 1, 2]) for _ in self.shapes[x]]
        offsets = [self.random.choice([0, self.random.randrange(size)]) for size in self.shapes[x]]
        most = [len(range(*each)) for each in zip(offsets, self.shapes[x], strides, strict=True)]
        sizes = [self.random.choice([size, self.random.randint(1, size)]) for size in most]
        shown = self._hide(sizes)
        kept = [dim for dim, size in enumerate(shown) if size != 1 or self.random.random() < 0.6]
        text = f"{self._mixed(offsets)} {self._mixed(sizes, shown)} {self._mixed(strides)}"
        return text, [sizes[dim] for dim in kept], [shown[dim] for dim in kept]

    def extract_slice(self, x, slice=None):
        text, shape, shown = slice or self._slice(x)
        return self._tensor(f"tensor.extract_slice {x}{text} : {self.type(x)} to RESULT", shape, shown)

    def insert_slice(self, x):
        text, shape, shown = slice = self._slice(x)
        for _ in range(self.random.randint(1, 2)):
            part = (
                self.extract_slice(x, slice) if self.random.random() < 0.2 else self._retyped(self.fresh(shape), shown)
            )
            x = self._tensor(
                f"tensor.insert_slice {part} into {x}{text} : {self.type(part)} into RESULT",
                self.shapes[x],
                self._shown[x],
            )
        return self.extract_slice(x, slice) if self.random.random() < 0.2 else x

    def pad(self, x):
        rank = len(self.shapes[x])
        low, high = ([self.random.choice([0, 0, 0, 1]) for _ in range(rank)] for _ in range(2))
        sides = self._hide(low), self._hide(high)
        shape = [*map(sum, zip(self.shapes[x], low, high, strict=True))]
        known = zip(shape, self._hide(shape), zip(self._shown[x], *sides, strict=True), strict=True)
        shown = [guess if None in parts else size for size, guess, parts in known]
        body = f"^bb0({', '.join(f'%i{dim}: index' for dim in range(rank))}): tensor.yield {self._scalar()} : i64"
        amounts = f"low{self._mixed(low, sides[0])} high{self._mixed(high, sides[1])}"
        return self._tensor(f"tensor.pad {x} {amounts} {{ {body} }} : {self.type(x)} to RESULT", shape, shown)

    def concat(self, x):
        if not self.shapes[x]:
            return x
        y, dim, shape = self.fresh(self.shapes[x]), self.random.randrange(len(self.shapes[x])), self.shapes[x].copy()
        shape[dim] *= 2
        return self._tensor(
            f"tensor.concat dim({dim}) {x}, {y} : ({self.type(x)}, {self.type(y)}) -> RESULT", shape, self._hide(shape)
        )

    def generic(self, x):
        """Reads `x` permuted, perhaps broadcast or at a fixed place; may reduce, read its init or write only a part."""
        random = self.random
        fixed = [random.random() < 0.1 for _ in self.shapes[x]]
        loops = [size for size, flag in zip(self.shapes[x], fixed, strict=True) if not flag]
        names = [f"d{loop}" for loop in range(len(loops))]
        subscripts = iter(names)
        first = [str(size - 1) if flag else next(subscripts) for size, flag in zip(self.shapes[x], fixed, strict=True)]
        ranges = dict(zip(names, loops, strict=True))
        if len(loops) < 4 and random.random() < 0.3:
            ranges["extra"] = random.randint(1, 3)
        order = random.sample([*ranges], len(ranges))
        written = [name for name in random.sample(order, len(order)) if name == "extra" or random.random() < 0.85]
        reads_init = len(written) < len(order) or random.random() < 0.3
        if written and random.random() < 0.1:
            written.append(written[0])
        second = random.sample(order, random.randint(0, len(order)))
        y, second = (x, first) if random.random() < 0.15 else (self.fresh([ranges[name] for name in second]), second)
        init = self.fresh([ranges[name] for name in written])
        maps = ", ".join(
            f"affine_map<({', '.join(order)}) -> ({', '.join(each)})>" for each in (first, second, written)
        )
        kinds = ", ".join('"parallel"' if name in written else '"reduction"' for name in order)
        body = f"%m = arith.subi %a, {random.choice(['%b', '%b', self._scalar()])} : i64 "
        if order and random.random() < 0.5:
            body += f"%i = linalg.index {random.randrange(len(order))} : index %n = arith.index_cast %i : index to i64 "
        else:
            body += "%n = arith.addi %a, %a : i64 "
        body += "%s = arith.addi %m, %n : i64 " + (
            "%t = arith.addi %s, %o : i64 linalg.yield %t" if reads_init else "linalg.yield %s"
        )
        return self._tensor(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({x}, {y} : {self.type(x)}, {self.type(y)}) "
            f"outs({init} : RESULT) {{ ^bb0(%a: i64, %b: i64, %o: i64): {body} : i64 }} -> RESULT",
            self.shapes[init],
            self._shown[init],
        )

    def transpose(self, x):
        order = self.random.sample(range(len(self.shapes[x])), len(self.shapes[x]))
        shape, shown = ([each[dim] for dim in order] for each in (self.shapes[x], self._shown[x]))
        init = self._retyped(self.fresh(shape), shown)
        return self._tensor(
            f"linalg.transpose ins({x} : {self.type(x)}) outs({init} : RESULT) permutation = {order}", shape, shown
        )

    def text(self, x):
        """The function, which returns `x`, and perhaps one of its sizes and one of its elements."""
        results = {x: self.type(x)}
        if self.shapes[x] and self.random.random() < 0.5:
            dim, indices = self._index(len(self.shapes[x]) - 1), [self._index(size // 2) for size in self.shapes[x]]
            results[self._line(f"tensor.dim {x}, {dim} : {self.type(x)}")] = "index"
            results[self._line(f"tensor.extract {x}[{', '.join(indices)}] : {self.type(x)}")] = "i64"
        types, body = ", ".join(results.values()), "\n".join(self._lines)
        header = f"func.func @main({', '.join(self._arguments)}) -> ({types})"
        return f"{header} {{\n{body}\nreturn {', '.join(results)} : {types}\n}}"


def _products(sizes, groups):
    parts = [[sizes[dim] for dim in group] for group in groups]
    return [None if None in each else math.prod(each) for each in parts]


def random_chain(random, steps):
    """The text and the inputs of a function that applies some of `steps`, names of Program's methods, in a row."""
    program = Program(random, hiding=random.choice([0, 0.3, 0.7]))
    value = program.fresh(program.shape())
    for _ in range(random.randint(2, 6)):
        if math.prod(program.shapes[value]) < 500:
            value = getattr(program, random.choice(steps))(value)
    return program.text(value), program.inputs


def assert_same_results(text, inputs, pipeline):
    """Returns the module after the pipeline."""
    after = module_of(text, pipeline)
    assert run(after, *inputs) == run(text, *inputs), text
    return after
