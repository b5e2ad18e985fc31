"""Random chains of structured ops on integers, with sizes that are ragged, zero or dynamic, and inputs for them."""

import numpy as np

from support.structured_ops import shaped

BODIES = [
    "%t = arith.muli %a0, %a1 : i32",
    "%t = arith.subi %a0, %a1 : i32",
    "%odd = arith.ori %a1, %one : i32\n%t = arith.divsi %a0, %odd : i32",
    "%i = linalg.index 0 : index\n%n = arith.index_cast %i : index to i32\n%t = arith.muli %a0, %n : i32",
]
COMBINERS = ["arith.addi", "arith.addi", "arith.maxsi", "arith.xori"]


class Chain:
    """A value is its name and the letters of its dimensions."""

    def __init__(self, source):
        self.source, self.kind = source, source.choice(["tensor"] * 4 + ["memref"])
        self.sizes, self.dynamic, self.arguments, self.inputs = {}, set(), [], []
        self.lines = ["%one = arith.constant 1 : i32"]

    def letter(self, size=None, may_be_dynamic=True):
        name = chr(ord("a") + len(self.sizes))
        if may_be_dynamic and self.source.random() < 0.25:
            self.dynamic.add(name)
        self.sizes[name] = (
            self.source.choice([0] * (name in self.dynamic) + [1, 2, 3, 4, 5, 7]) if size is None else size
        )
        return name

    def type(self, letters):
        return shaped(["?" if each in self.dynamic else self.sizes[each] for each in letters], "i32", self.kind)

    def argument(self, letters):
        name, shape = f"%arg{len(self.arguments)}", [self.sizes[each] for each in letters]
        self.arguments.append(f"{name}: {self.type(letters)}")
        self.inputs.append(np.random.default_rng(self.source.getrandbits(32)).integers(-9, 10, shape, np.int32))
        return name, letters

    def add(self, text, letters, output=None):
        """On buffers, the op leaves its result in `output`."""
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}" if self.kind == "tensor" else text.rpartition(" -> ")[0])
        return name if self.kind == "tensor" else output[0], letters

    def operands(self, inputs, output):
        ins = f"ins({', '.join(name for name, _ in inputs)} : {', '.join(self.type(each) for _, each in inputs)})"
        return f"{ins} outs({output[0]} : {self.type(output[1])})"

    def output(self, letters):
        output = self.argument(letters)
        if self.source.random() < 0.5:
            return output
        type = self.type(letters)
        return self.add(f"linalg.fill ins(%one : i32) outs({output[0]} : {type}) -> {type}", letters, output)

    def generic(self, value):
        source = self.source
        loops = [*value[1], *[self.letter() for _ in range(source.randint(not value[1], len(value[1]) < 3))]]
        source.shuffle(loops)
        kept = source.sample(loops, source.choice([len(loops), source.randint(0, len(loops))]))
        other = self.argument([each for each in loops if each not in value[1] or source.random() < 0.6])
        output = self.output(kept)
        maps = ", ".join(
            f"affine_map<({', '.join(loops)}) -> ({', '.join(each)})>" for _, each in (value, other, output)
        )
        kinds = ", ".join('"parallel"' if each in kept else '"reduction"' for each in loops)
        # A subtraction from the output is a reduction that no rule knows.
        combine = source.choice([*COMBINERS, "arith.subi"])
        body = f"^bb0(%a0: i32, %a1: i32, %a2: i32):\n{source.choice(BODIES)}\n%r = {combine} %t, %a2 : i32\nlinalg.yield %r : i32"
        head = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        return self.add(
            f"{head} {self.operands([value, other], output)} {{\n{body}\n}} -> {self.type(kept)}", kept, output
        )

    def convolution(self, value):
        if len(value[1]) != 3:
            return self.generic(value)
        (batch, width, channels), stride, dilation = value[1], self.source.randint(1, 2), self.source.randint(1, 2)
        window = self.source.randint(1, 3 if self.sizes[width] > 4 else 1)
        positions = self.letter((self.sizes[width] - (window - 1) * dilation - 1) // stride + 1, False)
        if not self.sizes[positions]:
            self.dynamic.add(positions)
        filters = self.letter()
        kernel, output = (
            self.argument([self.letter(window, False), channels, filters]),
            self.output([batch, positions, filters]),
        )
        steps = f"{{strides = dense<{stride}> : tensor<1xi64>, dilations = dense<{dilation}> : tensor<1xi64>}}"
        return self.add(
            f"linalg.conv_1d_nwc_wcf {steps} {self.operands([value, kernel], output)} -> {self.type(output[1])}",
            output[1],
            output,
        )

    def resized(self, letter, size):
        new = self.letter(size, False)
        self.dynamic |= {new} if letter in self.dynamic else set()
        return new

    def pad(self, value):
        low, high = ([self.source.choice([0, 0, 1, 3]) for _ in value[1]] for _ in range(2))
        letters = [self.resized(each, self.sizes[each] + a + b) for each, a, b in zip(value[1], low, high, strict=True)]
        indices = ", ".join(f"%i{at}: index" for at in range(len(letters)))
        body = f"{{\n^bb0({indices}):\ntensor.yield %one : i32\n}}"
        return self.add(
            f"tensor.pad {value[0]} low{low} high{high} {body} : {self.type(value[1])} to {self.type(letters)}", letters
        )

    def repack(self, value):
        if not value[1]:
            return value
        name, letters = value
        dim, size, order = (
            self.source.randrange(len(letters)),
            self.source.randint(2, 4),
            self.source.sample(range(len(letters)), len(letters)),
        )
        outer = [*letters[:dim], self.resized(letters[dim], -(-self.sizes[letters[dim]] // size)), *letters[dim + 1 :]]
        packed = [*(outer[at] for at in order), self.letter(size, False)]
        tiles = f"outer_dims_perm = {order} inner_dims_pos = [{dim}] inner_tiles = [{size}]"
        types = self.type(letters), self.type(packed)
        name, _ = self.add(
            f"linalg.pack {name} padding_value(%one : i32) {tiles} into {self.argument(packed)[0]} : {types[0]} -> {types[1]}",
            packed,
        )
        if self.source.random() < 0.3 and len(packed) < 4:
            return name, packed
        return self.add(
            f"linalg.unpack {name} {tiles} into {self.argument(letters)[0]} : {types[1]} -> {types[0]}", letters
        )


def structured_program(source):
    """The text of `@main`, and its inputs."""
    chain = Chain(source)
    values = [chain.argument([chain.letter() for _ in range(source.randint(1, 3))])]
    steps = [chain.generic] * 3 + [chain.convolution] + [chain.pad, chain.repack] * (chain.kind == "tensor")
    for _ in range(source.randint(1, 3)):
        values.append(source.choice(steps)(values[-1]))
    results = values[source.choice([-1, -1, -2]) :] if chain.kind == "tensor" else []
    names, types = ", ".join(name for name, _ in results), ", ".join(chain.type(each) for _, each in results)
    end = f"return {names} : {types}" if results else "return"
    return "\n".join(
        [f"func.func @main({', '.join(chain.arguments)}) -> ({types}) {{", *chain.lines, end, "}"]
    ), chain.inputs
