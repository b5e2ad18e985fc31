from __future__ import annotations

from pyopt.analysis import is_dead
from pyopt.dialects import bufferization, func
from pyopt.dialects.bufferization.buffers import BufferRewriter, BufferTypes
from pyopt.dialects.bufferization.interface import Context, Options
from pyopt.ir import BaseTensorType, FunctionLike, IRError, Op
from pyopt.ir.interfaces.functions import callees_first
from pyopt.passes.bufferize.analysis import Analysis
from pyopt.passes.bufferize.copies import insert_copies
from pyopt.passes.bufferize.flow import Flow
from pyopt.passes.bufferize.seams import Seams
from pyopt.passes.bufferize.timeline import Timeline
from pyopt.pipeline import Option, Pass
from pyopt.pipeline.options import FixedOption

LAYOUTS = ("identity-layout-map", "fully-dynamic-layout-map")


class OneShotBufferize(Pass, name="one-shot-bufferize"):
    """Turns ops on tensors into ops on buffers, writing in place wherever nothing that is still needed is lost.

    Buffers are allocated and never freed; `buffer-deallocation-pipeline` frees them.
    """

    anchor = "builtin.module"
    example = """
        func.func @f(%x: f32, %i: index) -> (f32, f32) {
          %old = tensor.splat %x : tensor<4xf32>
          %one = arith.constant 1.0 : f32
          %new = tensor.insert %one into %old[%i] : tensor<4xf32>
          %a = tensor.extract %old[%i] : tensor<4xf32>
          %b = tensor.extract %new[%i] : tensor<4xf32>
          return %a, %b : f32, f32
        }
    """

    bufferize_function_boundaries = Option(False, "Also turn the arguments and results of functions into buffers.")
    function_boundary_type_conversion = Option(
        "infer-layout-map",
        "The layout of those buffers. Inferred, arguments may have any strides and results keep their own.",
        ("infer-layout-map", *LAYOUTS),
    )
    unknown_type_conversion = Option(
        "fully-dynamic-layout-map", "The layout for a tensor from an op that stays on tensors.", LAYOUTS
    )
    allow_return_allocs_from_loops = Option(False, "Let a loop yield another buffer than the one that it was given.")
    allow_unknown_ops = Option(False, "Leave ops that cannot be bufferized on tensors, rather than fail.")
    copy_before_write = Option(False, "Skip the analysis, and give every write a new buffer.")
    dialect_filter: Option[tuple[str, ...]] = Option((), "Bufferize only the ops of these dialects.")
    buffer_alignment = Option(64, "The alignment in bytes of new buffers and constants; 0 for none.")
    use_encoding_for_memory_space = Option(False, "Take a tensor's encoding as the memory space of its buffer.")
    analysis_heuristic = Option(
        "bottom-up", "Whether the last or the first ops have the first pick of buffers.", ("bottom-up", "top-down")
    )
    analysis_fuzzer_seed = FixedOption(0, "The order of the analysis is never random.")
    check_parallel_regions = FixedOption(True, "Parallel regions are always checked.")
    must_infer_memory_space = FixedOption(False, "A buffer whose memory space is not known is in the default one.")
    dump_alias_sets = FixedOption(False, "`explain-copies` shows what the analysis found.")
    print_conflicts = FixedOption(False, "`explain-copies` shows what the analysis found.")
    test_analysis_only = FixedOption(False, "`explain-copies` shows what the analysis found.")
    explain_copies = Option(False, "Make a remark at each copy, naming the write and the read that forced it.")

    def run(self, op: Op) -> None:
        alignment = self.buffer_alignment
        if not 0 <= alignment < 1 << 63 or alignment & (alignment - 1):
            raise IRError(f"'buffer-alignment' must be 0 or a power of two, not {alignment}", op.loc)
        options = Options(
            function_boundaries=self.bufferize_function_boundaries,
            boundary_layout=self.function_boundary_type_conversion,
            unknown_layout=self.unknown_type_conversion,
            dialects=self.dialect_filter,
            alignment=alignment,
            encoding_is_memory_space=self.use_encoding_for_memory_space,
            explain_copies=self.explain_copies,
        )
        context, ops = Context(options), op.walk()
        if options.allows("func"):
            _refuse_function_values(ops)
        for scope in [*callees_first([each for each in ops if isinstance(each, FunctionLike)], context.symbols), op]:
            self._bufferize(scope, context)

    def _bufferize(self, scope: Op, context: Context) -> None:
        timeline, types = Timeline(scope, context), BufferTypes(context)
        if not self.allow_unknown_ops:
            _refuse_unknown_ops(timeline, context)
        analysis = Analysis(Flow(timeline, context))
        has_seams = any(isinstance(op, bufferization.SeamOp) and context.model(op) for op in timeline.entered)
        if self.copy_before_write:
            analysis.copy_every_write()
        if has_seams or not self.copy_before_write:
            order = timeline.left if self.analysis_heuristic == "top-down" else reversed(timeline.left)
            analysis.decide(order, self.allow_return_allocs_from_loops or self.copy_before_write)
        if has_seams:
            Seams(analysis).separate()
        if isinstance(scope, FunctionLike) and not scope.is_declaration and not self.copy_before_write:
            context.summaries[scope] = analysis.summary(scope)
        if analysis.copied or analysis.snapshots:
            insert_copies(analysis, types)
            timeline = Timeline(scope, context)
        types.infer(timeline.tensors, timeline.entered)
        _rewrite(scope, timeline, BufferRewriter(types))


def _rewrite(scope: Op, timeline: Timeline, rewriter: BufferRewriter) -> None:
    # The ops that have been rewritten and not yet finished, outermost first.
    unfinished: list[Op] = []

    def step(op: Op, finishing: bool) -> None:
        model = rewriter.context.model(op)
        if model is not None and op.parent is not None:
            rewriter.at(op)
            try:
                (model.finish if finishing else model.rewrite)(rewriter)
            except IRError as error:
                raise error.locate(op.loc) from None

    step(scope, False)
    for op in timeline.entered:
        while unfinished and timeline.end[unfinished[-1]] < timeline.start[op]:
            step(unfinished.pop(), True)
        step(op, False)
        if op.regions:
            unfinished.append(op)
    for op in [*reversed(unfinished), scope]:
        step(op, True)
    for seam in rewriter.seams:
        if seam.parent is not None and not seam.is_used:
            seam.erase()


def _refuse_unknown_ops(timeline: Timeline, context: Context) -> None:
    for op in timeline.entered:
        if context.options.allows(op.dialect) and context.model(op) is None and not is_dead(op):
            raise IRError(
                f"op was not bufferized: nothing says how '{op.name}' works on buffers; "
                "the option 'allow-unknown-ops' leaves it on tensors",
                op.loc,
            )


def _refuse_function_values(ops: list[Op]) -> None:
    for op in ops:
        if isinstance(op, func.Constant) and any(isinstance(each, BaseTensorType) for each in op.result.type.walk()):
            raise op.error(
                "takes the address of a function on tensors, whose signature therefore cannot change; "
                "leave out the option 'bufferize-function-boundaries'"
            )
