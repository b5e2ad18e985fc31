from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.dialects import normalform, wave
from pyopt.dialects.wave import Expr, IndexMapping
from pyopt.ir import UNIT, FunctionLike, IRError, Op, Value
from pyopt.passes.wave.dataflow import Dataflow, refuse_foreign
from pyopt.passes.wave.examples import copy_kernel
from pyopt.passes.wave.index_seeds import Seeds
from pyopt.passes.wave.index_states import (
    DEFAULT_PRIORITY,
    LEAST_MMA_PRIORITY,
    ClashError,
    Layout,
    Sizes,
    join,
    simplified,
)
from pyopt.passes.wave.stages import Stage, require_constraints
from pyopt.pipeline import Option


class InferIndexExprs(Stage, name="water-wave-infer-index-exprs"):
    """Gives every op an `index`, from the constraints and from the layouts that MMAs and writes ask for.

    It marks each kernel `pyopt.inferred`, so that the lowering checks that the indexes make a whole program.
    """

    keep_indexed = Option(False, "Leave alone a kernel in which every read and write has an index already.")
    requires = (wave.FULL_FUNC_BOUNDARY, wave.FULL_OP_TYPES)
    example = copy_kernel(requires, indexed=False)

    def transform(self, module: normalform.Module) -> Sequence[wave.WaveForm]:
        require_constraints(module)
        carriers = [op for op in (*module.ancestors(), *module.walk()) if wave.CONSTRAINTS in op.attrs]
        for carrier in carriers:
            kernel = carrier if module.contains(carrier) else module
            if not self.keep_indexed or not all(op.index for op in kernel.find(wave.AccessOp)):
                _check_constraints(carrier)
                _infer(kernel)
        return () if self.keep_indexed else (wave.INDEX_EXPRS,)


def _check_constraints(carrier: Op) -> None:
    constraints = wave.required_constraints(carrier)
    carrier.check(constraints.hardware, "needs a #wave.hardware_constraint for indexes to be inferred")
    has_waves = constraints.waves or (constraints.hardware and constraints.hardware.waves_per_block)
    carrier.check(has_waves, "needs waves_per_block or a #wave.wave_constraint for indexes to be inferred")
    carrier.check(not constraints.devices, "has a #wave.device_constraint, which index inference does not support")


def _infer(kernel: Op) -> None:
    loops = [op for op in kernel.walk(parents_last=True) if isinstance(op, wave.Iterate)]
    for loop in loops:
        _capture_outer_tensors(loop)
    layouts = _Layouts(kernel)
    layouts.seed()
    layouts.solve()
    for op in kernel.find(wave.WaveOp):
        if any(map(wave.is_tensor, op.slots)):
            layouts.annotate(op)
    for loop in loops:
        loop.dissolve_captures()
    for function in kernel.find(FunctionLike):
        if function.find(wave.WaveOp):
            function.attrs[wave.INFERRED] = UNIT


def _capture_outer_tensors(loop: wave.Iterate) -> None:
    """A tensor's index inside the loop may depend on the counter, so there it needs a value of its own."""
    outer = [value for value in loop.body.captured_values() if wave.is_tensor(value)]
    for value in outer:
        value.replace_uses(loop.body.block.add_arg(value.type, value.loc), loop.contains)
    loop.captures = [*loop.captures, *outer]


def _is_inferable(op: Op) -> bool:
    if isinstance(op, wave.MmaOp):
        return all(map(wave.is_tensor, op.slots))
    if isinstance(op, wave.ReductionOp):
        return len(op.inputs) == 1
    return isinstance(op, wave.WaveOp) and not isinstance(op, wave.Extract | wave.ExtractSlice | wave.Reshape)


