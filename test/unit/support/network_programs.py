"""Random networks of layers, with sizes that cross the tiles of a CPU's kernels, and inputs for them.

The numbers are small and whole, and are brought back to that after each product, so a sum is the same in any order.
"""

from math import prod

import numpy as np

from support.structured_ops import shaped

SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 24, 31, 32, 33, 48, 64, 67, 100]
MOST_ELEMENTS = 40_000
DTYPES = {"f32": np.float32, "f64": np.float64, "i32": np.int32, "i16": np.int16}


class Tensor:
    def __init__(self, name, shape, element, dynamic=()):
        self.name, self.shape, self.rank, self.dynamic = name, [*shape], len(shape), {*dynamic}
        self.type = shaped(["?" if dim in self.dynamic else size for dim, size in enumerate(shape)], element, "tensor")


class Network:
    def __init__(self, source):
        self.source, self.element = source, source.choice(["f32"] * 6 + ["f64", "i32", "i16"])
        self.is_float, self.may_be_dynamic = self.element[0] == "f", source.random() < 0.25
        self.arguments, self.inputs, self.lines, self.values = [], [], [], []

    def define(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def made(self, shape, text, dynamic=()):
        """`RESULT` in the text stands for its type."""
        type = Tensor("", shape, self.element, dynamic).type
        return Tensor(self.define(text.replace("RESULT", type)), shape, self.element, dynamic)

    def scalar(self, number):
        return self.define(f"arith.constant {float(number) if self.is_float else number} : {self.element}")

    def size(self, others=()):
        fitting = [each for each in SIZES if each * prod(others) <= MOST_ELEMENTS] or [1]
        is_long = self.source.random() < 0.1 and prod(others) < 40
        return self.source.randint(500, 1100) if is_long else self.source.choice(fitting)

    def operand(self, shape, weight_chance=0.6):
        """A weight or an argument."""
        numbers = np.random.default_rng(self.source.getrandbits(32)).integers(-2, 3, shape).astype(DTYPES[self.element])
        if self.source.random() < weight_chance:
            return self.made(shape, f'arith.constant dense<"0x{numbers.tobytes().hex()}"> : RESULT')
        dynamic = [dim for dim in range(len(shape)) if self.may_be_dynamic and self.source.random() < 0.4]
        argument = Tensor(f"%arg{len(self.inputs)}", shape, self.element, dynamic)
        self.arguments.append(f"{argument.name}: {argument.type}")
        self.inputs.append(numbers)
        return argument

    def empty(self, shape):
        """Dynamic sizes come from an argument, so that no pass learns them."""
        return self.operand(shape, 0) if self.may_be_dynamic else self.made(shape, "tensor.empty() : RESULT")

    def start(self, shape, number=0):
        if self.source.random() < 0.25:
            return self.operand(shape, 0.3)
        value, empty = self.scalar(number), self.empty(shape)
        text = f"linalg.fill ins({value} : {self.element}) outs({empty.name} : RESULT) -> RESULT"
        return self.made(shape, text, empty.dynamic)

    def static(self, x):
        return self.made(x.shape, f"tensor.cast {x.name} : {x.type} to RESULT") if x.dynamic else x

    def structured(self, head, inputs, output, tail="-> RESULT"):
        ins = f"ins({', '.join(each.name for each in inputs)} : {', '.join(each.type for each in inputs)})"
        return self.made(output.shape, f"{head} {ins} outs({output.name} : RESULT) {tail}", output.dynamic)

    def generic(self, inputs, output, dims, steps):
        """`dims` has the loops of each operand. A step is an op of arith, whose name may depend on the element."""
        loops = [f"d{loop}" for loop in range(max((loop for each in dims for loop in each), default=-1) + 1)]
        maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(loops[at] for at in own)})>" for own in dims)
        kinds = ", ".join('"parallel"' if loop in dims[-1] else '"reduction"' for loop in range(len(loops)))
        lines = [f"^bb0({', '.join(f'%a{at}: {self.element}' for at in range(len(dims)))}):"]
        for at, (kind, operands) in enumerate(steps):
            names = {"max": ("maximumf", "maxsi"), "min": ("minimumf", "minsi"), "rem": ("remf", "remsi")}
            name = names.get(kind, (f"{kind}f", f"{kind}i"))[not self.is_float]
            op = "math.roundeven" if kind == "round" else f"arith.{name}"
            lines.append(f"%s{at} = {op} {operands} : {self.element}")
        body = "\n".join([*lines, f"linalg.yield %s{len(steps) - 1} : {self.element}"])
        head = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        return self.structured(head, inputs, output, f"{{\n{body}\n}} -> RESULT")

    def bounded(self, x):
        """After a bias or a scale, as in a layer."""
        for _ in range(self.source.randint(0, 2)):
            x = self.elementwise(x, bound=False)
        steps = [("round", "%a0")] * self.is_float + [("rem", f"%{'s' if self.is_float else 'a'}0, {self.scalar(7)}")]
        return self.generic([x], self.empty(x.shape), [range(x.rank)] * 2, steps)

    def elementwise(self, x, bound=True):
        source, every = self.source, [*range(x.rank)]
        dims = source.choice([every, every[-1:], source.sample(every, source.randint(0, x.rank))])
        shape = [x.shape[dim] for dim in dims]
        earlier = [each for each in self.values if each.shape == shape]
        other = source.choice(earlier) if earlier and source.random() < 0.7 else self.operand(shape)
        steps = [(source.choice(["add", "add", "sub", "mul", "max"]), source.choice(["%a0, %a1", "%a1, %a0"]))]
        steps += [("rem", f"%s0, {self.scalar(7)}")] * (bound and steps[0][0] == "mul")
        return self.generic([x, other], self.empty(x.shape), [every, dims, every], steps)

    def product(self, x):
        """Some dimensions are summed over, and some shared with the other factor, which has new ones too."""
        source, every = self.source, [*range(x.rank)]
        depth = source.choice([every[-1:], every[-1:], source.sample(every, min(x.rank, source.randint(1, 2)))])
        kept = [dim for dim in every if dim not in depth]
        batch = [dim for dim in kept[:-1] if source.random() < 0.4]
        sizes = [*x.shape]
        for _ in range(source.choice([0, 1, 1, 1, 1, 2]) if len(kept) < 3 else 1):
            sizes.append(
                self.size([max(prod(x.shape[dim] for dim in each) for each in (kept, batch + depth)), *sizes[x.rank :]])
            )
        new = [*range(x.rank, len(sizes))]
        right, result = batch + depth + new, kept + new
        for each in (right, result):
            if source.random() < 0.3:
                source.shuffle(each)
        other, output = self.operand([sizes[dim] for dim in right]), self.start([sizes[dim] for dim in result])
        steps = [("mul", source.choice(["%a0, %a1", "%a1, %a0"])), ("add", "%a2, %s0")]
        return self.bounded(self.generic([x, other], output, [every, right, result], steps))

    def attention(self, x):
        """A product that is too large for the cache, a reduction of each row, and a product that is small again."""
        every, wide = [*range(x.rank)], max(150_000 * x.shape[-1] // prod(x.shape), 8) + self.source.randint(0, 9)
        if x.rank < 2 or wide > 2000 or x.shape[-1] > 70:
            return self.product(x)
        batch, steps = every[: self.source.choice([0, x.rank - 2])], [("mul", "%a0, %a1"), ("add", "%a2, %s0")]
        for size in (wide, self.size([wide * 30])):
            sizes, right, result = [*x.shape, size], [*batch, *self.source.sample([x.rank - 1, x.rank], 2)], every[:-1]
            other, output = self.operand([sizes[dim] for dim in right], 0.3), self.start([*x.shape[:-1], size])
            x = self.bounded(self.generic([x, other], output, [every, right, [*result, x.rank]], steps))
            total = self.generic([x], self.start(x.shape[:-1], -3), [every, result], [("max", "%a0, %a1")])
            x = self.generic([x, total], self.empty(x.shape), [every, result, every], [("sub", "%a0, %a1")])
        return x

    def reduction(self, x):
        kept = sorted(self.source.sample(range(x.rank), max(x.rank - self.source.randint(1, 2), 0)))
        output, kind = self.start([x.shape[dim] for dim in kept], -3), self.source.choice(["add", "max", "min"])
        total = self.bounded(self.generic([x], output, [range(x.rank), kept], [(kind, "%a0, %a1")]))
        every = [*range(x.rank)]
        normalized = self.generic([x, total], self.empty(x.shape), [every, kept, every], [("sub", "%a0, %a1")])
        return self.source.choice([total, normalized, normalized])

    def window(self, x, is_usual=False):
        """A convolution or pooling, in a layout that fits the rank."""
        if x.rank not in (3, 4):
            return self.reshape(x, 4)
        source, spatial, last = self.source, x.rank - 2, x.shape[-1] > 22 or self.source.random() < 0.3
        places = [*range(1, x.rank - 1)] if last else [*range(2, x.rank)]
        window = source.choice([[3] * spatial, [3] * spatial, [1] * spatial, [source.randint(1, 4) for _ in places]])
        stride, dilation = source.choice([(1, 1), (1, 1), (1, 1), (2, 1), (1, 2), (3, 2)])
        if is_usual:
            window, stride, dilation = [3] * spatial, 1, 1
        reach = dict(zip(places, [(each - 1) * dilation for each in window], strict=True))
        if source.random() < 0.7 or any(x.shape[dim] <= reach[dim] for dim in places):
            x = self.pad(x, [[(reach.get(dim, 0) + odd) // 2 for dim in range(x.rank)] for odd in (0, 1)])
        outputs = [(x.shape[dim] - reach[dim] - 1) // stride + 1 for dim in places]
        batch, channels = x.shape[0], x.shape[-1 if last else 1]
        filters = self.size([max(batch * prod(outputs), channels * prod(window))])
        hw = "hw"[-spatial:]
        data, kind = f"n{hw}c" if last else f"nc{hw}", source.choice(["conv", "conv", "conv", "depthwise", "pooling"])
        if kind == "conv" or is_usual:
            name = f"conv_{spatial}d_{data}_{f'{hw}cf' if last else f'fc{hw}'}"
            weights = self.operand(
                [*window, channels, filters] if last else [filters, channels, *window], 0.85 + is_usual
            )
        elif kind == "depthwise":
            name, filters = f"depthwise_conv_{spatial}d_{data}_{f'{hw}c' if last else f'c{hw}'}", channels
            weights = self.operand([*window, channels] if last else [channels, *window], 0.85)
        else:
            name, filters = f"pooling_{data}_{source.choice(['max', 'sum'])}", channels
            weights = self.made(window, "tensor.empty() : RESULT")
        steps = ", ".join(
            f"{key} = dense<{step}> : tensor<{spatial}xi64>"
            for key, step in (("strides", stride), ("dilations", dilation))
        )
        output = self.start([batch, *outputs, filters] if last else [batch, filters, *outputs])
        return self.bounded(self.structured(f"linalg.{name} {{{steps}}}", [x, weights], output))

    def pad(self, x, margins=None):
        low, high = margins or ([self.source.choice([0, 0, 1, 3]) for _ in x.shape] for _ in range(2))
        indices, value = (
            ", ".join(f"%i{dim}: index" for dim in range(x.rank)),
            self.scalar(self.source.choice([0, 0, 1])),
        )
        body = f"{{\n^bb0({indices}):\ntensor.yield {value} : {self.element}\n}}"
        text = f"tensor.pad {x.name} low{low} high{high} {body} : {x.type} to RESULT"
        return self.made([*map(sum, zip(low, x.shape, high, strict=True))], text, x.dynamic) if x.rank else x

    def transpose(self, x):
        x, order = self.static(x), self.source.sample(range(x.rank), x.rank)
        output = self.static(self.empty([x.shape[dim] for dim in order]))
        return self.structured("linalg.transpose", [x], output, f"permutation = {order}") if x.rank else x

    def reshape(self, x, rank=None):
        """Merges two dimensions, or cuts one in two."""
        if not x.rank:
            return x
        dim = self.source.randrange(x.rank)
        if x.rank > dim + 1 and x.rank > (rank or self.source.randint(1, 4)):
            groups = [[each] for each in range(dim)] + [[dim, dim + 1]] + [[each] for each in range(dim + 2, x.rank)]
            shape = [prod(x.shape[each] for each in group) for group in groups]
            dynamic = [at for at, group in enumerate(groups) if x.dynamic & {*group}]
            return self.made(shape, f"tensor.collapse_shape {x.name} {groups} : {x.type} into RESULT", dynamic)
        x, size = self.static(x), x.shape[dim]
        first = self.source.choice([each for each in range(1, size + 1) if size % each == 0])
        groups = [[each] for each in range(dim)] + [[dim, dim + 1]] + [[each + 1] for each in range(dim + 1, x.rank)]
        shape = [*x.shape[:dim], first, size // first, *x.shape[dim + 1 :]]
        return self.made(shape, f"tensor.expand_shape {x.name} {groups} output_shape {shape} : {x.type} into RESULT")

    def slice(self, x):
        offsets = [self.source.choice([0, 0, self.source.randrange(size)]) for size in x.shape]
        steps = [self.source.choice([1, 1, 1, 2]) for _ in x.shape]
        shape = [len(range(*each)) for each in zip(offsets, x.shape, steps, strict=True)]
        return self.made(shape, f"tensor.extract_slice {x.name}{offsets} {shape} {steps} : {x.type} to RESULT")

    def concatenate(self, x):
        if not x.rank:
            return x
        dim, x = self.source.randrange(x.rank), self.static(x)
        other = self.static(self.elementwise(x))
        shape = [size * (1 + (at == dim)) for at, size in enumerate(x.shape)]
        return self.made(shape, f"tensor.concat dim({dim}) {x.name}, {other.name} : ({x.type}, {x.type}) -> RESULT")

    def unknown(self, x):
        """An op that has no kernel."""
        place, value = [self.define("arith.constant 0 : index") for _ in x.shape], self.scalar(5)
        return self.made(x.shape, f"tensor.insert {value} into {x.name}[{', '.join(place)}] : RESULT", x.dynamic)


def network_program(source):
    """The text of `@main`, and its inputs."""
    net, shape = Network(source), []
    for _ in range(source.choice([1, 2, 2, 3, 4, 4])):
        shape.insert(source.randint(0, len(shape)), net.size(shape))
    if source.random() < 0.25:
        shape = [source.randint(1, 2), *(source.randint(5, 22) for _ in range(source.randint(1, 2))), net.size([400])]
        shape[-1] = max(shape[-1], 24)
        x = net.window(net.operand(shape, 0), is_usual=True)
    else:
        x = net.operand(shape, 0)
    layers = [net.product] * 4 + [net.window] * 4 + [net.elementwise, net.reduction, net.transpose, net.reshape] * 2
    layers += [net.pad, net.slice, net.concatenate, net.unknown, net.attention, net.attention]
    for _ in range(source.randint(1, 6)):
        net.values.append(x)
        x = source.choice(layers)(x) if x.rank and prod(x.shape) < 4 * MOST_ELEMENTS else x
    results = [x, *source.sample(net.values, source.random() < 0.3)]
    names, types = (", ".join(getattr(each, field) for each in results) for field in ("name", "type"))
    head = f"func.func @main({', '.join(net.arguments)}) -> ({types}) {{"
    return "\n".join([head, *net.lines, f"return {names} : {types}", "}"]), net.inputs
