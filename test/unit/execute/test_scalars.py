"""Random scalar programs give the same numbers as scalars, as vectors, folded, and under mlir-runner."""

from random import Random

import pytest

import pyopt

from support import needs_llvm
from support.native import run_with_mlir_runner
from support.running import run

INTEGERS, FLOATS = ["i1", "i7", "i8", "i25", "i32", "i33", "i64", "i100"], ["f16", "f32", "f64"]
TOTAL = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui"]
DIVISIONS = ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"]
FLOAT_OPS = ["addf", "subf", "mulf", "divf", "maximumf", "minimumf", "remf"]
FLOAT_UNARY = [
    "arith.negf",
    "math.absf",
    "math.ceil",
    "math.floor",
    "math.roundeven",
    "math.round",
    "math.sqrt",
    "math.trunc",
]
FLOAT_LITERALS = ["0.0", "-0.0", "1.0", "-2.5", "0.1", "3.5", "1000.0", "6.0e4", "1.0e-5"]


class Program:
    """Defined for all inputs. `shaped` turns each scalar type into the one that is computed on."""

    def __init__(self, seed, shaped="{}"):
        self.random, self.shaped, self.lines, self.outputs = Random(seed), shaped.format, [], []
        self.values = {type: [] for type in INTEGERS + FLOATS}
        for type in INTEGERS:
            half = 1 << int(type[1:]) - 1
            self.values[type] = [
                self.constant(n, type)
                for n in (0, -1, -half, half - 1, *(self.random.randrange(-half, half) for _ in range(3)))
            ]
        for type in FLOATS:
            self.values[type] = [self.constant(literal, type) for literal in FLOAT_LITERALS]
        for _ in range(120):
            text, type = self.random.choice([self.integer_op, self.integer_op, self.float_op, self.cast])()
            self.values[type].append(self.emit(text))
            self.outputs += self.as_words(self.values[type][-1], type)

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def constant(self, literal, type):
        return self.emit(
            f"arith.constant {literal if self.shaped(type) == type else f'dense<{literal}>'} : {self.shaped(type)}"
        )

    def convert(self, name, value, source, target):
        return (
            self.emit(f"arith.{name} {value} : {self.shaped(source)} to {self.shaped(target)}")
            if source != target
            else value
        )

    def integer_op(self):
        type = self.random.choice(INTEGERS[1:])
        a, b, shaped = *self.random.choices(self.values[type], k=2), self.shaped(type)
        name = self.random.choice(
            [*TOTAL, *DIVISIONS, "shli", "shrsi", "shrui", "cmpi", "cmpi", "select", "ctlz", "ctpop"]
        )
        if name in DIVISIONS:  # by an even number that is not zero, which cannot overflow
            even = self.emit(f"arith.andi {b}, {self.constant(-2, type)} : {shaped}")
            b = self.emit(f"arith.ori {even}, {self.constant(2, type)} : {shaped}")
        elif name.startswith("sh"):
            b = self.emit(f"arith.remui {b}, {self.constant(int(type[1:]), type)} : {shaped}")
        elif name == "cmpi":
            return f"arith.cmpi {self.random.choice(['eq', 'slt', 'sge', 'ult', 'ugt'])}, {a}, {b} : {shaped}", "i1"
        elif name == "select":
            return (
                f"arith.select {self.random.choice(self.values['i1'])}, {a}, {b} : {self.shaped('i1')}, {shaped}",
                type,
            )
        return (f"math.{name} {a} : {shaped}" if name.startswith("ct") else f"arith.{name} {a}, {b} : {shaped}"), type

    def float_op(self):
        type = self.random.choice(FLOATS)
        a, b, shaped = *self.random.choices(self.values[type], k=2), self.shaped(type)
        predicate = self.random.choice(["oeq", "olt", "one", "ord", "uge", "une", "uno"])
        options = [(f"arith.{name} {a}, {b} : {shaped}", type) for name in self.random.choices(FLOAT_OPS, k=3)]
        options += [
            (f"{self.random.choice(FLOAT_UNARY)} {a} : {shaped}", type),
            (f"arith.cmpf {predicate}, {a}, {b} : {shaped}", "i1"),
        ]
        return self.random.choice(options)

    def cast(self):
        kind = self.random.choice([INTEGERS, INTEGERS, FLOATS[:2], FLOATS[1:], None])
        source, target = (
            self.random.sample(kind, 2) if kind else (self.random.choice(INTEGERS[:-1]), self.random.choice(FLOATS[1:]))
        )
        widens = int(target[1:]) > int(source[1:])
        names = (
            ["sitofp", "uitofp"]
            if not kind
            else ["extf" if widens else "truncf"]
            if source[0] == "f"
            else ["extsi", "extui"]
            if widens
            else ["trunci"]
        )
        value = self.random.choice(self.values[source])
        return f"arith.{self.random.choice(names)} {value} : {self.shaped(source)} to {self.shaped(target)}", target

    def as_words(self, value, type):
        """The value's bits as i64s; any NaN as zero, since its sign and payload are free."""
        if type in FLOATS:
            is_nan = self.emit(f"arith.cmpf uno, {value}, {value} : {self.shaped(type)}")
            value = self.emit(
                f"arith.select {is_nan}, {self.values[type][0]}, {value} : {self.shaped('i1')}, {self.shaped(type)}"
            )
            value, type = self.convert("bitcast", value, type, f"i{type[1:]}"), f"i{type[1:]}"
        if type != "i100":
            return [self.convert("extsi", value, type, "i64")]
        high = self.emit(f"arith.shrsi {value}, {self.constant(64, type)} : {self.shaped(type)}")
        return [self.convert("trunci", part, type, "i64") for part in (value, high)]

    def returning(self):
        types = ", ".join([self.shaped("i64")] * len(self.outputs))
        return "\n".join(
            [f"func.func @main() -> ({types}) {{", *self.lines, f"return {', '.join(self.outputs)} : {types}", "}"]
        )

    def printing(self):
        prints = [f"vector.print {value} : {self.shaped('i64')}" for value in self.outputs]
        return "\n".join(["func.func @main() {", *self.lines, *prints, "return", "}"])


