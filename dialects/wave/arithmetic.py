"""Ops that compute on registers: elementwise ones, exchanges between lanes, and reductions."""

from __future__ import annotations

from pyopt.dialects.wave.base import DIM, EXPR_LIST, INDEXES, SIGNATURE, FixesLength, WaveOp
from pyopt.dialects.wave.expressions import OperandSymbol, PlainSymbol
from pyopt.dialects.wave.types import InRegisters, element_type, is_tensor, shape_of, shape_text
from pyopt.ir import I32, Attr, Derived, Enum, FloatType, IntegerType, Operand, Operands, OptionalAttr, Pure, Result, i1

COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


class RegisterOp(WaveOp, Pure):
    """Gives one value in registers."""

    result = Result(InRegisters)


class ElementwiseOp(RegisterOp):
    """All its operands and its result have one shape, and are spread over the threads alike."""

    def verify_types(self) -> None:
        self.check_shapes_agree([*self.operands, self.result])


class UniformOp(ElementwiseOp):
    """They also have one element type."""

    def verify_types(self) -> None:
        self.check_elements_agree([*self.operands, self.result])


class BinaryOp(UniformOp):
    lhs = Operand(InRegisters)
    rhs = Operand(InRegisters)
    syntax = f"$lhs `,` $rhs {INDEXES} {SIGNATURE}"


class Add(BinaryOp, name="wave.add"):
    """Adds elementwise."""


class Sub(BinaryOp, name="wave.sub"):
    """Subtracts elementwise."""


class Mul(BinaryOp, name="wave.mul"):
    """Multiplies elementwise."""


class Div(BinaryOp, name="wave.div"):
    """Divides elementwise; integers are signed, and round toward zero."""


class Max(BinaryOp, name="wave.max"):
    """The greater of each two elements; integers are signed, and a NaN wins."""


class Min(BinaryOp, name="wave.min"):
    """The lesser of each two elements; integers are signed, and a NaN wins."""


class UnaryOp(UniformOp):
    value = Operand(InRegisters)
    syntax = f"$value attr-dict {SIGNATURE}"


class Exp2(UnaryOp, name="wave.exp2"):
    """Two to the power of each element."""


class Reciprocal(UnaryOp, name="wave.reciprocal"):
    """One divided by each element."""

    def verify_types(self) -> None:
        self.check(isinstance(element_type(self.value), FloatType), "requires float elements")


class Select(ElementwiseOp, name="wave.select"):
    """Chooses each element from one of two values."""

    condition = Operand(InRegisters)
    lhs = Operand(InRegisters)
    rhs = Operand(InRegisters)
    syntax = f"$condition `,` $lhs `,` $rhs {INDEXES} {SIGNATURE}"

    def verify_types(self) -> None:
        self.check(element_type(self.condition) is i1, "expects a condition with i1 elements")
        self.check_elements_agree([self.lhs, self.rhs, self.result])
        self.check_lengths_agree([*self.operands, self.result])


class Cast(ElementwiseOp, name="wave.cast"):
    """Converts each element to another number type; integers are signed."""

    value = Operand(InRegisters)
    syntax = f"$value {INDEXES} `:` type($value) `to` type($result)"

    def verify_types(self) -> None:
        self.check_lengths_agree([self.value, self.result])


class ApplyExpr(ElementwiseOp, name="wave.apply_expr"):
    """Evaluates integer expressions of its operands elementwise, and may compare them or take the least or greatest."""

    arguments = Operands(InRegisters)
    combinator = OptionalAttr(Enum("wave.apply_expr_combinator", ["min", "max", *COMPARISONS], bracketed=False))
    expr = Attr(EXPR_LIST)
    syntax = f"`(` $arguments `)` ($combinator^)? $expr {INDEXES} {SIGNATURE}"

    def verify_types(self) -> None:
        count, compares = len(self.expr.results), self.combinator in COMPARISONS
        self.check(self.expr.has_only(PlainSymbol, OperandSymbol), "may use only #wave.symbol and #wave.operand")
        self.check(isinstance(element_type(self.result), IntegerType), "operates on integers only")
        self.check_elements_agree(self.operands if compares else [*self.operands, self.result])
        if compares:
            self.check(count == 2, f"compares exactly two expressions, but has {count}")
        else:
            self.check(count, "needs an expression")
            self.check(count == 1 or self.combinator, f"needs a combinator for its {count} expressions")

    def verify(self) -> None:
        used = {symbol.number for symbol in self.expr.symbols if isinstance(symbol, OperandSymbol)}
        last = max(used, default=-1)
        self.check(last < len(self.operands), f"uses operand #{last}, but has {len(self.operands)} operands")
        for number in sorted({*range(len(self.operands))} - used):
            self.warn(f"operand #{number} is not used in the expression")


