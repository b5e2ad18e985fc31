"""Runs `rns` with exact integers."""

from __future__ import annotations

from pyopt.dialects import rns
from pyopt.dialects.mod_arith.evaluate import Limbs, ModularModel, switch_modulus
from pyopt.execute import Machine, elementwise, evaluate, type_model

type_model(rns.RNSType)(ModularModel)
elementwise(rns.ConvertBasis)(switch_modulus)


@evaluate(rns.Constant)
def constant(op: rns.Constant, machine: Machine) -> Limbs:
    return Limbs(op.value.residues)


@elementwise(rns.ExtractSlice)
def extract_slice(op: rns.ExtractSlice, x: Limbs) -> Limbs:
    return Limbs(x.residues[op.start : op.start + op.size])


@elementwise(rns.ExtractResidue)
def extract_residue(op: rns.ExtractResidue, x: Limbs) -> int:
    return x.residues[op.index]


@elementwise(rns.Pack)
def pack(op: rns.Pack, *residues: int) -> Limbs:
    return Limbs(residues)
