"""Random programs of index arithmetic, loops and conditionals, in shapes that the rewrite rules look for."""

from itertools import count

DIVISIONS = ("floordiv", "ceildiv", "mod")


def affine_text(random, dims, symbols=(), depth=3, semi_affine=False):
    """An expression over the given names. With `semi_affine` it also multiplies and divides by symbols."""
    if depth == 0 or random.random() < 0.1:
        return random.choice([*dims, *dims, *symbols, str(random.choice([0, 1, 2, 3, 8, -1, -4]))])
    left = affine_text(random, dims, symbols, depth - 1, semi_affine)
    number = (
        random.choice(symbols) if semi_affine and random.random() < 0.4 else random.choice([1, 2, 2, 3, 4, 4, 6, 8])
    )
    kind = random.choice(["+", "+", "-", "-", "*", "*", *DIVISIONS, "rounded"])
    if kind == "rounded":
        return random.choice([f"({left} - ({left} floordiv {number}) * {number})", f"({left} - {left} mod {number})"])
    right = affine_text(random, dims, symbols, depth - 1, semi_affine) if kind in ("+", "-") else number
    return f"({left} {kind} {right})"


class _Program:
    """Each method writes some ops and returns the new indices. `dims` are the values that affine ops may take."""

    def __init__(self, random):
        self.random, self.lines, self._numbers = random, [], count()
        self.values = ["%a", "%b", "%c0", "%c1", "%c2", "%c3"]
        self.dims = self.values.copy()
        self.conditions = ["%p", "%q", "%p", "%q", "%true", "%false"]

    def name(self):
        return f"%v{next(self._numbers)}"

    def pick(self, number=1, among=None):
        among = among or self.values
        return [self.random.choice(among[-3:] if self.random.random() < 0.4 else among) for _ in range(number)]

    def op(self, text, results=1):
        names = [self.name() for _ in range(results)]
        self.lines.append(f"{', '.join(names)} = {text}" if names else text)
        return names

    def block(self, depth, arguments=(), dims=(), ending=lambda: None):
        saved = self.values, self.dims, self.conditions
        self.values, self.dims = [*self.values, *arguments], [*self.dims, *dims]
        self.conditions = self.conditions.copy()
        for _ in range(self.random.choice([0, 1, 1, 2, 3]) if depth < 2 else 5):
            nested = (self.conditional, self.conditional, self.loop, self.while_loop, self.switch, self.region)
            affine = (self.parallel, self.affine_loop, self.affine_if)
            simple = (self.apply, self.apply, self.extremum, self.digits, self.arithmetic, self.compare, self.store)
            made = self.random.choice(nested + affine)(depth - 1) if self.random.random() < depth * 0.3 else None
            self.values += self.random.choice(simple)() if made is None else made
        ending()
        self.values, self.dims, self.conditions = saved

    def yielding(self, dialect, number, close="}"):
        def ending():
            values = f" {', '.join(self.pick(number))} : {_types(number)}" if number else ""
            self.lines += [f"{dialect}.yield{values}", close]

        return ending

    def map(self, results=1):
        texts = [affine_text(self.random, ["x", "y"], depth=self.random.randint(0, 2)) for _ in range(results)]
        return f"affine_map<(x, y) -> ({', '.join(texts)})>"

    def apply(self):
        operands = self.pick(2, self.random.choice([self.values, self.dims]))
        results = self.op(f"affine.apply {self.map()}({', '.join(operands)})")
        self.dims += results if set(operands) <= set(self.dims) else []
        return results

    def extremum(self):
        kind, map = self.random.choice(["min", "max"]), self.map(self.random.randint(1, 3))
        return self.op(f"affine.{kind} {map}({', '.join(self.pick(2))})")

    def digits(self):
        """Splits an index, joins some of the digits, and splits that again."""
        random, radices = self.random, ["1", "2", "2", "4", "%c3", "%radix"]
        basis = random.choices(radices, k=3)
        digits = self.op(f"affine.delinearize_index {self.pick()[0]} into ({', '.join(basis)}) : {_types(4)}", 4)
        first = random.randint(0, 2)
        last = random.randint(first + 1, 3)
        disjoint, bounds = random.choice(["", "disjoint"]), basis[max(first - random.randint(0, 1), 0) : last]
        chosen = ", ".join(digits[first : last + 1])
        (joined,) = self.op(f"affine.linearize_index {disjoint} [{chosen}] by ({', '.join(bounds)}) : index")
        tail = random.choice([basis[last - 1 : last], ["2", "2"], bounds])
        again = self.op(
            f"affine.delinearize_index {joined} into ({', '.join(tail)}) : {_types(len(tail) + 1)}", len(tail) + 1
        )
        return [*digits, joined, *again]

    def arithmetic(self):
        if self.random.random() < 0.3:
            return self.op(f"arith.select {self.condition()}, {', '.join(self.pick(2))} : index")
        return self.op(f"arith.{self.random.choice(['addi', 'subi'])} {', '.join(self.pick(2))} : index")

    def condition(self):
        return self.pick(1, self.conditions)[0]

    def compare(self):
        texts = [f"arith.cmpi slt, {', '.join(self.pick(2))} : index", f"arith.xori {self.condition()}, %true : i1"]
        self.conditions += self.op(self.random.choice(texts))
        return []

    def store(self):
        place = affine_text(self.random, self.pick(2, self.dims), depth=2)
        self.op(f"affine.store {self.pick()[0]}, %m[{place} mod 8] : memref<8xindex>", 0)
        return []

    def branches(self, head, dialect, depth):
        number = self.random.randint(0, 2)
        results, has_else = self.op(f"{head} -> ({_types(number)}) {{", number), number or self.random.random() < 0.5
        self.block(depth, ending=self.yielding(dialect, number, "} else {" if has_else else "}"))
        if has_else:
            self.block(depth, ending=self.yielding(dialect, number))
        return results

    def conditional(self, depth):
        return self.branches(f"scf.if {self.condition()}", "scf", depth)

    def affine_if(self, depth):
        constraint = f"{affine_text(self.random, ['x'], depth=1)} {self.random.choice(['>=', '=='])} 0"
        return self.branches(
            f"affine.if affine_set<(x) : ({constraint})>({self.pick(1, self.dims)[0]})", "affine", depth
        )

    def carrying(self, head, dialect, depth):
        number, counter = self.random.randint(0, 3), self.name()
        arguments = [self.name() for _ in range(number)]
        inits = ", ".join(f"{argument} = {self.pick()[0]}" for argument in arguments)
        carried = f"iter_args({inits}) -> ({_types(number)})" if number else ""
        results = self.op(f"{dialect}.for {counter} = {head} {carried} {{", number)
        self.block(depth, [counter, *arguments], [counter] * (dialect == "affine"), self.yielding(dialect, number))
        return results

    def range(self):
        return [self.random.choice(each) for each in (["%c0", "%c1"], ["%c1", "%c2", "%c3", "%radix"], ["%c1", "%c2"])]

    def loop(self, depth):
        return self.carrying("{} to {} step {}".format(*self.range()), "scf", depth)

    def affine_loop(self, depth):
        clipped = (
            f"min affine_map<(x) -> ({affine_text(self.random, ['x'], depth=1)}, 5)>({self.pick(1, self.dims)[0]})"
        )
        lower, upper = self.random.choice([-2, 0, 0, 2, 4]), self.random.choice([1, 2, 4, 8, clipped])
        return self.carrying(f"{lower} to {upper} step {self.random.choice([1, 1, 2, 4])}", "affine", depth)

    def while_loop(self, depth):
        counter, more, carried, number = self.name(), self.name(), [self.name(), self.name()], self.random.randint(0, 3)
        inits = ", ".join(
            f"{name} = {value}" for name, value in zip([counter, *carried], ["%c0", *self.pick(2)], strict=True)
        )
        results = self.op(f"scf.while ({inits}) : ({_types(3)}) -> ({_types(number + 1)}) {{", number + 1)
        self.lines.append(f"{more} = arith.cmpi slt, {counter}, %radix : index")
        self.conditions += [more] * 3
        names, at = [self.name() for _ in range(number + 1)], self.random.randint(0, number)

        def condition():
            self.values += self.branches(f"scf.if {more}", "scf", 0) if self.random.random() < 0.4 else []
            passed = self.pick(number) if number != 2 else self.random.sample(carried, 2)
            passed.insert(at, counter)
            self.lines += [f"scf.condition({more}) {', '.join(passed)} : {_types(number + 1)}", "} do {"]

        def repeat():
            (following,) = self.op(f"arith.addi {names[at]}, %c1 : index")
            self.lines += [f"scf.yield {', '.join([following, *self.pick(2)])} : {_types(3)}", "}"]

        self.block(depth, [counter, *carried], ending=condition)
        self.lines.append(f"^bb0({', '.join(f'{name}: index' for name in names)}):")
        self.conditions[-3:] = self.op(
            f"arith.cmpi {self.random.choice(['slt', 'sge', 'sgt'])}, {names[at]}, %radix : index"
        )
        self.block(depth, names, ending=repeat)
        self.conditions.pop()
        return results

    def switch(self, depth):
        results = self.op(f"scf.index_switch {self.pick()[0]} -> index, index case 1 {{", 2)
        for close in ("} case 2 {", "} default {", "}"):
            self.block(depth, ending=self.yielding("scf", 2, close))
        return results

    def region(self, depth):
        results, joined = self.op("scf.execute_region -> index {"), [self.name(), self.name()]
        edge = lambda label: f"^{label}({', '.join(self.pick(2))} : index, index)"  # noqa: E731
        self.lines.append(f"cf.cond_br {self.condition()}, ^left, {self.random.choice(['^right', edge('join')])}")
        for label in ("left", "right"):
            self.lines.append(f"^{label}:")
            self.block(depth, ending=lambda: self.lines.append(f"cf.br {edge('join')}"))
        self.lines.append(f"^join({joined[0]}: index, {joined[1]}: index):")
        self.block(depth, joined, ending=self.yielding("scf", 1))
        return results

    def parallel(self, depth):
        counters, (left, right, total) = [self.name(), self.name()], (self.name() for _ in range(3))
        lower, upper, step = (", ".join(pair) for pair in zip(self.range(), self.range(), strict=True))
        head = f"scf.parallel ({', '.join(counters)}) = ({lower}) to ({upper}) step ({step}) init ({self.pick()[0]})"
        results, (term,) = self.op(f"{head} -> index {{"), self.op(f"affine.apply {self.map()}({', '.join(counters)})")
        self.lines += [f"scf.reduce({term} : index) {{", f"^bb0({left}: index, {right}: index):"]
        self.lines += [f"{total} = arith.addi {left}, {right} : index", f"scf.reduce.return {total} : index", "}", "}"]
        return results


def _types(number):
    return ", ".join(["index"] * number)


def control_program(random):
    """A function that always ends, and is defined on all small inputs."""
    program = _Program(random)
    program.lines += [f"%c{number} = arith.constant {number} : index" for number in range(4)]
    program.lines += ["%true = arith.constant true", "%false = arith.constant false"]
    program.lines.append("%radix = affine.apply affine_map<(x) -> (x mod 3 + 2)>(%b)")
    program.block(2, ending=lambda: program.lines.append(f"return {', '.join(program.pick(5))} : {_types(5)}"))
    head = f"func.func @main(%a: index, %b: index, %p: i1, %q: i1, %m: memref<8xindex>) -> ({_types(5)}) {{"
    return "\n".join([head, *program.lines, "}"])
