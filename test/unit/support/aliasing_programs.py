"""Random programs on tensors that share destinations, slices and loops as awkwardly as they can."""

import random

WHOLE, HALF, GRID, OPEN = "tensor<8xi32>", "tensor<4xi32>", "tensor<2x4xi32>", "tensor<?xi32>"
# A tensor of the open type always has four elements.
LENGTHS = {WHOLE: 8, HALF: 4, OPEN: 4}
IDENTITY = "affine_map<(i) -> (i)>"


class Scope:
    """The values that can be used at some point, by type. An "index" is between 0 and 3."""

    def __init__(self, outer=None):
        self.values = {type_: [*names] for type_, names in outer.values.items()} if outer else {}
        # Tensors with undefined elements, which may only be overwritten.
        self.scratch = [*outer.scratch] if outer else []
        # (source, slice text, type) of the slices that have been taken.
        self.slices = [*outer.slices] if outer else []

    def add(self, name, type_):
        self.values.setdefault(type_, []).append(name)
        return name


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.count = self.depth = 0
        self.functions = []
        self.scope = Scope()
        # Each program has its own mix, so that rare ops meet each other.
        self.weights = [weight * self.random.choice((0, 1, 1, 4)) + 0.01 for weight in STEPS.values()]

    def name(self, sigil="%v"):
        self.count += 1
        return f"{sigil}{self.count}"

    def emit(self, text, type_=None):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return self.scope.add(name, type_) if type_ else name

    def pick(self, type_):
        """Mostly a recent value."""
        names = self.scope.values.get(type_)
        if not names:
            return self.constant(type_)
        return (
            names[-1 - min(int(self.random.expovariate(0.5)), len(names) - 1)]
            if self.chance(0.7)
            else self.random.choice(names)
        )

    def chance(self, probability):
        return self.random.random() < probability

    def flat_type(self):
        return self.random.choice((WHOLE, WHOLE, WHOLE, HALF, HALF, OPEN))

    def some_types(self):
        return [self.flat_type() for _ in range(self.random.randint(1, 3))]

    def picks(self, types):
        return ", ".join([self.pick(type_) for type_ in types])

    def destination(self, type_):
        """Something to overwrite."""
        scratch = [name for name, its_type in self.scope.scratch if its_type == type_]
        if self.chance(0.5):
            return self.pick(type_)
        if scratch and self.chance(0.7):
            return self.random.choice(scratch)
        name = self.emit(f"tensor.empty({'%c4' * (type_ == OPEN)}) : {type_}")
        self.scope.scratch.append((name, type_))
        return name

    # Straight-line ops.

    def constant(self, type_=None):
        type_ = type_ or self.flat_type()
        if type_ == OPEN:
            return self.emit(f"tensor.cast {self.pick(HALF)} : {HALF} to {OPEN}", OPEN)
        if type_ == GRID:
            return self.emit(f"arith.constant dense<7> : {GRID}", GRID)
        numbers = [self.random.randrange(100) for _ in range(LENGTHS[type_])]
        return self.emit(f"arith.constant dense<{numbers}> : {type_}", type_)

    def fill(self, type_=None, dest=None):
        type_ = type_ or self.flat_type()
        dest = dest or self.destination(type_)
        return self.emit(f"linalg.fill ins({self.pick('i32')} : i32) outs({dest} : {type_}) -> {type_}", type_)

    def add(self, type_=None, dest=None):
        type_ = type_ or self.flat_type()
        inputs, dest = self.picks([type_] * 2), dest or self.destination(type_)
        return self.emit(f"linalg.add ins({inputs} : {type_}, {type_}) outs({dest} : {type_}) -> {type_}", type_)

    def accumulate(self, type_=None, dest=None):
        """Reads its output, and perhaps its input backwards."""
        type_ = type_ or self.flat_type()
        read = IDENTITY if type_ == OPEN or self.chance(0.5) else f"affine_map<(i) -> ({LENGTHS[type_] - 1} - i)>"
        return self.emit(
            f'linalg.generic {{indexing_maps = [{read}, {IDENTITY}], iterator_types = ["parallel"]}} '
            f"ins({self.pick(type_)} : {type_}) outs({dest or self.pick(type_)} : {type_}) {{\n"
            "^bb0(%x: i32, %y: i32):\n%z = arith.muli %y, %three : i32\n%w = arith.subi %z, %x : i32\n"
            f"linalg.yield %w : i32\n}} -> {type_}",
            type_,
        )

    def insert(self, type_=None, dest=None):
        type_ = type_ or self.flat_type()
        dest = dest or self.pick(type_)
        return self.emit(f"tensor.insert {self.pick('i32')} into {dest}[{self.pick('index')}] : {type_}", type_)

    def update(self, type_, dest):
        return self.random.choice((self.fill, self.add, self.accumulate, self.insert))(type_, dest)

    def extract(self):
        type_ = self.flat_type()
        element = self.emit(f"tensor.extract {self.pick(type_)}[{self.pick('index')}] : {type_}")
        scaled = self.emit(f"arith.muli {self.scope.values['i32'][-1]}, %three : i32")
        self.emit(f"arith.addi {scaled}, {element} : i32", "i32")

    def slice_text(self, type_):
        offset, stride = self.random.choice(((0, 1), (4, 1), (2, 1), (1, 2), (self.pick("index"), 1)))
        return f"[{offset}] [{'%c4' if type_ == OPEN else 4}] [{stride}]"

    def extract_slice(self):
        type_, source = self.random.choice((HALF, HALF, OPEN)), self.pick(WHOLE)
        text = self.slice_text(type_)
        self.scope.slices.append((source, text, type_))
        return self.emit(f"tensor.extract_slice {source}{text} : {WHOLE} to {type_}", type_)

    def insert_slice(self, part=None):
        if part or (self.scope.slices and self.chance(0.6)):
            dest, text, type_ = self.scope.slices[-1] if part else self.random.choice(self.scope.slices)
        else:
            dest, text, type_ = self.pick(WHOLE), self.slice_text(HALF), HALF
        self.emit(f"tensor.insert_slice {part or self.pick(type_)} into {dest}{text} : {type_} into {WHOLE}", WHOLE)

    def update_slice(self):
        part = self.extract_slice()
        taken = self.scope.slices[-1]
        part = self.update(taken[2], part)
        self.steps(1)
        self.scope.slices.append(taken)
        self.insert_slice(part)

    def select(self):
        type_ = self.flat_type()
        self.emit(f"arith.select {self.pick('i1')}, {self.picks([type_] * 2)} : {type_}", type_)

    def compare(self):
        self.emit(f"arith.trunci {self.pick('i32')} : i32 to i1", "i1")

    def reshape(self):
        match self.random.randrange(5):
            case 0:
                self.emit(
                    f"tensor.expand_shape {self.pick(WHOLE)} [[0, 1]] output_shape [2, 4] : {WHOLE} into {GRID}", GRID
                )
            case 1:
                self.emit(f"tensor.collapse_shape {self.pick(GRID)} [[0, 1]] : {GRID} into {WHOLE}", WHOLE)
            case 2:
                self.emit(f"tensor.cast {self.pick(OPEN)} : {OPEN} to {HALF}", HALF)
            case 3:
                self.constant(OPEN)
            case 4:
                square = "tensor<2x2xi32>"
                part = self.emit(f"tensor.extract_slice {self.pick(GRID)}[0, 1] [2, 2] [1, 1] : {GRID} to {square}")
                self.emit(f"tensor.collapse_shape {part} [[0, 1]] : {square} into {HALF}", HALF)

    def make(self):
        match self.random.randrange(4):
            case 0:
                self.emit(f"tensor.concat dim(0) {self.picks([HALF] * 2)} : ({HALF}, {HALF}) -> {WHOLE}", WHOLE)
            case 1:
                body = f"{{\n^bb0(%i: index):\ntensor.yield {self.pick('i32')} : i32\n}}"
                self.emit(f"tensor.pad {self.pick(HALF)} low[1] high[3] {body} : {HALF} to {WHOLE}", WHOLE)
            case 2:
                body = f"%x = tensor.extract {self.pick(WHOLE)}[%i] : {WHOLE}\ntensor.yield %x : i32"
                self.emit(f"tensor.generate {{\n^bb0(%i: index):\n{body}\n}} : {HALF}", HALF)
            case 3:
                self.emit(f"arith.xori {self.picks([WHOLE] * 2)} : {WHOLE}", WHOLE)

    def transfer(self):
        source, dest = self.flat_type(), self.flat_type()
        read = self.emit(
            f"vector.transfer_read {self.pick(source)}[{self.pick('index')}], %three : {source}, vector<4xi32>"
        )
        self.emit(
            f"vector.transfer_write {read}, {self.pick(dest)}[{self.pick('index')}] : vector<4xi32>, {dest}", dest
        )

    # Ops with regions.

    def steps(self, most):
        for _ in range(self.random.randint(0, most)):
            (step,) = self.random.choices([*STEPS], self.weights)
            if self.depth < 2 or step not in NESTING:
                step(self)

    def body(self, arguments, types, end):
        """Random ops on `arguments`, then `end`, in which {} stands for values of `types`."""
        outer, self.scope = self.scope, Scope(self.scope)
        self.depth += 1
        for name, type_ in arguments:
            self.scope.add(name, type_)
        self.steps(3 - self.depth)
        carried = [name for name, type_ in arguments if type_ != "index"]
        values = []
        for at, type_ in enumerate(types):
            in_place = (
                type_ != "i32" and len(carried) == len(types) and (carried[at], type_) in arguments and self.chance(0.6)
            )
            values.append(self.update(type_, carried[at]) if in_place else self.pick(type_))
        self.steps(1)
        self.lines.append(end.replace("{}", f"{', '.join(values)} : {', '.join(types)}"))
        self.scope = outer
        self.depth -= 1

    def open(self, text, types):
        """Starts an op with results, and gives them; `close` makes them visible."""
        results = self.arguments(types)
        self.lines.append(f"{', '.join(name for name, _ in results)} = {text}")
        return results

    def close(self, results):
        for name, type_ in results:
            self.scope.add(name, type_)

    def arguments(self, types):
        return [(self.name(), type_) for type_ in types]

    def assignments(self, arguments):
        return ", ".join([f"{name} = {self.pick(type_)}" for name, type_ in arguments])

    def conditional(self):
        types = [*self.some_types(), "i32"]
        if self.chance(0.8):
            results, middle = self.open(f"scf.if {self.pick('i1')} -> ({', '.join(types)}) {{", types), "else"
        else:
            results = self.open(f"scf.index_switch {self.pick('index')} -> {', '.join(types)} case 1 {{", types)
            middle = "default"
        self.body([], types, f"scf.yield {{}}\n}} {middle} {{")
        self.body([], types, "scf.yield {}\n}")
        self.close(results)

    def counted_loop(self):
        types, counter = [*self.some_types(), "i32"], self.name()
        arguments = self.arguments(types)
        dialect, bounds = self.random.choice(
            (("scf", f"%c0 to {self.pick('index')} step %c1"), ("scf", "%c0 to %c3 step %c1"), ("affine", "0 to 2"))
        )
        head = f"{dialect}.for {counter} = {bounds} iter_args({self.assignments(arguments)}) -> ({', '.join(types)}) {{"
        results = self.open(head, types)
        self.body([(counter, "index"), *arguments], types, f"{dialect}.yield {{}}\n}}")
        self.close(results)

    def while_loop(self):
        types = [*self.some_types(), "i32"]
        passed = types if self.chance(0.7) else [*self.some_types(), "i32"]
        before, after = self.arguments(types), self.arguments(passed)
        counter, going, again, following = (self.name() for _ in range(4))
        signature = f"({', '.join(types)}, index) -> ({', '.join(passed)}, index)"
        head = f"scf.while ({self.assignments(before)}, {counter} = %c0) : {signature} {{"
        limit = self.pick("index")
        results = self.open(head, [*passed, "index"])
        self.lines.append(f"{going} = arith.cmpi slt, {counter}, {limit} : index")
        self.body(before, passed, f"scf.condition({going}) {{}}, index\n}} do {{")
        self.lines[-1] = self.lines[-1].replace(" : ", f", {counter} : ", 1)
        self.lines.append(f"^bb0({_typed(after)}, {again}: index):\n{following} = arith.addi {again}, %c1 : index")
        self.body(after, types, "scf.yield {}, index\n}")
        self.lines[-1] = self.lines[-1].replace(" : ", f", {following} : ", 1)
        self.close(results)

    def parallel_loop(self):
        """Each trip replaces its own half of the output."""
        counter, shared, offset, part = (self.name() for _ in range(4))
        results = self.open(
            f"scf.forall ({counter}) in (2) shared_outs({shared} = {self.pick(WHOLE)}) -> {WHOLE} {{", [WHOLE]
        )
        self.lines.append(f"{offset} = arith.muli {counter}, %c4 : index")
        self.lines.append(f"{part} = tensor.extract_slice {shared}[{offset}] [4] [1] : {WHOLE} to {HALF}")
        self.body([(counter, "index"), (part, HALF)], [HALF], "{}")
        value = self.lines.pop().partition(" ")[0]
        insert = f"tensor.parallel_insert_slice {value} into {shared}[{offset}] [4] [1] : {HALF} into {WHOLE}"
        self.lines.append(f"scf.forall.in_parallel {{\n{insert}\n}}\n}}")
        self.close(results)

    def branches(self):
        """A diamond of blocks, which may be gone through several times."""
        types = [*self.some_types(), "i32"]
        head, left, right, join, done = (self.name("^b") for _ in range(5))
        at_head, at_join = self.arguments(types), self.arguments(types)
        counter, following, going = (self.name() for _ in range(3))
        inits, condition, limit, listed = self.picks(types), self.pick("i1"), self.pick("index"), ", ".join(types)
        results = self.open(f"scf.execute_region -> ({listed}) {{", types)
        outer, self.scope = self.scope, Scope(self.scope)
        self.lines.append(f"cf.br {head}(%c0, {inits} : index, {listed})\n{head}({counter}: index, {_typed(at_head)}):")
        self.close(at_head)
        self.lines.append(f"cf.cond_br {condition}, {left}, {right}\n{left}:")
        self.body([], types, f"cf.br {join}({{}})\n{right}:")
        self.body([], types, f"cf.br {join}({{}})\n{join}({_typed(at_join)}):")
        self.close(at_join)
        self.lines.append(f"{following} = arith.addi {counter}, %c1 : index")
        self.lines.append(f"{going} = arith.cmpi slt, {following}, {limit} : index")
        self.body([], types, f"cf.cond_br {going}, {head}({following}, {{}}), {done}\n{done}:")
        self.lines[-1] = self.lines[-1].replace(" : ", " : index, ", 1)
        self.body([], types, "scf.yield {}\n}")
        self.scope = outer
        self.close(results)

    # Functions.

    def call(self, function=None, fuel=None):
        if not function and not self.functions:
            return
        name, inputs, outputs = function or self.random.choice(self.functions)
        arguments = f"{self.picks(inputs[:-3])}, {fuel or self.pick('index')}, {self.picks(inputs[-2:])}"
        self.close(
            self.open(f"func.call @{name}({arguments}) : ({', '.join(inputs)}) -> ({', '.join(outputs)})", outputs)
        )

    def recurse(self, function, fuel):
        """Calls the function itself with less fuel, if some is left."""
        types = function[2]
        going, less = self.emit(f"arith.cmpi sgt, {fuel}, %c0 : index"), self.emit(f"arith.subi {fuel}, %c1 : index")
        results = self.open(f"scf.if {going} -> ({', '.join(types)}) {{", types)
        outer, self.scope = self.scope, Scope(self.scope)
        self.call(function, less)
        self.body([], types, "scf.yield {}\n} else {")
        self.scope = outer
        self.body([], types, "scf.yield {}\n}")
        self.close(results)

    def function(self, name, tensors, length):
        inputs, outputs = [*tensors, "index", "i1", "i32"], [*self.some_types(), "i32"]
        arguments, self.scope = self.arguments(inputs), Scope()
        marks = [" {bufferization.writable = false}" * ("tensor" in type_ and self.chance(0.2)) for type_ in inputs]
        listed = ", ".join(f"{name}: {type_}{mark}" for (name, type_), mark in zip(arguments, marks, strict=True))
        self.lines.append(f"func.func {'private ' * (name != 'main')}@{name}({listed}) -> ({', '.join(outputs)}) {{")
        self.lines += [f"%c{number} = arith.constant {number} : index" for number in range(5)]
        self.lines.append("%three = arith.constant 3 : i32")
        self.close([("%c0", "index"), ("%c2", "index"), ("%three", "i32"), *arguments])
        self.steps(length)
        if name != "main" and self.chance(0.2):
            self.recurse((name, inputs, outputs), arguments[-3][0])
        self.steps(length)
        if name == "main" and self.functions:
            self.call(self.functions[-1])
            self.steps(2)
        results = f"{self.picks(outputs[:-1])}, {self.scope.values['i32'][-1]}"
        self.lines.append(f"return {results} : {', '.join(outputs)}\n}}")
        self.functions.append((name, inputs, outputs))