@pytest.mark.parametrize("seed", range(12))
def test_scalars_vectors_and_folds_agree(seed):
    expected = run(Program(seed).returning())
    on_vectors = Program(seed, "vector<2x{}>").returning()
    assert run(on_vectors) == [[number] * 2 for number in expected]
    assert run(Program(seed).returning(), pipeline="canonicalize,cse") == expected
    assert run(on_vectors, pipeline="canonicalize") == [[number] * 2 for number in expected]


@needs_llvm
@pytest.mark.parametrize("seed", range(12))
def test_mlir_runner_agrees(seed):
    text, printed = Program(seed, "vector<2x{}>" if seed % 2 else "{}").printing(), []
    pyopt.run(pyopt.parse(text), write=printed.append)
    assert "".join(printed).splitlines() == run_with_mlir_runner(text).splitlines()


@pytest.mark.parametrize(
    ("type", "mode", "number", "rounded"),
    [
        ("bf16", "", 1 + 2**-8 + 2**-40, 1 + 2**-7),
        ("bf16", "", 1 + 2**-8, 1.0),
        ("tf32", "", 1 + 3 * 2**-11, 1 + 2**-9),
        ("f8E4M3FN", "", 2**-10 * 1.01, 2**-9),
        ("f4E2M1FN", "", 5.5, 6.0),
        ("f16", "toward_zero", 1e9, 65504.0),
        ("f16", "upward", 1.0001, 1 + 2**-10),
        ("f16", "downward", -1.0001, -1 - 2**-10),
        ("f16", "to_nearest_away", 1 + 2**-11, 1 + 2**-10),
    ],
)
def test_floats_are_rounded_once(type, mode, number, rounded):
    for shaped, wrap in (("{}", float), ("tensor<1x{}>", lambda x: [x])):
        wide, narrow = shaped.format("f64"), shaped.format(type)
        ops = f"%0 = arith.truncf %x {mode} : {wide} to {narrow} %1 = arith.extf %0 : {narrow} to {wide}"
        assert run(f"func.func @main(%x: {wide}) -> {wide} {{ {ops} return %1 : {wide} }}", wrap(number)) == [
            wrap(rounded)
        ]
