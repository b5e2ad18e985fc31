"""Binary floating-point formats: exact conversion between bit patterns, numbers and text."""

from __future__ import annotations

import math
import struct
from typing import Literal, NamedTuple

Rounding = Literal["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]


class FloatFormat(NamedTuple):
    """The layout of a float. `special` says how values that are not finite are encoded."""

    exponent_bits: int
    mantissa_bits: int
    bias: int
    special: Literal["ieee", "nan is all ones", "nan is negative zero", "none"] = "ieee"
    # f8E8M0FNU is a bare exponent: it has no sign and no zero.
    signed: bool = True
    # f80 stores the leading one of the significand.
    explicit_one: bool = False

    @property
    def width(self) -> int:
        return self.signed + self.exponent_bits + self.explicit_one + self.mantissa_bits

    @property
    def lowest_exponent(self) -> int:
        """That of the smallest normal number."""
        return self.signed - self.bias

    @property
    def _finite_magnitudes(self) -> int:
        reserved = {"ieee": 1 << self.mantissa_bits, "nan is all ones": 1}.get(self.special, 0)
        return (1 << (self.exponent_bits + self.mantissa_bits)) - reserved

    @property
    def largest(self) -> float:
        return self.decode(self._pack(False, *divmod(self._finite_magnitudes - 1, 1 << self.mantissa_bits)))

    def _unpack(self, bits: int) -> tuple[bool, int, int]:
        exponent = bits >> (self.mantissa_bits + self.explicit_one)
        negative = self.signed and bool(exponent >> self.exponent_bits)
        return negative, exponent & ((1 << self.exponent_bits) - 1), bits & ((1 << self.mantissa_bits) - 1)

    def _pack(self, negative: bool, exponent: int, mantissa: int) -> int:
        head = (negative and self.signed) << self.exponent_bits | exponent
        if self.explicit_one:
            head = head << 1 | (exponent != 0)
        return head << self.mantissa_bits | mantissa

    def _non_finite(self, bits: int) -> float | None:
        negative, exponent, mantissa = self._unpack(bits)
        top = exponent == (1 << self.exponent_bits) - 1
        if self.special == "ieee" and top:
            # A NaN's payload rides in the top of the f64's.
            payload = (mantissa << 52 >> self.mantissa_bits) or bool(mantissa)
            return float(struct.unpack("<d", struct.pack("<Q", negative << 63 | 0x7FF << 52 | payload))[0])
        if self.special == "nan is all ones" and top and mantissa == (1 << self.mantissa_bits) - 1:
            return math.copysign(math.nan, -1 if negative else 1)
        if self.special == "nan is negative zero" and negative and not exponent and not mantissa:
            return math.nan
        return None

    def _scaled(self, bits: int) -> tuple[bool, int, int]:
        """A finite value as its sign, and `significand * 2**power`."""
        negative, exponent, mantissa = self._unpack(bits)
        if exponent or not self.signed:
            return negative, mantissa | 1 << self.mantissa_bits, exponent - self.bias - self.mantissa_bits
        return negative, mantissa, 1 - self.bias - self.mantissa_bits

    def decode(self, bits: int) -> float:
        """The value of a bit pattern: exact, except for formats wider than f64."""
        if self.mantissa_bits == 23 and ~bits & 0x7F800000:  # a finite f32
            return float(struct.unpack("<f", bits.to_bytes(4, "little"))[0])
        special = self._non_finite(bits)
        if special is not None:
            return special
        negative, significand, power = self._scaled(bits)
        try:
            magnitude = math.ldexp(significand, power)
        except OverflowError:
            magnitude = math.inf
        return -magnitude if negative else magnitude

    def _beyond_range(self, negative: bool, payload: int = 0) -> int:
        """Infinity, or with the `payload` of an f64 NaN, a NaN; or what the format has in their place."""
        top = (1 << self.exponent_bits) - 1
        if self.special == "ieee":
            return self._pack(
                negative, top, (payload << self.mantissa_bits >> 52) or bool(payload) << (self.mantissa_bits - 1)
            )
        if self.special == "nan is negative zero":
            return self._pack(True, 0, 0)
        # A NaN's sign depends on the hardware, and must not show in a number that stands for it.
        return self._pack(negative and not (payload and self.special == "none"), top, (1 << self.mantissa_bits) - 1)

    def encode(self, value: float) -> int:
        """The bit pattern nearest to `value`, ties to even. An int is rounded once, however long it is."""
        if isinstance(value, int):
            return self.encode_ratio(value < 0, abs(value), 1)
        negative = math.copysign(1, value) < 0
        bits = int.from_bytes(struct.pack("<d", value), "little")
        if self.mantissa_bits == 52:
            return bits
        if self.mantissa_bits == 23 and abs(value) < 3e38:
            return int.from_bytes(struct.pack("<f", value), "little")
        if not math.isfinite(value):
            return self._beyond_range(negative, bits & (1 << 52) - 1)
        return self.encode_ratio(negative, *abs(value).as_integer_ratio())

    def round(self, value: float, mode: Rounding = "to_nearest_even") -> float:
        """A float or an int as a number of this format. A NaN is quiet afterwards, as after any operation."""
        if isinstance(value, float) and not (value and math.isfinite(value)):
            return self.decode(self.encode(value * 1.0))
        return self.decode(self.encode_ratio(value < 0, *abs(value).as_integer_ratio(), mode))

    def encode_ratio(self, negative: bool, numerator: int, denominator: int, mode: Rounding = "to_nearest_even") -> int:
        """The bit pattern that a fraction of non-negative integers rounds to."""
        power = numerator.bit_length() - denominator.bit_length()
        if (numerator << max(-power, 0)) < (denominator << max(power, 0)):
            power -= 1
        lowest = int(self.signed)
        exponent = max(power + self.bias, lowest) if numerator else lowest
        shift = self.mantissa_bits - (exponent - self.bias)
        numerator, denominator = numerator << max(shift, 0), denominator << max(-shift, 0)
        significand, rest = divmod(numerator, denominator)
        is_inward = mode in ("toward_zero", "upward" if negative and self.signed else "downward")
        if mode.startswith("to_nearest"):
            significand += 2 * rest + (significand & 1 or mode == "to_nearest_away") > denominator
        else:
            significand += bool(rest) and not is_inward
        # A carry out of the mantissa raises the exponent, which adding the two fields does by itself.
        magnitude = max(((exponent - 1) << self.mantissa_bits) + significand, 0)
        if magnitude >= self._finite_magnitudes:
            if not is_inward:
                return self._beyond_range(negative)
            magnitude = self._finite_magnitudes - 1
        if not magnitude and self.special == "nan is negative zero":
            negative = False
        return self._pack(negative, *divmod(magnitude, 1 << self.mantissa_bits))

    def convert(self, bits: int, target: FloatFormat) -> int:
        """The nearest value in another format, with no f64 in between."""
        special = self._non_finite(bits)
        if special is not None:
            return target.encode(special * 1.0)
        negative, significand, power = self._scaled(bits)
        return target.encode_ratio(negative, significand << max(power, 0), 1 << max(-power, 0))

    def text(self, bits: int) -> str:
        """As MLIR prints it: six digits if they read back exactly, else all that are needed, else the bits in hex."""
        # A decimal literal is read as an f64, which would change a wider number that is not one.
        if self._non_finite(bits) is not None or (self.mantissa_bits > 52 and self.encode(self.decode(bits)) != bits):
            return f"0x{bits:X}"
        negative, significand, power = self._scaled(bits)
        sign = "-" if negative else ""
        if not significand:
            return f"{sign}0.000000e+00"
        digits, scale = _decimal_digits(significand, power, 6)
        if self.encode_ratio(negative, int(digits) * 10 ** max(scale, 0), 10 ** max(-scale, 0)) == bits:
            return f"{sign}{digits[0]}.{digits[1:]:0<6}e{scale + len(digits) - 1:+03}"
        precision = 2 + (self.mantissa_bits + 1) * 59 // 196
        digits, scale = _decimal_digits(significand, power, precision)
        leading = scale + len(digits) - 1
        if scale > 3 or leading >= precision or leading < -3:
            return f"{sign}{digits[0]}.{digits[1:] or '0'}E{leading:+}"
        if scale >= 0:
            return f"0x{bits:X}"  # with no point it would read back as an integer
        padded = digits.rjust(1 - scale, "0")
        return f"{sign}{padded[:scale]}.{padded[scale:]}"


def _decimal_digits(significand: int, power: int, precision: int) -> tuple[str, int]:
    """`significand * 2**power` as at most `precision` digits and a power of ten.

    LLVM first cuts the number down by an estimate (196/59 is just over log2(10)) and only then rounds, so its last
    digit is not always the nearest. Equal text needs the same two steps.
    """
    zeros = (significand & -significand).bit_length() - 1
    significand, power = significand >> zeros, power + zeros
    number, scale = (significand << power, 0) if power >= 0 else (significand * 5**-power, power)
    cut = max(number.bit_length() - (precision * 196 + 58) // 59, 0) * 59 // 196
    digits, scale = str(number // 10**cut), scale + cut
    if len(digits) > precision:
        scale += len(digits) - precision
        digits = str(int(digits[:precision]) + (digits[precision] >= "5"))
    kept = digits.rstrip("0")
    return kept, scale + len(digits) - len(kept)


FLOAT_FORMATS = {
    "f4E2M1FN": FloatFormat(2, 1, 1, "none"),
    "f6E2M3FN": FloatFormat(2, 3, 1, "none"),
    "f6E3M2FN": FloatFormat(3, 2, 3, "none"),
    "f8E3M4": FloatFormat(3, 4, 3),
    "f8E4M3": FloatFormat(4, 3, 7),
    "f8E4M3FN": FloatFormat(4, 3, 7, "nan is all ones"),
    "f8E4M3FNUZ": FloatFormat(4, 3, 8, "nan is negative zero"),
    "f8E4M3B11FNUZ": FloatFormat(4, 3, 11, "nan is negative zero"),
    "f8E5M2": FloatFormat(5, 2, 15),
    "f8E5M2FNUZ": FloatFormat(5, 2, 16, "nan is negative zero"),
    "f8E8M0FNU": FloatFormat(8, 0, 127, "nan is all ones", signed=False),
    "bf16": FloatFormat(8, 7, 127),
    "f16": FloatFormat(5, 10, 15),
    "tf32": FloatFormat(8, 10, 127),
    "f32": FloatFormat(8, 23, 127),
    "f64": FloatFormat(11, 52, 1023),
    "f80": FloatFormat(15, 63, 16383, explicit_one=True),
    "f128": FloatFormat(15, 112, 16383),
}
