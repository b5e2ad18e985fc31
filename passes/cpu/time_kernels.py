from __future__ import annotations

from pyopt.dialects import arith, build, func, memref, omp
from pyopt.ir import (
    ArrayAttr,
    Builder,
    DenseAttr,
    FunctionLike,
    FunctionType,
    MemRefType,
    Op,
    StringAttr,
    SymbolTables,
    TensorType,
    f64,
)
from pyopt.pipeline import Pass
from pyopt.pipeline.lowering import TIMED_CALLS, TIMES_FUNCTION


class TimeKernels(Pass, name="time-kernels"):
    """Adds up the seconds that each call marked `no_inline` takes. The new function `@pyopt.times` gives them.

    Its attribute `pyopt.calls` has the callee and the location of each. Threads that make a call together count once.
    """

    anchor = "builtin.module"
    example = """
        func.func private @kernel()
        func.func @f() {
          call @kernel() {no_inline} : () -> ()
          return
        }
    """

    def run(self, op: Op) -> None:
        functions, symbols = [each for each in op.child_ops if isinstance(each, FunctionLike)], SymbolTables()
        calls = [each for function in functions for each in function.find(func.Call) if each.no_inline]
        if TIMES_FUNCTION in symbols.symbols_in(op):
            raise op.error("has been timed already")
        type = MemRefType((len(calls),), f64)
        zeros = DenseAttr(TensorType(type.shape, f64), bytes(8 * len(calls)))
        times = symbols.insert(
            op, memref.Global(sym_name="times", sym_visibility="private", type=type, initial_value=zeros)
        )
        clock = symbols.symbols_in(op).get("rtclock")
        if not isinstance(clock, func.Func):
            clock = func.Func(sym_name="rtclock", function_type=FunctionType((), (f64,)), sym_visibility="private")
            symbols.insert(op, clock)
        for number, call in enumerate(calls):
            timed = next((each for each in call.ancestors() if isinstance(each, omp.Parallel)), call)
            b = Builder(call.loc).before(timed)
            start = b(func.Call.to(clock, []))
            seconds = b.after(timed)(arith.SubF(b(func.Call.to(clock, [])), start))
            all_times = b(memref.GetGlobal(symbol=times.sym_name, result=type))
            build.store(b, b(arith.AddF(build.load(b, all_times, [number]), seconds)), all_times, [number])
        reader = symbols.insert(op, func.Func.define(TIMES_FUNCTION, [], [type]))
        reader.attrs[TIMED_CALLS] = ArrayAttr(
            tuple(ArrayAttr((StringAttr(each.callee), each.loc.as_attribute())) for each in calls)
        )
        b = Builder().at_end(reader.body.block)
        b.insert(func.Return([b(memref.GetGlobal(symbol=times.sym_name, result=type))]))
