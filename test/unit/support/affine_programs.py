"""Random affine nests over integers, in which any change of order that matters shows in a result.

Subscripts are always in bounds. A program may still read a temporary that it has not written.
"""

from itertools import count
from typing import NamedTuple

import numpy as np

# The greatest value of %n and %m.
LARGEST = 6
ROW, GRID = "memref<24xi32>", "memref<10x10xi32>"
HELPERS = f"""
memref.global "private" @table : {ROW} = uninitialized
func.func private @bump(%row: {ROW}) {{
  %0 = affine.load %row[1] : {ROW}
  %1 = arith.addi %0, %0 : i32
  affine.store %1, %row[2] : {ROW}
  return
}}
"""
PARAMETERS = {"%a": ROW, "%b": ROW, "%g": GRID, "%h": GRID, "%d": "memref<?xi32>", "%n": "index", "%m": "index"}


class Index(NamedTuple):
    """An expression as a subscript spells it, with bounds on its value."""

    text: str
    least: int
    most: int

    def plus(self, other):
        return Index(f"{self.text} + {other.text}", self.least + other.least, self.most + other.most)

    def times(self, factor):
        return Index(f"({self.text}) * {factor}", *sorted([self.least * factor, self.most * factor]))

    def within(self, size):
        moved = self.plus(number(-self.least)) if self.least < 0 else self
        return moved.text if moved.most < size else f"({moved.text}) mod {size}"


def number(value):
    return Index(str(value), value, value)


class Buffer(NamedTuple):
    name: str
    type: str
    shape: tuple[int, ...]