class _Layouts(Dataflow[Layout]):
    def __init__(self, root: Op) -> None:
        super().__init__(root)
        # What each MMA asks of its slots.
        self._wanted: dict[Op, list[Layout]] = {}

    def layout(self, value: Value) -> Layout | None:
        state = self.states.get(value)
        return state if isinstance(state, Layout) else None

    def seed(self) -> None:
        for each in self.root.walk():
            if not _is_inferable(each) and not each.is_terminator:
                refuse_foreign(each, "indexes")
        ops = [op for op in self.root.find(wave.WaveOp) if _is_inferable(op)]
        mmas = [op for op in ops if isinstance(op, wave.MmaOp)]
        for later, mma in enumerate(reversed(mmas)):
            self._wanted[mma] = Seeds(mma).multiplied(mma, LEAST_MMA_PRIORITY + later)
        for op in ops:
            for result in filter(wave.is_tensor, op.results):
                self._join_into(op, result, self._wanted[op][-1] if op in self._wanted else Seeds(op).default(result))
        for op in ops:
            if isinstance(op, wave.MmaOp):
                for operand, layout in zip(op.operands, self._wanted[op], strict=False):
                    if not operand.defined_by(wave.MmaOp):
                        self._join_into(op, operand, layout)
            elif isinstance(op, wave.Write) and (written := Seeds(op).written(op)):
                self._join_into(op, op.value, written)
                self._join_into(op, op.memory, written)
            elif isinstance(op, wave.Iterate) and (tiling := wave.required_constraints(op).tilings.get(op.iterator)):
                tile = IndexMapping(Expr.of(wave.IterSymbol(op.iterator)) * tiling.tile, None, None)
                for _, argument in op.captured():
                    self._join_into(op, argument, Layout.seed({op.iterator: tile}, DEFAULT_PRIORITY))

    def _join_into(self, op: Op, value: Value, layout: Layout) -> None:
        dims, held = wave.shape_of(value), self.layout(value)
        if dims is None:
            return
        layout = layout.restricted(dims)
        if dims and not layout.mappings:
            return
        try:
            self.update(value, join(held, layout) if held else layout)
        except ClashError as clash:
            error = op.error(f"cannot reconcile the {clash} of '{value.type}'")
            raise error.note(f"it has {held}", value.loc).note(f"and is given {layout}", op.loc) from None

    def _flow(
        self,
        op: Op,
        source: Value,
        target: Value,
        guarded: bool = True,
        change: Callable[[Layout], Layout] | None = None,
    ) -> None:
        layout, held = self.layout(source), self.layout(target)
        if layout and not (guarded and held and _is_guarded(layout, target, held)):
            self._join_into(op, target, change(layout) if change else layout)

    def visit(self, op: Op, forward: bool) -> None:
        match op:
            case wave.Write():
                if not forward:
                    self._write(op)
            case wave.Iterate():
                self._loop(op, forward)
            case wave.Permute():
                source, target = (op.value, op.result) if forward else (op.result, op.value)
                self._flow(op, source, target, not forward, lambda layout: _permuted(layout, source, target))
            case wave.Bitcast() if wave.shape_of(op.value) != wave.shape_of(op.result):
                source, target = (op.value, op.result) if forward else (op.result, op.value)
                self._flow(op, source, target, False, lambda layout: _rescaled(op, layout, source, target))
            case wave.WaveOp() if not isinstance(op, wave.MmaOp):
                for operand in op.operands:
                    self._flow(op, *((operand, op.result) if forward else (op.result, operand)))
                if isinstance(op, wave.ReductionOp) and not forward:
                    self._flow(op, op.inputs[0], op.init)
                    self._flow(op, op.init, op.inputs[0])

    def _write(self, op: wave.Write) -> None:
        """The value and the memory share a layout, unless two MMAs want them to differ."""
        known = [layout for layout in map(self.layout, op.operands) if layout]
        if not known:
            return
        try:
            join(known[0].capped(LEAST_MMA_PRIORITY), known[-1].capped(LEAST_MMA_PRIORITY))
            joined = join(known[0], known[-1])
        except ClashError:
            return
        for value in op.operands:
            held = self.layout(value)
            if not (held and _is_guarded(held, value, joined)):
                self._join_into(op, value, joined)

    def _loop(self, op: wave.Iterate, forward: bool) -> None:
        def outside(layout: Layout) -> Layout:
            return layout.mapped(lambda mapping: mapping.substitute({wave.IterSymbol(op.iterator): 0}))

        for init, argument, yielded, result in op.carried():
            if forward:
                self._flow(op, init, argument, guarded=False)
                self._flow(op, yielded, argument, guarded=False)
                self._flow(op, init, result, guarded=False)
                self._flow(op, yielded, result, guarded=False, change=outside)
            else:
                self._flow(op, argument, init, change=outside)
                self._flow(op, result, yielded)
        for outer, argument in op.captured():
            if forward:
                self._flow(op, outer, argument, guarded=False)
            else:
                self._flow(op, argument, outer, change=outside)

    def annotate(self, op: wave.WaveOp) -> None:
        layouts = self._wanted[op][:-1] if op in self._wanted else []
        for value in op.slots[len(layouts) :]:
            layout = self.layout(value)
            if layout is None:
                error = op.error(f"gets no index for '{value.type}'")
                if isinstance(op, wave.Write) and not Seeds(op).written(op):
                    error.note("a write chooses one only if the hardware constraint has vector_shapes for it", op.loc)
                raise error
            layouts.append(layout)
        shapes = [dict(layout.vector_shape) for layout in layouts if layout.vector_shape is not None]
        op.check(len(shapes) in (0, len(layouts)), "gets a vector shape for only some of its values")
        op.index, op.vector_shape = [layout.mappings for layout in layouts], shapes or None
        if isinstance(op, wave.SelfIndex):
            _warn_of_stride(op, layouts[0].mappings[op.dim])


