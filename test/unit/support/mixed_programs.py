"""Random programs in which tensors and buffers are made from one another, and buffers have many names."""

from support.aliasing_programs import HALF, IDENTITY, NESTING, OPEN, STEPS, WHOLE, Generator

LONG, SHORT, VIEW = "memref<8xi32>", "memref<4xi32>", "memref<4xi32, strided<[?], offset: ?>>"
TENSOR_OF = {LONG: WHOLE, SHORT: HALF, VIEW: HALF}


class MixedGenerator(Generator):
    """Every buffer in scope is initialised, writable and never freed; the others are used on the spot."""

    def __init__(self, seed):
        super().__init__(seed)
        self.weights = [weight * self.random.choice((0, 1, 1, 4)) + 0.01 for weight in MIXED_STEPS.values()]

    def steps(self, most):
        for _ in range(self.random.randint(0, most)):
            (step,) = self.random.choices([*MIXED_STEPS], self.weights)
            if self.depth < 2 or step not in NESTING:
                step(self)
        if self.chance(0.4):
            self.show()

    def buffer_type(self):
        return self.random.choice((LONG, LONG, SHORT, VIEW))

    def some_types(self):
        return [self.buffer_type() if self.chance(0.3) else each for each in super().some_types()]

    def constant(self, type_=None):
        return self.new_buffer(type_) if type_ in TENSOR_OF else super().constant(type_)

    def update(self, type_, dest):
        if type_ not in TENSOR_OF:
            return super().update(type_, dest)
        self.store(type_, dest)
        return dest

    # Names for buffers.

    def new_buffer(self, type_=None):
        type_ = type_ or self.buffer_type()
        if type_ == VIEW:
            return self.view()
        if self.chance(0.3):
            return self.emit(f"memref.get_global @global{type_[7]} : {type_}", type_)
        buffer = self.emit(f"memref.alloc() : {type_}")
        self.lines.append(f"linalg.fill ins({self.pick('i32')} : i32) outs({buffer} : {type_})")
        return self.scope.add(buffer, type_)

    def view(self):
        if self.chance(0.3):
            return self.emit(f"memref.cast {self.pick(SHORT)} : {SHORT} to {VIEW}", VIEW)
        return self.emit(f"memref.subview {self.pick(LONG)}[{self.pick('index')}] [4] [%c1] : {LONG} to {VIEW}", VIEW)

    def select_buffer(self):
        type_ = self.buffer_type()
        self.emit(f"arith.select {self.pick('i1')}, {self.picks([type_] * 2)} : {type_}", type_)

    # Accesses.

    def load(self, type_=None, buffer=None):
        type_ = type_ or self.buffer_type()
        element = self.emit(f"memref.load {buffer or self.pick(type_)}[{self.pick('index')}] : {type_}")
        scaled = self.emit(f"arith.muli {self.scope.values['i32'][-1]}, %three : i32")
        self.emit(f"arith.addi {scaled}, {element} : i32", "i32")

    def store(self, type_=None, buffer=None):
        type_ = type_ or self.buffer_type()
        buffer, value = buffer or self.pick(type_), self.pick("i32")
        fill = f"linalg.fill ins({value} : i32) outs({buffer} : {type_})"
        self.lines.append(
            fill if self.chance(0.5) else f"memref.store {value}, {buffer}[{self.pick('index')}] : {type_}"
        )

    def show(self):
        type_ = self.random.choice((WHOLE, HALF, LONG, SHORT, VIEW))
        lanes = f"vector<{8 if type_ in (WHOLE, LONG) else 4}xi32>"
        value = self.emit(f"vector.transfer_read {self.pick(type_)}[%c0], %three : {type_}, {lanes}")
        self.lines.append(f"vector.print {value} : {lanes}")

    def load_inside(self):
        """An op on tensors whose body reads a buffer."""
        buffer, source, dest, x = self.pick(LONG), self.pick(HALF), self.destination(HALF), self.name()
        load = f"{x} = memref.load {buffer}[%i] : {LONG}"
        match self.random.randrange(3):
            case 0:
                self.emit(f"tensor.generate {{\n^bb0(%i: index):\n{load}\ntensor.yield {x} : i32\n}} : {HALF}", HALF)
            case 1:
                body = f"{{\n^bb0(%i: index):\n{load}\ntensor.yield {x} : i32\n}}"
                self.emit(f"tensor.pad {source} low[1] high[3] {body} : {HALF} to {WHOLE}", WHOLE)
            case 2:
                self.emit(
                    f'linalg.generic {{indexing_maps = [{IDENTITY}, {IDENTITY}], iterator_types = ["parallel"]}} '
                    f"ins({source} : {HALF}) outs({dest} : {HALF}) {{\n^bb0(%x: i32, %y: i32):\n"
                    f"%j = linalg.index 0 : index\n%i = arith.subi %c4, %j : index\n{load}\n"
                    f"%z = arith.addi {x}, %x : i32\nlinalg.yield %z : i32\n}} -> {HALF}",
                    HALF,
                )

    def insert_one_of_two(self):
        """An empty tensor that has the size of the slice only when it is chosen."""
        empty = self.emit(f"tensor.empty({self.pick('index')}) : {OPEN}")
        filled = self.emit(f"linalg.fill ins({self.pick('i32')} : i32) outs({empty} : {OPEN}) -> {OPEN}")
        size = self.emit(f"tensor.dim {filled}, %c0 : {OPEN}")
        fits = self.emit(f"arith.cmpi eq, {size}, %c3 : index")
        other = self.emit(f"tensor.extract_slice {self.pick(WHOLE)}[0] [%c3] [1] : {WHOLE} to {OPEN}")
        branches = " else ".join(f"{{ scf.yield {each} : {OPEN} }}" for each in (filled, other))
        part = self.emit(f"scf.if {fits} -> {OPEN} {branches}")
        self.emit(f"tensor.insert_slice {part} into {self.pick(WHOLE)}[1] [%c3] [1] : {OPEN} into {WHOLE}", WHOLE)
        self.lines.append(f"vector.print {size} : index")

    # Seams.

    def to_tensor(self, type_=None):
        type_ = type_ or self.buffer_type()
        tensor = TENSOR_OF[type_]
        return self.emit(f"bufferization.to_tensor {self.pick(type_)} : {type_} to {tensor}", tensor)

    def lend(self):
        """A buffer that only this function knows is given to one tensor, and perhaps written back."""
        buffer, flags = self.emit(f"memref.alloc() : {SHORT}"), self.random.choice(("restrict", "restrict writable"))
        self.lines.append(f"linalg.fill ins({self.pick('i32')} : i32) outs({buffer} : {SHORT})")
        tensor = self.emit(f"bufferization.to_tensor {buffer} {flags} : {SHORT} to {HALF}", HALF)
        for _ in range(self.random.randint(1, 4)):
            match self.random.randrange(5):
                case 0 | 1:
                    tensor = self.update(HALF, tensor)
                case 2:
                    self.lines.append(self.materialization(tensor, buffer, SHORT, ""))
                case 3:
                    self.random.choice((self.load, self.store))(SHORT, buffer)
                case 4:
                    self.steps(1)
        self.load(SHORT, buffer)

    def to_buffer(self):
        type_ = self.buffer_type()
        source = self.to_tensor(type_) if self.chance(0.3) else self.pick(TENSOR_OF[type_])
        self.steps(1)
        self.emit(f"bufferization.to_buffer {source} : {TENSOR_OF[type_]} to {type_}", type_)

    def read_only(self):
        type_ = self.buffer_type()
        source = self.to_tensor(type_) if self.chance(0.3) else self.pick(TENSOR_OF[type_])
        buffer = self.emit(f"bufferization.to_buffer {source} read_only : {TENSOR_OF[type_]} to {type_}")
        self.steps(2)
        self.load(type_, buffer)

    def clone(self):
        """One of the two is freed soon."""
        type_ = self.random.choice((LONG, SHORT))
        buffer = self.emit(f"bufferization.clone {self.pick(type_)} : {type_} to {type_}")
        kept = self.chance(0.5) and self.emit(f"bufferization.clone {buffer} : {type_} to {type_}", type_)
        for _ in range(self.random.randint(0, 3)):
            self.random.choice((self.load, self.store))(type_, self.random.choice((buffer, kept, None)))
        self.lines.append(f"memref.dealloc {buffer} : {type_}")

    def materialization(self, source, buffer, type_, flag):
        operands = f"{source} in {flag} writable {buffer}"
        return f"bufferization.materialize_in_destination {operands} : ({TENSOR_OF[type_]}, {type_}) -> ()"

    def materialize(self):
        type_ = self.buffer_type()
        buffer, tensor = self.pick(type_), TENSOR_OF[type_]
        source = self.random.choice((self.fill, self.add, self.pick))(tensor)
        self.steps(1)
        self.lines.append(self.materialization(source, buffer, type_, "restrict" * self.chance(0.7)))


