"""Random programs of vector ops, which are defined for their inputs and print what they compute."""

import math
from typing import NamedTuple

import numpy as np

INTEGER_KINDS = ["add", "mul", "minsi", "minui", "maxsi", "maxui", "and", "or", "xor"]
# The numbers are small and whole, but products are left out: they grow until the order of rounding shows.
FLOAT_KINDS = ["add", "minnumf", "maxnumf", "minimumf", "maximumf"]
BASE_SHAPE = (5, 6)


class Vec(NamedTuple):
    name: str
    shape: tuple


def shaped(shape, element, kind="vector"):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{element}>"


def listed(items):
    return ", ".join(map(str, items))


class Program:
    """`@body` gets vectors as arguments, so that nothing knows them; each step mostly builds on the latest values."""

    def __init__(self, random, steps, element, only_lowerable=False):
        self.random, self.element, self.lines, self.inputs = random, element, [], {}
        self.is_float, self.only_lowerable = element[0] == "f", only_lowerable
        self.pool = [self.fresh(self.some_shape())]
        self.tensor = self.emit(f"arith.constant {self.dense(BASE_SHAPE, 'tensor')}")
        self.buffer = self.emit(f"memref.alloca() : {self.base_type('memref')}")
        whole = self.fresh(BASE_SHAPE)
        types = f"{self.type(BASE_SHAPE)}, {self.base_type('memref')}"
        self.lines.append(f"vector.transfer_write {whole.name}, {self.at(self.buffer, (0, 0))} : {types}")
        rules = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        for _ in range(steps):
            if made := random.choice(rules)(self.pick()):
                self.pool.append(made)
        finals = [self.read_all(self.tensor, "tensor"), self.read_all(self.buffer, "memref")]
        users = "\n".join(self.lines) + " "
        unused = [each for each in self.pool if sum(users.count(each.name + end) for end in " ,[") == 1]
        self.lines += [f"vector.print {each.name} : {self.type(each.shape)}" for each in (*unused, *finals)]

    def text(self, name):
        """A function of that name, which calls the body on constants."""
        types = [self.type(shape) for shape in self.inputs.values()]
        arguments = listed(f"{each}: {type}" for each, type in zip(self.inputs, types, strict=True))
        constants = [f"{each} = arith.constant {self.dense(shape)}" for each, shape in self.inputs.items()]
        call = f"call @{name}_body({listed(self.inputs)}) : ({listed(types)}) -> ()"
        body = [f"func.func @{name}_body({arguments}) {{", *self.lines, "return", "}"]
        return "\n".join([*body, f"func.func @{name}() {{", *constants, call, "return", "}", ""])

    # Pieces.

    def type(self, shape):
        return shaped(shape, self.element)

    def part_type(self, shape):
        return self.type(shape) if shape else self.element

    def base_type(self, kind):
        return shaped(BASE_SHAPE, self.element, kind)

    def access_types(self, v):
        return f"{self.base_type('memref')}, {self.type(v.shape)}"

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def vector(self, text, shape):
        return Vec(self.emit(text), tuple(shape))

    def dense(self, shape, kind="vector"):
        numbers = [self.random.randint(-9, 9) for _ in range(math.prod(shape))]
        data = np.array(numbers, float if self.is_float else int).reshape(shape).tolist()
        return f"dense<{data}> : {shaped(shape, self.element, kind)}"

    def index(self, number):
        return self.emit(f"arith.constant {number} : index")

    def at(self, base, indices):
        return f"{base}[{listed(map(self.index, indices))}]"

    def some_shape(self, most=3):
        return tuple(self.random.choice([1, 1, 2, 3, 4]) for _ in range(self.random.randint(1, most)))

    def pick(self):
        return self.pool[-1] if self.random.random() < 0.7 else self.random.choice(self.pool)

    def fresh(self, shape):
        name = f"%in{len(self.inputs)}"
        self.inputs[name] = tuple(shape)
        return Vec(name, tuple(shape))

    def shaped_like(self, shape):
        """A vector of this shape: an earlier one, a constant or an input."""
        known, chance = [each for each in self.pool if each.shape == tuple(shape)], self.random.random()
        if known and chance < 0.6:
            return self.random.choice(known)
        return self.vector(f"arith.constant {self.dense(shape)}", shape) if chance > 0.8 else self.fresh(shape)

    def position(self, shape):
        entries = [self.random.randrange(size) for size in shape]
        return listed(self.index(entry) if self.random.random() < 0.1 else entry for entry in entries)

    def scalar(self, v=None):
        v = v or self.pick()
        return self.emit(
            f"vector.extract {v.name}[{self.position(v.shape)}] : {self.element} from {self.type(v.shape)}"
        )

    def part(self, shape):
        return self.shaped_like(shape).name if shape else self.scalar()

    def mask(self, shape):
        type, chance = shaped(shape, "i1"), self.random.random()
        if chance < 0.3:
            compare = "cmpf olt" if self.is_float else "cmpi slt"
            return self.emit(f"arith.{compare}, {self.part(shape)}, {self.fresh(shape).name} : {self.type(shape)}")
        sizes = shape if chance < 0.5 else [self.random.randint(-1, size + 1) for size in shape]
        return self.emit(f"vector.create_mask {listed(map(self.index, sizes))} : {type}")

    def kind(self):
        return self.random.choice(FLOAT_KINDS if self.is_float else INTEGER_KINDS)

    def maybe_masked(self, text, mask_shape, result_type):
        if self.random.random() < 0.7 or (self.only_lowerable and self.is_float):
            return self.emit(text)
        mask = self.mask(mask_shape)
        return self.emit(f"vector.mask {mask} {{ {text} }} : {shaped(mask_shape, 'i1')} -> {result_type}")

    def as_vector(self, name, shape):
        return Vec(name, tuple(shape)) if shape else self.splat(name, self.some_shape())

    def splat(self, scalar, shape):
        return self.vector(f"vector.broadcast {scalar} : {self.element} to {self.type(shape)}", shape)

    def cast(self, op, v, shape, extra=""):
        return self.vector(f"vector.{op} {v.name}{extra} : {self.type(v.shape)} to {self.type(shape)}", shape)

    def row(self, v):
        """At most four of the elements, in a vector of rank 1."""
        count = math.prod(v.shape)
        flat = self.cast("shape_cast", v, (count,))
        return self.slice(flat, [0], [min(count, 4)])

    def slice(self, v, offsets, sizes):
        box = f" {{offsets = {offsets}, sizes = {sizes}, strides = {[1] * len(sizes)}}}"
        return self.cast("extract_strided_slice", v, (*sizes, *v.shape[len(sizes) :]), box)

    def read_all(self, base, kind):
        text = f"{self.at(base, (0, 0))}, {self.scalar()} : {self.base_type(kind)}, {self.type(BASE_SHAPE)}"
        return self.vector(f"vector.transfer_read {text}", BASE_SHAPE)

    # Steps that rearrange.

    def step_splat(self, v):
        return self.splat(self.scalar(v), self.some_shape())

    def step_constant(self, v):
        shape = self.some_shape()
        return self.vector(f"arith.constant {self.dense(shape)}", shape)

    def step_broadcast(self, v):
        stretched = [self.random.choice([1, 2, 3]) if size == 1 else size for size in v.shape]
        shape = [*self.some_shape(2)[: self.random.randint(0, max(4 - len(v.shape), 0))], *stretched]
        return self.cast("broadcast", v, shape) if math.prod(shape) <= 64 else None

    def step_shape_cast(self, v):
        left, shape = math.prod(v.shape), []
        for _ in range(self.random.randint(0, 2)):
            shape.append(self.random.choice([size for size in range(1, left + 1) if left % size == 0]))
            left //= shape[-1]
        return self.cast("shape_cast", v, [*shape, left])

    def step_transpose(self, v):
        order = self.random.sample(range(len(v.shape)), len(v.shape))
        return self.cast("transpose", v, [v.shape[at] for at in order], f", {order}")

    def step_extract(self, v):
        depth = self.random.randint(0, len(v.shape))
        types = f"{self.part_type(v.shape[depth:])} from {self.type(v.shape)}"
        name = self.emit(f"vector.extract {v.name}[{self.position(v.shape[:depth])}] : {types}")
        return self.as_vector(name, v.shape[depth:])

    def step_inserts(self, v):
        for _ in range(self.random.randint(1, 4)):
            depth = self.random.randint(1, len(v.shape))
            part, types = self.part(v.shape[depth:]), f"{self.part_type(v.shape[depth:])} into {self.type(v.shape)}"
            v = self.vector(f"vector.insert {part}, {v.name}[{self.position(v.shape[:depth])}] : {types}", v.shape)
        return v

    def step_extract_slice(self, v):
        cut = v.shape[: self.random.randint(1, len(v.shape))]
        sizes = [self.random.randint(1, size) for size in cut]
        return self.slice(v, [self.random.randint(0, old - new) for old, new in zip(cut, sizes, strict=True)], sizes)

    def step_insert_slice(self, v):
        rank = self.random.randint(1, len(v.shape))
        box = [1] * (len(v.shape) - rank) + [self.random.randint(1, size) for size in v.shape[-rank:]]
        offsets = [self.random.randint(0, old - new) for old, new in zip(v.shape, box, strict=True)]
        head = f"{self.part(box[-rank:])}, {v.name} {{offsets = {offsets}, strides = {[1] * rank}}}"
        types = f"{self.type(box[-rank:])} into {self.type(v.shape)}"
        return self.vector(f"vector.insert_strided_slice {head} : {types}", v.shape)

    def step_shuffle(self, v):
        other = self.shaped_like((self.random.randint(1, 3), *v.shape[1:]))
        picks = [self.random.randrange(v.shape[0] + other.shape[0]) for _ in range(self.random.randint(1, 4))]
        types = f"{self.type(v.shape)}, {self.type(other.shape)}"
        return self.vector(f"vector.shuffle {v.name}, {other.name} {picks} : {types}", (len(picks), *v.shape[1:]))

    def step_interleave(self, v):
        *rows, last = v.shape
        if last % 2 == 0:
            types = f"{self.type(v.shape)} -> {self.type((*rows, last // 2))}"
            self.lines.append(f"%v{len(self.lines)}:2 = vector.deinterleave {v.name} : {types}")
            return self.cast("shape_cast", Vec(f"%v{len(self.lines) - 1}#1", (*rows, last // 2)), (*rows, last // 2))
        types = f"{self.type(v.shape)} -> {self.type((*rows, 2 * last))}"
        return self.vector(f"vector.interleave {v.name}, {self.part(v.shape)} : {types}", (*rows, 2 * last))

    def step_elements(self, v):
        count, name = math.prod(v.shape), f"%v{len(self.lines)}"
        self.lines.append(f"{name}:{count} = vector.to_elements {v.name} : {self.type(v.shape)}")
        shape = self.some_shape(2)
        elements = listed(f"{name}#{self.random.randrange(count)}" for _ in range(math.prod(shape)))
        return self.vector(f"vector.from_elements {elements} : {self.type(shape)}", shape)

    def step_bitcast(self, v):
        if self.is_float:
            return None
        *rows, last = v.shape
        pieces = shaped((*rows, last * int(self.element[1:]) // 4), "i4")
        split = self.emit(f"vector.bitcast {v.name} : {self.type(v.shape)} to {pieces}")
        doubled = self.emit(f"arith.addi {split}, {split} : {pieces}")
        return self.vector(f"vector.bitcast {doubled} : {pieces} to {self.type(v.shape)}", v.shape)

    # Steps that compute.

    def step_select(self, v):
        turned, order = v.shape[::-1], list(range(len(v.shape)))[::-1]
        larger, type = (2, *(size + 1 for size in turned)), shaped(v.shape, "i1")
        plane, cut = shaped(larger[1:], "i1"), shaped(turned, "i1")
        mask = self.emit(f"vector.extract {self.mask(larger)}[1] : {plane} from {shaped(larger, 'i1')}")
        box = f"offsets = {[self.random.randint(0, 1) for _ in turned]}, sizes = {list(turned)}"
        mask = self.emit(
            f"vector.extract_strided_slice {mask} {{{box}, strides = {[1] * len(turned)}}} : {plane} to {cut}"
        )
        mask = self.emit(f"vector.transpose {mask}, {order} : {cut} to {type}")
        return self.vector(
            f"arith.select {mask}, {v.name}, {self.part(v.shape)} : {type}, {self.type(v.shape)}", v.shape
        )

    def step_reduction(self, v):
        v, acc = self.row(v), self.random.choice(["", f", {self.scalar()}"])
        text = f"vector.reduction <{self.kind()}>, {v.name}{acc} : {self.type(v.shape)} into {self.element}"
        # mlir-opt drops the mask of a reduction of one element.
        is_misfolded = self.only_lowerable and v.shape == (1,)
        return self.as_vector(self.emit(text) if is_misfolded else self.maybe_masked(text, v.shape, self.element), ())

    def step_multi_reduction(self, v):
        dims = sorted(self.random.sample(range(len(v.shape)), self.random.randint(1, len(v.shape))))
        kept = [size for at, size in enumerate(v.shape) if at not in dims]
        types = f"{self.type(v.shape)} to {self.part_type(kept)}"
        text = f"vector.multi_reduction <{self.kind()}>, {v.name}, {self.part(kept)} {dims} : {types}"
        # With dimensions of size 1, mlir-opt gives the source where the mask is off, in place of the accumulator.
        if self.only_lowerable and 1 in v.shape:
            return self.as_vector(self.emit(text), kept)
        return self.as_vector(self.maybe_masked(text, v.shape, self.part_type(kept)), kept)

    def step_outer_product(self, v):
        if self.is_float:
            return None
        v, other = self.row(v), self.row(self.pick())
        shape, types = (*v.shape, *other.shape), f"{self.type(v.shape)}, {self.type(other.shape)}"
        operands = f"{v.name}, {other.name}, {self.part(shape)}"
        return self.vector(f"vector.outerproduct {operands} {{kind = #vector.kind<{self.kind()}>}} : {types}", shape)

    def step_contract(self, v):
        if len(v.shape) != 2 or self.is_float:
            return None
        sizes = {"j": self.random.randint(1, 3)}
        orders = [self.random.sample(pair, 2) for pair in ("ik", "kj", "ij")]
        sizes.update(zip(orders[0], v.shape, strict=True))
        _, rhs, acc = ([sizes[dim] for dim in order] for order in orders)
        maps = listed(f"affine_map<(i, j, k) -> ({listed(order)})>" for order in orders)
        traits = f'{{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel", "reduction"]}}'
        types = f"{self.type(v.shape)}, {self.type(rhs)} into {self.type(acc)}"
        return self.vector(f"vector.contract {traits} {v.name}, {self.part(rhs)}, {self.part(acc)} : {types}", acc)

    # Steps that touch memory.

    def step_load_store(self, v):
        v = self.row(v)
        place = self.at(self.buffer, (self.random.randrange(5), self.random.randint(0, 2)))
        if self.random.random() < 0.5:
            return self.vector(f"vector.load {place} : {self.access_types(v)}", v.shape)
        return self.lines.append(f"vector.store {v.name}, {place} : {self.access_types(v)}")

    def step_lanes(self, v):
        v, (load, store) = (
            self.row(v),
            self.random.choice([("maskedload", "maskedstore"), ("expandload", "compressstore"), ("gather", "scatter")]),
        )
        place, types = self.at(self.buffer, (self.random.randrange(5), self.random.randint(0, 2))), ""
        if load == "gather":
            offsets = self.random.choice([range(v.shape[0]), self.random.choices(range(4), k=v.shape[0])])
            place += f"[{self.emit(f'''arith.constant dense<{list(offsets)}> : {shaped(v.shape, 'i32')}''')}]"
            types = f"{shaped(v.shape, 'i32')}, "
        types = f"{self.base_type('memref')}, {types}{shaped(v.shape, 'i1')}, {self.type(v.shape)}"
        text = f"{place}, {self.mask(v.shape)}, {v.name} : {types}"
        if self.random.random() < 0.5:
            return self.vector(f"vector.{load} {text} into {self.type(v.shape)}", v.shape)
        return self.lines.append(f"vector.{store} {text}")

    def transfer(self, base, start, shape, dims):
        """The place, and the mask and attributes, of a transfer whose vector lies along `dims`; "0" repeats."""
        mask_shape = [size for dim, size in sorted(zip(dims, shape, strict=True)) if dim != "0"]
        mask = f", {self.mask(mask_shape)}" if mask_shape and self.random.random() < 0.25 else ""
        return self.at(base, start), f"{mask} {{permutation_map = affine_map<(i, j) -> ({listed(dims)})>}}"

    def step_transfers(self, v):
        """Writes and reads at a few places, so that they often meet."""
        v, kind = v if len(v.shape) == 2 else self.row(v), self.random.choice(["tensor", "tensor", "memref"])
        starts = [(self.random.randint(0, 3), self.random.randint(0, 4)) for _ in range(2)]
        usual, read = self.random.sample("ij", len(v.shape)), None
        for _ in range(self.random.randint(2, 5)):
            dims, shape = (usual, v.shape) if self.random.random() < 0.7 else (usual[::-1], v.shape[::-1])
            base, start = self.tensor if kind == "tensor" else self.buffer, self.random.choice(starts)
            if self.random.random() < 0.4:
                if self.random.random() < 0.3 and not self.only_lowerable:
                    dims, shape = [*dims, "0"], (*shape, 2)
                place, rest = self.transfer(base, start, shape, dims)
                types = f"{self.base_type(kind)}, {self.type(shape)}"
                read = self.vector(f"vector.transfer_read {place}, {self.scalar()}{rest} : {types}", shape)
                self.pool.append(read)
                continue
            value = read.name if read and read.shape == shape else self.part(shape)
            place, rest = self.transfer(base, start, shape, dims)
            text = f"vector.transfer_write {value}, {place}{rest} : {self.type(shape)}, {self.base_type(kind)}"
            if kind == "tensor":
                self.tensor = self.emit(text)
            else:
                self.lines.append(text)