def _is_guarded(layout: Layout, target: Value, held: Layout) -> bool:
    """Whether a layout must stay out of `target`: it is an MMA's result, or the layout was not made for its shape."""
    if target.defined_by(wave.MmaOp):
        return True
    source, dims = layout.source, wave.shape_of(target) or ()
    return source is not None and any(
        dim not in source or (source[dim] > 1 and dim not in held.mappings) for dim in dims
    )


def _permuted(layout: Layout, source: Value, target: Value) -> Layout:
    """Strides belong to positions, so they stay where they are while the dimensions move."""
    index = dict(layout.mappings)
    for old, new in zip(wave.shape_of(source) or (), wave.shape_of(target) or (), strict=False):
        if old in index and new in index:
            index[new] = IndexMapping(index[new].start, index[new].step, layout.mappings[old].stride)
    return layout._replace(mappings=index)


def _rescaled(op: wave.Bitcast, layout: Layout, source: Value, target: Value) -> Layout:
    """The same bits, counted in the target's elements along the dimension that changes size."""
    at = op.scaled_position()
    if at is None:
        return layout
    old, new = (wave.shape_of(source) or ())[at], (wave.shape_of(target) or ())[at]
    before, after = wave.element_width(source), wave.element_width(target)

    def scaled(expr: Expr | None) -> Expr | None:
        return expr and simplified(expr * (before // after) if before > after else expr // (after // before))

    def renamed(sizes: Sizes, scale: Callable[[int], int]) -> Sizes:
        return {new if dim == old else dim: scale(size) if dim == old else size for dim, size in sizes.items()}

    def resized(sizes: Sizes | None) -> Sizes | None:
        return sizes and renamed(sizes, lambda size: max(size * before // after, 1))

    mapping = layout.mappings.get(old)
    if mapping is None or not mapping.symbols or layout.priorities[old] == DEFAULT_PRIORITY:
        return layout.restricted(layout.mappings.keys() - {old})
    if wave.GPR_NUM in mapping.symbols and before != after:
        raise IRError(f"'{op.name}' op cannot rescale an index that uses GPR_NUM", op.loc)
    moved = IndexMapping(scaled(mapping.start), scaled(mapping.step), mapping.stride)
    index = {new if dim == old else dim: moved if dim == old else each for dim, each in layout.mappings.items()}
    sizes = resized(layout.vector_shape), resized(layout.source)
    return Layout(index, renamed(layout.priorities, int), *sizes, layout.source_priority)


def _warn_of_stride(op: wave.SelfIndex, mapping: IndexMapping) -> None:
    values = wave.hyperparameters_of(op).values
    step, stride = (part.value(values) if part else None for part in (mapping.step, mapping.stride))
    if step and stride and step > 1 and stride > 1:
        op.warn(f"this index has the stride {stride}, but its {step} elements are adjacent; lowering will use stride 1")