class Shuffle(UniformOp, name="wave.shuffle"):
    """The vector that another lane of the wave holds."""

    value = Operand(InRegisters)
    mode = Attr(Enum("wave.shuffle_mode", ["xor", "down", "up", "idx"], bracketed=False))
    offset = Attr(I32)
    width = Attr(I32)
    syntax = f"$mode $value `,` $offset `,` $width {INDEXES} {SIGNATURE}"


class Register(RegisterOp, name="wave.register"):
    """A tensor with one scalar in every element."""

    init = Operand(Derived(lambda result: getattr(result, "element", result), "result"))
    syntax = f"$init {INDEXES} `:` type($result)"

    def verify_types(self) -> None:
        self.check(not is_tensor(self.result) or shape_of(self.result) is not None, "needs a known shape")


class SelfIndex(RegisterOp, FixesLength, name="wave.self_index"):
    """The coordinates of the thread's own elements along a dimension."""

    dim = Attr(DIM)
    syntax = f"$dim {INDEXES} `:` type($result)"

    def depends_on_parent(self) -> bool:
        """Inside a `wave.iterate`, they move with its trips."""
        return True

    def verify_types(self) -> None:
        self.check(isinstance(element_type(self.result), IntegerType), "gives integer elements")
        self.check(shape_of(self.result) in (None, (self.dim,)), f"gives the shape {shape_text((self.dim,))}")

    def verify(self) -> None:
        self.check_length((self.dim,))


class ReductionOp(RegisterOp):
    """Combines `init` with all elements along the last dimension, in the wave or in the workgroup."""

    inputs = Operands(InRegisters)
    init = Operand(InRegisters)
    axis = OptionalAttr(DIM)
    scope = Attr(Enum("wave.reduction_scope", ["warp", "block"]))
    syntax = f"$inputs `init` `(` $init `)` (`along` $axis^)? $scope {INDEXES} {SIGNATURE}"

    @property
    def reduced_dim(self) -> str | None:
        shape = shape_of(self.inputs[0])
        return shape[-1] if shape else self.axis

    @property
    def kind(self) -> str:
        """As the other dialects spell it."""
        is_float = isinstance(element_type(self.result), FloatType)
        return "add" if isinstance(self, Sum) else "maximumf" if is_float else "maxsi"

    def verify_types(self) -> None:
        self.check(self.inputs, "needs at least one input")
        self.check(len({value.type for value in self.inputs}) == 1, "expects all inputs to have one type")
        self.check_elements_agree([*self.operands, self.result])
        self.check_shapes_agree([self.init, self.result])
        shape = shape_of(self.inputs[0])
        if shape is None:
            self.check(self.axis or not is_tensor(self.inputs[0]), "needs 'along' while its input's shape is unknown")
        else:
            self.check(shape, "needs a dimension to reduce")
            self.check(self.axis is None, "reduces the last dimension of a known shape, so it cannot have 'along'")
        for kept in filter(lambda dims: dims is not None, map(shape_of, (self.init, self.result))):
            self.check(self.reduced_dim not in (kept or ()), f"cannot keep the reduced dimension {self.reduced_dim}")
            if shape is not None and kept != shape[:-1]:
                raise self.error(f"expects init and result of the shape {shape_text(shape[:-1])}")


class Sum(ReductionOp, name="wave.sum"):
    """Adds up the last dimension."""


class MaxElement(ReductionOp, name="wave.max_element"):
    """The greatest element along the last dimension."""
