"""Runs a GPU kernel on the CPU, with the threads of many workgroups in lockstep.

Ops mean here what they mean to the interpreter, by the same rules and on the same buffers. Only an op that has no
meaning for one thread alone, such as an id, a barrier or a shuffle, has a rule of its own: `@simulate(Op)`, in its
dialect's `simulate` module, marks a function like an `evaluate` rule `in_lanes`, whose machine is a `Grid`.
"""

from pyopt.execute.grid.arguments import gives_shape
from pyopt.execute.grid.launch import Grid, Launch, declared_launch, launch_of, shared_memory_tests
from pyopt.execute.grid.steps import simulate, simulate_some
from pyopt.execute.grid.threads import Threads, Triple

__all__ = [
    "Grid",
    "Launch",
    "Threads",
    "Triple",
    "declared_launch",
    "gives_shape",
    "launch_of",
    "shared_memory_tests",
    "simulate",
    "simulate_some",
]