class Writer:
    """`wildness` is the chance, at each choice, of something other than the plainest."""

    def __init__(self, source):
        self.source, self.lines, self.numbers = source, [], count()
        self.wildness = source.choice([0.03, 0.1, 0.2, 0.4])
        self.usual_end = source.choice([1, 3, 4, 5, 6, 7, "%n"])
        self.buffers = [Buffer(name, ROW, (24,)) for name in ("%a", "%b")]
        self.buffers += [Buffer(name, GRID, (10, 10)) for name in ("%g", "%h")]
        self.temporaries, self.written = [], []

    def is_wild(self, scale=1):
        return self.source.random() < self.wildness * scale

    def name(self):
        return f"%v{next(self.numbers)}"

    def define(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def add_buffers(self):
        source, same = self.source, self.source.choice(["%a", "%b"])
        shifted, stuck = "memref<20xi32, strided<[1], offset: 2>>", "memref<24xi32, strided<[0]>>"
        others = [
            (f"memref.subview {same}[2] [20] [1] : {ROW} to {shifted}", shifted, (20,)),
            (f"memref.cast {same} : {ROW} to memref<?xi32>", "memref<?xi32>", (24,)),
            (f"arith.select %flag, %a, %b : {ROW}", ROW, (24,)),
            (f"memref.collapse_shape %g [[0, 1]] : {GRID} into memref<100xi32>", "memref<100xi32>", (100,)),
            (f"memref.get_global @table : {ROW}", ROW, (24,)),
            (f"memref.reinterpret_cast %a to offset: [0], sizes: [24], strides: [0] : {ROW} to {stuck}", stuck, (24,)),
        ]
        self.lines.append("%flag = arith.cmpi slt, %n, %m : index")
        self.buffers += [Buffer(self.define(text), *rest) for text, *rest in others if self.is_wild()]
        self.buffers += [Buffer("%d", PARAMETERS["%d"], (LARGEST + 2,))] * self.is_wild(2)
        for _ in range(source.randint(0, 2)):
            like = source.choice(self.buffers[:4])
            made = like._replace(name=self.define(f"memref.{source.choice(['alloc', 'alloca'])}() : {like.type}"))
            self.temporaries.append(made)
            if self.is_wild():
                self.lines.append(f"memref.copy {like.name}, {made.name} : {like.type} to {like.type}")
                self.buffers.append(made)
            if self.is_wild(0.5):
                loose = f"memref<{'?x' * len(made.shape)}i32>"
                cast = self.define(f"memref.cast {made.name} : {made.type} to {loose}")
                self.temporaries.append(Buffer(cast, loose, made.shape))

    def index(self, counters, plain):
        if not self.is_wild(1.5) or not counters:
            return plain
        source = self.source
        one, other, by = source.choice(counters), source.choice(counters), source.randint(2, 3)
        return source.choice(
            [
                plain.plus(number(source.choice([-1, 1, 1, 2]))),
                plain.plus(number(1)),
                one,
                number(source.randint(0, 3)),
                one.times(source.choice([-1, 2, 3])),
                one.times(source.choice([1, 1, -1, 4])).plus(other),
                one.plus(Index("symbol(%m)", 0, LARGEST)),
                Index(f"({one.text}) floordiv {by}", one.least // by, one.most // by),
                Index(f"({one.text}) mod {by}", 0, by - 1),
            ]
        )

    def element(self, buffer, counters, room=0):
        plain = [*counters, number(0), number(1)]
        if self.is_wild():
            self.source.shuffle(plain)
        subscripts = (self.index(counters, plain[at]).within(size - room) for at, size in enumerate(buffer.shape))
        return f"{buffer.name}[{', '.join(subscripts)}] : {buffer.type}"

    def load(self, counters):
        recent = self.written[-2:] if self.source.random() < 0.6 else []
        return self.define(f"affine.load {self.element(self.source.choice(recent or self.buffers), counters)}")

    def mix(self, left, right):
        return self.define(f"arith.addi {self.define(f'arith.muli {left}, %prime : i32')}, {right} : i32")

    def value(self, counters):
        total = self.load(counters) if self.source.random() < 0.85 else "%prime"
        if self.source.random() < 0.5:
            total = self.mix(total, self.load(counters))
        if counters and self.source.random() < 0.5:
            total = self.mix(total, self.define(f"arith.index_cast {self.source.choice(counters).text} : index to i32"))
        return total

    def store(self, counters, value=None):
        value = value or self.value(counters)
        unused = [each for each in self.temporaries if each not in self.written]
        buffer = self.source.choice(unused if unused and not self.is_wild() else self.buffers)
        self.lines.append(f"affine.store {value}, {self.element(buffer, counters)}")
        self.written.append(buffer)

    def bounds(self, counters):
        """The text of a range, and the least and greatest value of its counter."""
        source, start, end = self.source, ("0", 0), self.usual_end
        end = (end, LARGEST) if isinstance(end, str) else (str(end), end)
        outer = source.choice(counters or [Index("%m", 0, LARGEST)])
        if self.is_wild():
            low = source.choice([-2, 1, 1, 2])
            start = source.choice(
                [
                    (str(low), low),
                    (str(low), low),
                    (f"affine_map<(i) -> (i)>({outer.text})", outer.least),
                    (f"max affine_map<(i)[m] -> (i - 1, m - 3, 0)>({outer.text})[%m]", 0),
                ]
            )
        if self.is_wild(1.5):
            high = source.randint(0, 8)
            end = source.choice(
                [
                    (str(high), high),
                    (str(high), high),
                    (source.choice(["%n", "%m"]), LARGEST),
                    ("affine_map<()[n] -> (n * 2 - 5)>()[%n]", 2 * LARGEST - 5),
                    (f"affine_map<(i) -> (i + {high % 4})>({outer.text})", outer.most + high % 4),
                    (f"min affine_map<(i)[n] -> (i + 3, n)>({outer.text})[%n]", LARGEST),
                ]
            )
        step = source.randint(2, 3) if self.is_wild() else 1
        return f"{start[0]} to {end[0]} step {step}", start[1], max(start[1], end[1] - 1)

    def nest(self, counters):
        text, *ends = self.bounds(counters)
        inner = [*counters, Index(self.name(), *ends)]
        self.lines.append(f"affine.for {inner[-1].text} = {text} {{")
        if len(inner) < 3 and self.source.random() < 0.8 - 0.3 * len(inner) and not self.is_wild():
            self.nest(inner)
        else:
            self.statements(inner, self.source.choice([1, 1, 1, 2, 3]))
        self.lines.append("}")

    def statements(self, counters, amount):
        rare = [self.condition, self.reduction, self.indirect, self.call, self.vectors, self.scratch, self.digits]
        rare += [self.nest] * 5
        for _ in range(amount):
            (self.source.choice(rare) if len(counters) < 3 and self.is_wild(1.5) else self.store)(counters)

    def condition(self, counters):
        source = self.source
        choices = ["i - 2 >= 0", "n - i - 1 >= 0", "i mod 2 == 0", "i - n == 0", "2 * i - 3 >= 0", "1 - i >= 0"]
        constraints = ", ".join(source.sample([*choices, "2 * i - 3 == 0", "3 >= 0"], source.randint(1, 2)))
        operand = source.choice(counters).text if counters else "%m"
        is_affine = source.random() < 0.7
        test = f"affine.if affine_set<(i)[n] : ({constraints})>({operand})[%n]" if is_affine else "scf.if %flag"
        self.lines.append(test + " {")
        for closing in source.choice([["}"], ["} else {", "}"]]):
            self.statements(counters, 1)
            self.lines.append(closing)

    def reduction(self, counters):
        first, (text, *ends) = self.load(counters), self.bounds(counters)
        counter, total = Index(self.name(), *ends), self.name()
        result = self.define(f"affine.for {counter.text} = {text} iter_args({total} = {first}) -> i32 {{")
        kind = self.source.choice(["addi", "addi", "muli", "ori", "andi", "subi"])
        last = self.define(f"arith.{kind} {total}, {self.value([*counters, counter])} : i32")
        self.lines += [f"affine.yield {last} : i32", "}"]
        self.store(counters, result)

    def indirect(self, counters):
        low = self.define(f"arith.andi {self.load(counters)}, %seven : i32")
        place = f"{self.source.choice(['%a', '%b'])}[{self.define(f'arith.index_cast {low} : i32 to index')}] : {ROW}"
        if self.source.random() < 0.5:
            self.lines.append(f"memref.store {self.value(counters)}, {place}")
        else:
            self.store(counters, self.define(f"memref.load {place}"))

    def call(self, counters):
        row = self.source.choice([each for each in (*self.buffers, *self.written) if each.type == ROW])
        self.lines.append(f"func.call @bump({row.name}) : ({ROW}) -> ()")

    def vectors(self, counters):
        plain = [each for each in self.buffers if "strided" not in each.type]
        one, other = (self.element(self.source.choice(plain), counters, room=2) for _ in range(2))
        pair = self.define(f"affine.vector_load {one}, vector<3xi32>")
        self.lines.append(f"affine.vector_store {pair}, {other}, vector<3xi32>")

    def scratch(self, counters):
        cell = self.define("memref.alloca() : memref<i32>")
        self.lines.append(f"affine.store {self.value(counters)}, {cell}[] : memref<i32>")
        self.store(counters)
        self.store(counters, self.define(f"affine.load {cell}[] : memref<i32>"))

    def digits(self, counters):
        whole = self.source.choice(counters or [Index("%m", 0, LARGEST)])
        high, low = self.name(), self.name()
        self.lines.append(f"{high}, {low} = affine.delinearize_index {whole.text} into (3) : index, index")
        swapped = self.define(f"affine.linearize_index [{low}, {high}] by (4) : index")
        self.store([Index(swapped, whole.least // 3, 8 + whole.most // 3), Index(low, 0, 2)])

    def body(self):
        source = self.source
        self.lines += ["%prime = arith.constant 31 : i32", "%seven = arith.constant 7 : i32"]
        self.add_buffers()
        around = source.choice(["affine.for %trip = 0 to 2 {", "scf.if %flag {"]) if self.is_wild() else ""
        self.lines.append(around)
        for _ in range(source.randint(2, 4)):
            self.nest([])
            if self.is_wild():
                self.statements([], 1)
        self.lines.append("}" * bool(around))
        return "\n".join(filter(None, self.lines))


def affine_program(source):
    """The text of a module with a function `main` that returns its buffers. It may give the nests one twice."""
    writer = Writer(source)
    signature, body = ", ".join(f"{name}: {type}" for name, type in PARAMETERS.items()), writer.body()
    nests = ""
    if writer.is_wild():
        given = ", ".join(PARAMETERS).replace(*source.choice([("%b", "%a"), ("%h", "%g"), ("%a", "%table")]))
        nests = f"func.func private @nests({signature}) {{\n{body}\nreturn\n}}"
        body = f"call @nests({given}) : ({', '.join(PARAMETERS.values())}) -> ()"
    results = {"%table": ROW, **{name: type for name, type in PARAMETERS.items() if type != "index"}}
    return f"""{HELPERS}{nests}
    func.func @main({signature}) -> ({", ".join(results.values())}) {{
      %table = memref.get_global @table : {ROW}
      memref.copy %b, %table : {ROW} to {ROW}
      {body}
      return {", ".join(results)} : {", ".join(results.values())}
    }}"""


def affine_inputs(source):
    """Three lists of arguments, of which one has a size of zero."""
    numbers = np.random.default_rng(source.getrandbits(32))
    shapes = [24, 24, (10, 10), (10, 10), LARGEST + 2]
    sizes = [source.sample(range(1, LARGEST + 1), 2) for _ in range(2)]
    sizes.append(source.sample([0, source.randint(0, LARGEST)], 2))
    return [[*(numbers.integers(-999, 999, shape, np.int32) for shape in shapes), *each] for each in sizes]
