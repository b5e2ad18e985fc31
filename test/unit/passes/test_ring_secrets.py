"""In lowered ring code, no branch, address or division depends on a coefficient."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.dialects import arith, func, memref, scf, vector
from pyopt.ir import ForLike, MemRefType, SymbolTables, index

from support import ROOT, module_of, seeded
from support.limbs import polynomial, random_limb_program
from support.rings import rings

LOWER = "polynomial-to-standard,tensors-to-loops,lower-affine"
seeds = st.integers(0, 2**32).map(Random)


def secret_values(module):
    """All that may depend on a public function's arguments, other than indices, or on memory that is not constant."""
    symbols = SymbolTables().symbols_in(module)
    public = [each for each in module.find(func.Func) if each.visibility == "public"]
    secret = {arg for each in public for arg in each.body.args if arg.type is not index}
    flows = []
    for op in module.walk():
        if isinstance(op, memref.Alloc | memref.Alloca) or (
            isinstance(op, memref.GetGlobal) and not symbols[op.symbol].constant
        ):
            secret.update(op.results)
        elif isinstance(op, func.Call) and not (callee := symbols[op.callee]).is_declaration:
            flows += [
                *zip(op.operands, callee.body.args, strict=False),
                *zip(callee.body.block.terminator.operands, op.results, strict=False),
            ]
        elif isinstance(op, ForLike):
            flows += [
                pair
                for given in (op.loop_inits, op.yielded)
                for taken in (op.iter_args, op.results)
                for pair in zip(given, taken, strict=False)
            ]
        elif op.regions:
            flows += [
                pair
                for region in op.regions
                for block in region.blocks
                for pair in zip(block.last.operands, op.results, strict=False)
            ]
        elif not isinstance(op, memref.Dim | memref.ExtractAlignedPointerAsIndex):
            flows += [(operand, result) for operand in op.operands for result in op.results if _carries(op, result)]
    while new := {target for source, target in flows if source in secret and target not in secret}:
        secret |= new
    return secret


def _carries(op, result):
    return not isinstance(op, memref.ExtractStridedMetadata) or isinstance(result.type, MemRefType)


def leaks(text):
    module = module_of(text, LOWER)
    secret, found = secret_values(module), []
    assert any(each.result in secret for each in module.find(memref.Load) + module.find(vector.Load))
    for op in module.walk():
        if isinstance(op, scf.For):
            watched = op.operands[:3]
        elif (op.dialect in ("scf", "cf") and not isinstance(op, scf.Yield)) or "div" in op.name or ".rem" in op.name:
            watched = op.operands
        elif isinstance(op, arith.Select) and isinstance(op.result.type, MemRefType):
            watched = op.operands[:1]
        elif any(isinstance(type, MemRefType) for type in op.operand_types) and op.dialect != "func":
            watched = [each for each in op.operands if each.type is index]
        else:
            watched = []
        found += [op.name for each in watched if each in secret]
    return found


@seeded(8)
@given(seeds)
def test_programs_on_limbs(random):
    assert not leaks(random_limb_program(random)[0])


@seeded(12)
@given(rings())
def test_every_op_in_random_rings(ring):
    assert not leaks(f"""{ring.aliases}
        func.func @f(%a: !p, %b: !p, %k: index) -> !p {{
          %product = polynomial.mul %a, %b : !p
          %degree, %lead = polynomial.leading_term %product : !p -> (index, !c)
          %scaled = polynomial.mul_scalar %a, %lead : !p, !c
          %shifted = polynomial.monic_monomial_mul %scaled, %k : (!p, index) -> !p
          %difference = polynomial.sub %shifted, %b : !p
          return %difference : !p
        }}""")


def test_keys_noise_and_messages_of_the_example():
    """Its only branch on something from memory or a call is on whether the generator failed."""
    assert not leaks((ROOT / "examples" / "encrypted_product.mlir").read_text())


@pytest.mark.parametrize(
    ("use", "leak"),
    [
        ("%r = tensor.extract %t[%degree] : tensor<4xindex>", "memref.load"),
        ("%r = arith.divui %k, %degree : index", "arith.divui"),
        (
            "%r = scf.for %i = %k to %degree step %k iter_args(%x = %k) -> index {\n%y = arith.muli %x, %i : index\nscf.yield %y : index\n}",
            "scf.for",
        ),
    ],
)
def test_a_leak_is_found(use, leak):
    p = polynomial([17], 4)
    text = f"""func.func @f(%a: {p}, %t: tensor<4xindex>, %k: index) -> index {{
          %degree, %lead = polynomial.leading_term %a : {p} -> (index, !rns.rns<!mod_arith.int<17>>)
          {use}
          return %r : index
        }}"""
    assert leaks(text) == [leak]
