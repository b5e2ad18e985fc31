"""Arithmetic on sizes that Python lacks."""


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