MIXED_STEPS = {
    **{step: weight / 2 for step, weight in STEPS.items() if step is not Generator.parallel_loop},
    Generator.call: 3,
    MixedGenerator.new_buffer: 1,
    MixedGenerator.view: 2,
    MixedGenerator.select_buffer: 1,
    MixedGenerator.load: 3,
    MixedGenerator.show: 4,
    MixedGenerator.store: 4,
    MixedGenerator.load_inside: 2,
    MixedGenerator.insert_one_of_two: 1,
    MixedGenerator.to_tensor: 4,
    MixedGenerator.lend: 2,
    MixedGenerator.to_buffer: 3,
    MixedGenerator.read_only: 2,
    MixedGenerator.clone: 2,
    MixedGenerator.materialize: 4,
}


def mixed_program(seed):
    """Its `@main` takes a tensor of 8 numbers, buffers of 8 and 4, an index from 0 to 3, an i1 and an i32."""
    generator = MixedGenerator(seed)
    generator.lines += [f'memref.global "private" @global{n} : memref<{n}xi32> = dense<{[*range(n)]}>' for n in (4, 8)]
    for number in range(generator.random.choice((0, 0, 1, 1, 2))):
        generator.function(f"helper{number}", [*generator.some_types(), generator.buffer_type()], 3)
    generator.function("main", [WHOLE, LONG, SHORT], generator.random.choice((3, 4, 4, 7)))
    return "\n".join(generator.lines)
