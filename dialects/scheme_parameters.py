"""The record of parameters that HEIR leaves on a module. `ckks` and `bgv` each have one."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from pyopt.dialects.mod_arith.syntax import parse_struct
from pyopt.ir import Attribute, DenseArrayAttr, IntegerAttr, StringAttr, i64
from pyopt.syntax import AttrPrinter, Parser

# The first choice is the default, and is not printed.
_CHOICES = {"encryptionType": ("pk", "sk"), "encryptionTechnique": ("standard", "extended")}


class SchemeParameters(Attribute):
    """The degree's logarithm, the moduli of ciphertexts and of key switching, and one number of the scheme's own."""

    own_key: ClassVar[str]
    log_degree: int
    ciphertext_moduli: tuple[int, ...]
    special_moduli: tuple[int, ...]
    own_number: int
    choices: tuple[str, ...]

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        def number() -> Attribute:
            return IntegerAttr(p.parse_number(i64))

        def numbers() -> Attribute:
            return DenseArrayAttr(i64, tuple(p.parse_list("[", "]", lambda: p.parse_number(i64))))

        def choice(key: str) -> Callable[[], Attribute]:
            return lambda: StringAttr(p.parse_choice(_CHOICES[key]))

        required = {"logN": number, "Q": numbers, "P": numbers, cls.own_key: number}
        found = parse_struct(p, {**required, **{key: choice(key) for key in _CHOICES}}, required)
        return cls(
            found["logN"].expect(IntegerAttr).value,
            found["Q"].expect(DenseArrayAttr).values,
            found["P"].expect(DenseArrayAttr).values,
            found[cls.own_key].expect(IntegerAttr).value,
            tuple([found.get(key, StringAttr(names[0])).expect(StringAttr).value for key, names in _CHOICES.items()]),
        )

    def body(self, p: AttrPrinter) -> str:
        pairs = zip(_CHOICES.items(), self.choices, strict=True)
        chosen = "".join(f", {key} = {name}" for (key, names), name in pairs if name != names[0])
        moduli = f"Q = {[*self.ciphertext_moduli]}, P = {[*self.special_moduli]}"
        return f"<logN = {self.log_degree}, {moduli}, {self.own_key} = {self.own_number}{chosen}>"
