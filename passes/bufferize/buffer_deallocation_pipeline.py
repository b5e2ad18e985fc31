from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

from pyopt.dialects import bufferization, build, memref
from pyopt.ir import CallLike, FunctionLike, Op, SymbolTables
from pyopt.ir.interfaces.functions import callees_first
from pyopt.ir.interfaces.symbols import symbol_references
from pyopt.passes.bufferize.buffer_copies import copy_of, expand_realloc
from pyopt.passes.bufferize.buffer_exits import share_exits
from pyopt.passes.bufferize.buffer_flow import BufferFlow
from pyopt.passes.bufferize.buffer_frees import FreeWriter
from pyopt.passes.bufferize.buffer_ownership import Ownership, Owns
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Rewriter
from pyopt.rewrite.regions import erase_unreachable


class BufferDeallocationPipeline(Pass, name="buffer-deallocation-pipeline"):
    """Frees each heap buffer exactly once, on every path, when the block that needs it ends.

    A function never frees its arguments. The caller of a public or external function frees each buffer that it
    returns, so a result that the function did not allocate is returned as a copy. Where it depends on the path taken
    whether a value owns its buffer, an `i1` goes along with it and guards the free. Buffers that the program frees by
    itself are left alone. `memref.realloc` and `bufferization.clone` become an allocation and a copy. Where there
    are many exits and many buffers, the exits share a chain of blocks that free them.
    """

    private_function_dynamic_ownership = Option(
        True,
        "Let a private function return a buffer that it does not own, with an extra i1 result if it only sometimes "
        "does. When off, it returns a copy, as a public function does.",
    )

    example = """
        func.func @f(%c: i1, %given: memref<4xf32>, %out: memref<4xf32>) {
          %m = scf.if %c -> memref<4xf32> {
            %new = memref.alloc() : memref<4xf32>
            memref.copy %given, %new : memref<4xf32> to memref<4xf32>
            scf.yield %new : memref<4xf32>
          } else {
            scf.yield %given : memref<4xf32>
          }
          memref.copy %m, %out : memref<4xf32> to memref<4xf32>
          return
        }
    """

    def run(self, op: Op) -> None:
        functions = [function for function in op.find(FunctionLike) if not function.is_declaration]
        for function in functions:
            _prepare(function)
        callees = _callees(op, functions)
        internal = _only_called_here(op, callees) if self.private_function_dynamic_ownership else set()
        defined = set(functions)
        ordered = [function for function in callees_first(functions, SymbolTables()) if function in defined]
        # Seldom needed: only where many exits pass buffers on.
        earlier_flow = cache(lambda: BufferFlow(ordered, callees, internal))
        for function in functions:
            for region in [region for each in function.walk() for region in each.regions if len(region.blocks) > 1]:
                share_exits(region, lambda buffer: earlier_flow().is_opaque(buffer))
        ownership = Ownership(BufferFlow(ordered, callees, internal))
        for leak in ownership.flow.leaks:
            hint = "; bufferize-function-boundaries keeps it a buffer" if leak.results else ""
            leak.warn(
                f"the buffer that '{leak.name}' takes may be used where it cannot be seen, and is not freed{hint}"
            )
        _warn_of_copied_results(ownership, callees)
        FreeWriter(ownership).write()


def _prepare(function: FunctionLike) -> None:
    """Removes the blocks that never run, and expands the ops that allocate and copy in one."""
    rewriter = Rewriter()
    for op in function.walk():
        for region in op.regions:
            if len(region.blocks) > 1:
                erase_unreachable(region, rewriter)
    for op in function.walk():
        if isinstance(op, memref.Realloc):
            rewriter.replace(op, expand_realloc(op, rewriter.at(op)))
        elif isinstance(op, bufferization.Clone):
            rewriter.replace(op, build.cast(rewriter, copy_of(rewriter.at(op), op.operands[0]), op.result.type))
        elif isinstance(op, bufferization.Dealloc):
            raise op.error("belongs to another scheme of deallocation; run this pass on the IR that came before it")


def _callees(root: Op, functions: Sequence[FunctionLike]) -> dict[Op, FunctionLike]:
    """For each direct call, its function, if that is one of `functions`."""
    symbols, known = SymbolTables(), set(functions)
    found = {call: symbols.lookup(call, call.called) for call in root.find(CallLike) if isinstance(call.called, str)}
    return {call: callee for call, callee in found.items() if isinstance(callee, FunctionLike) and callee in known}


def _only_called_here(root: Op, callees: Mapping[Op, FunctionLike]) -> set[FunctionLike]:
    """The private functions that nothing refers to but calls in functions."""
    private = {callee for callee in callees.values() if callee.visibility == "private"}
    if not private or isinstance(root, FunctionLike):
        return set()
    others = {
        name
        for op in root.walk()
        if op not in callees or not op.enclosing(FunctionLike)
        for reference in symbol_references(op)
        for name in (reference.root, *reference.nested)
    }
    return {function for function in private if function.sym_name not in others}


def _warn_of_copied_results(ownership: Ownership, callees: Mapping[Op, FunctionLike]) -> None:
    """A caller that counts on a result being the buffer it passed in would be let down silently."""
    for function in dict.fromkeys(callees.values()):
        for at, channel in ownership.flow.results[function].items():
            is_copied = channel.kind == "boundary" and ownership.states.get(channel, Owns.ALWAYS) is not Owns.ALWAYS
            if is_copied and function.visibility != "private":
                function.warn(
                    f"result #{at} of @{function.sym_name} may be returned as a copy, so its callers no longer share "
                    "that buffer; make the function private to keep the sharing"
                )
