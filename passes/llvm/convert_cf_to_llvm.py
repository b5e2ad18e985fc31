from __future__ import annotations

from pyopt.dialects import cf, llvm
from pyopt.ir import Block, Branch, Op
from pyopt.passes.llvm.base import ToLLVM, call_external, may_have_blocks, text_constant
from pyopt.rewrite import Converter, Lowerings

lowerings = Lowerings()


class ConvertCfToLLVM(ToLLVM, name="convert-cf-to-llvm"):
    """Lowers branches, and the arguments of the blocks that they go to. A failed `cf.assert` prints and aborts."""

    lowerings = lowerings
    example = """
        func.func @f(%x: index) -> index {
          cf.br ^end(%x : index)
        ^end(%y: index):
          return %y : index
        }
    """


_COUNTERPARTS: dict[type[Op], type[Op]] = {cf.Br: llvm.Br, cf.CondBr: llvm.CondBr, cf.Switch: llvm.Switch}


@lowerings(*_COUNTERPARTS)
def branch(op: Branch, b: Converter) -> Op:
    operands = b.all_converted(op.operands)
    for block in op.successors:
        b.retype_block(block)
    return _COUNTERPARTS[type(op)].create(operands, (), op.attrs.copy(), successors=op.successors)


@lowerings(cf.Assert)
def assertion(op: cf.Assert, b: Converter) -> Op | None:
    """One in a region that can hold only one block has to wait until that is lowered."""
    region = op.block.parent
    if region is None or not may_have_blocks(op):
        return None
    rest, failure = b.split_block(), region.insert(Block())
    with b.inside(failure):
        call_external(b, "puts", [text_constant(b, "assert_msg", op.message)])
        call_external(b, "abort", [])
        b.insert(llvm.Unreachable())
    return llvm.CondBr(b.converted(op.condition), true_target=rest, false_target=failure)
