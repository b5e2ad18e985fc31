"""Replaces each run of ring ops in a block by one call, which computes them all limb by limb."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from pyopt.dialects import builtin, polynomial, tensor
from pyopt.dialects.polynomial import exact, polynomial_of
from pyopt.ir import (
    UNIT,
    Builder,
    Elementwise,
    IntegerType,
    IRError,
    Loop,
    Op,
    SymbolTable,
    TensorType,
    Type,
    Value,
)
from pyopt.passes.polynomial.code.library import Library, Plan
from pyopt.passes.polynomial.code.targets import Target
from pyopt.passes.polynomial.coefficients import coefficients_type, from_storage, storage_of, stored_type
from pyopt.passes.polynomial.containers import expanding
from pyopt.passes.polynomial.graph.planning import Output, planned_steps
from pyopt.passes.polynomial.graph.products import stays_in_ring
from pyopt.passes.polynomial.graph.steps import Buffer, place_rows
from pyopt.passes.polynomial.graph.tracing import ANY_ORDER, Trace, has_limbs, is_small, moved_elements
from pyopt.passes.polynomial.loops import scalarize_all
from pyopt.passes.polynomial.runs import Run, blocks_with, runs

# Number by number, fewer products than this are not worth taking the limbs apart for.
_FEWEST_PRODUCTS = 64


def needs_kernels(op: Op) -> bool:
    """Sums, and products that LLVM vectorizes by itself, are quickest on the coefficients as they lie."""
    type = polynomial_of(op.results[0].type)
    if isinstance(op, polynomial.MulScalar) or (isinstance(op, polynomial.Mul) and type.form == "eval"):
        moduli = type.ring.moduli
        return type.ring.degree >= _FEWEST_PRODUCTS and (len(moduli) > 1 or moduli[0] >> 31 > 0)
    return isinstance(
        op, polynomial.Mul | polynomial.TransformOp | polynomial.ModSwitch | polynomial.ApplyCoefficientwise
    )


class _OnManyPolynomials(Run):
    """Elementwise ops on tensors of one shape, which are too large to follow element by element."""

    def __init__(self) -> None:
        super().__init__()
        self._tensors: set[Value] = set()

    def takes(self, op: Op) -> bool:
        if op.dialect != "polynomial" or not isinstance(op, Elementwise) or isinstance(op, polynomial.Eval):
            return False
        type = op.results[0].type
        if not isinstance(type, TensorType) or is_small(type) or not has_limbs(type):
            return False
        if self.ops and self._tensors.isdisjoint(op.operands):
            first = next(iter(self.ops)).results[0].type.expect(TensorType)
            if not type.is_static or type.shape != first.shape:
                return False
        self._tensors.update(each for each in (*op.operands, *op.results) if isinstance(each.type, TensorType))
        return True


class _Traced(Run):
    def __init__(self, target: Target) -> None:
        super().__init__()
        self.trace = Trace(target)

    def looks_through(self, op: Op) -> bool:
        """A constant in evaluation form stays, since its lowering may have to warn."""
        return op.result.type.form == "coeff" if isinstance(op, polynomial.Constant) else bool(moved_elements(op))

    def takes(self, op: Op) -> bool:
        if not self.trace.has_rule(op):
            return self.feeds(op) and bool(moved_elements(op))
        # If the op is at fault, its own lowering says so.
        with suppress(IRError):
            self.trace.read(op)
            return True
        return False


class Fusion:
    """Works on a module whose types are not converted yet, so its calls stand between casts."""

    def __init__(self, target: Target) -> None:
        self._target, self._types = target, expanding(coefficients_type)
        self._libraries: dict[Op, Library] = {}

    def run(self, root: Op) -> None:
        for block in blocks_with(root, "polynomial"):
            for many in runs(block, _OnManyPolynomials):
                if any(map(needs_kernels, many.ops)):
                    many.replace(partial(scalarize_all, [*many.ops]))
        self._transform_outside_loops(root)
        for block in blocks_with(root, "polynomial"):
            for run in runs(block, lambda: _Traced(self._target)):
                if any(op.dialect == "polynomial" and needs_kernels(op) for op in run.ops):
                    run.replace(partial(self._call, run.trace))

    def lower_alone(self, op: Op, b: Builder) -> Sequence[Value]:
        trace = Trace(self._target)
        trace.read(op)
        return self._call(trace, b, op.results)

    def finish(self) -> None:
        for library in self._libraries.values():
            library.finish()

    def _transform_outside_loops(self, root: Op) -> None:
        """A factor that a loop does not change is transformed where it is defined."""
        values: dict[Value, Value] = {}
        for op in root.find(polynomial.Mul):
            loop = op.enclosing(Loop)
            if loop is None or not self._has_own_transform(op.result.type):
                continue
            for at, factor in enumerate(op.operands):
                if not loop.contains(factor) and not factor.defined_by(polynomial.Constant):
                    if factor not in values:
                        values[factor] = Builder(op.loc).after(factor)(polynomial.NTT(factor, attrs={ANY_ORDER: UNIT}))
                    inverse = polynomial.INTT(values[factor], attrs={ANY_ORDER: UNIT})
                    op.set_operand(at, Builder(op.loc).before(op)(inverse))

    def _has_own_transform(self, type: Type) -> bool:
        if not is_small(type) or polynomial_of(type).form != "coeff":
            return False
        return all(stays_in_ring(self._target, limb) for limb in exact.quotients(polynomial_of(type).ring))

    def _call(self, trace: Trace, b: Builder, results: Sequence[Value]) -> list[Value]:
        module = b.anchor.enclosing(SymbolTable) if b.anchor else None
        if module is None:
            raise IRError("there is no module to hold a helper function", b.loc)
        if module not in self._libraries:
            self._libraries[module] = Library(module, self._target)
        types = [stored_type(self._types(each.type)) for each in results]
        buffers = [Buffer(each.element.expect(IntegerType).width, each.element_count) for each in types]
        outputs = [
            Output(buffer, at * len(limbs) * limbs[0].size, limbs)
            for buffer, result in zip(buffers, results, strict=True)
            for at, limbs in enumerate(trace.elements(result))
        ]
        steps = planned_steps(trace.graph, outputs, self._libraries[module])
        read = {row.buffer for step in steps for row in step.reads}
        inputs = {value: buffer for value, buffer in trace.inputs.items() if buffer in read}
        plan = Plan([*inputs.values()], buffers, place_rows(steps), steps)
        computed = self._libraries[module].call(b, plan, [self._stored(b, each) for each in inputs], types)
        return [
            _cast(b, from_storage(b, new, self._types(old.type)), old.type)
            for old, new in zip(results, computed, strict=True)
        ]

    def _stored(self, b: Builder, value: Value) -> Value:
        if isinstance(value.type.scalar, polynomial.PolynomialType):
            return storage_of(b, _cast(b, value, self._types(value.type)))
        return storage_of(b, b(tensor.FromElements.of([value])))


def _cast(b: Builder, value: Value, type: Type) -> Value:
    return b.insert(builtin.UnrealizedConversionCast([value], outputs=[type])).results[0]