def _typed(arguments):
    return ", ".join(f"{name}: {type_}" for name, type_ in arguments)


NESTING = {
    Generator.conditional: 2,
    Generator.counted_loop: 3,
    Generator.while_loop: 1,
    Generator.parallel_loop: 1,
    Generator.branches: 1,
}
STEPS = {
    Generator.constant: 1,
    Generator.fill: 3,
    Generator.add: 3,
    Generator.accumulate: 3,
    Generator.insert: 3,
    Generator.extract: 4,
    Generator.extract_slice: 3,
    Generator.insert_slice: 3,
    Generator.update_slice: 2,
    Generator.select: 1,
    Generator.compare: 1,
    Generator.reshape: 2,
    Generator.make: 1,
    Generator.transfer: 1,
    Generator.call: 3,
    **NESTING,
}


def random_program(seed):
    """Its `@main` takes two tensors of 8 and one of 4 numbers, an index from 0 to 3, an i1 and an i32."""
    generator = Generator(seed)
    for number in range(generator.random.choice((0, 0, 0, 1, 1, 2))):
        generator.function(f"helper{number}", generator.some_types(), 2)
    generator.function("main", [WHOLE, WHOLE, HALF], generator.random.choice((3, 4, 4, 7)))
    return "\n".join(generator.lines)
