"""Finds and checks roots of unity."""

from __future__ import annotations

import math
from collections import Counter

from pyopt.memo import cache

# These witnesses decide primality below 2**81. Above, a wrong guess only costs a root, since each root is checked.
_SMALL_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41)
# Enough, nearly always, to split a number of 64 bits.
_MAX_RHO_STEPS = 300_000
_MAX_CANDIDATES = 10_000


def is_prime(number: int) -> bool:
    """The Miller-Rabin test."""
    if number < 2 or any(number % prime == 0 for prime in _SMALL_PRIMES):
        return number in _SMALL_PRIMES
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    odd = (number - 1) >> twos
    return all(
        pow(witness, odd, number) == 1 or any(pow(witness, odd << at, number) == number - 1 for at in range(twos))
        for witness in _SMALL_PRIMES
    )


def _divisor(composite: int) -> int | None:
    """A proper divisor by Pollard's rho, unless that takes too long."""
    for prime in _SMALL_PRIMES:
        if composite % prime == 0:
            return prime
    offset, slow, fast = 1, 2, 2
    for _ in range(_MAX_RHO_STEPS):
        slow = (slow * slow + offset) % composite
        fast = ((fast * fast + offset) ** 2 + offset) % composite
        common = math.gcd(slow - fast, composite)
        if common == composite:
            offset, slow, fast = offset + 1, 2, 2
        elif common > 1:
            return common
    return None


@cache
def _factors(number: int) -> Counter[int]:
    """The prime factors and their powers. A factor that could not be split counts as a prime."""
    divisor = None if number == 1 or is_prime(number) else _divisor(number)
    if divisor is None:
        return Counter([number] if number > 1 else [])
    return _factors(divisor) + _factors(number // divisor)


def has_order(root: int, order: int, modulus: int) -> bool:
    """Whether `order` is the least positive power that takes `root` to 1."""
    if order < 1 or pow(root, order, modulus) != 1:
        return False
    return all(pow(root, order // prime, modulus) != 1 for prime in _factors(order))


@cache
def negacyclic_root(modulus: int, degree: int) -> int | None:
    """A root of x**degree + 1, if `degree` is a power of two and the modulus has one and is odd.

    For a prime it is a power of the least generator, which is the root that HEIR chooses.
    """
    order = 2 * degree
    if degree & (degree - 1) or modulus == 1 or (modulus - 1) % order:
        return None
    root = 0
    for prime, power in _factors(modulus).items():
        if (prime - 1) % order or not is_prime(prime):
            return None
        generator = next((each for each in range(2, _MAX_CANDIDATES) if has_order(each, prime - 1, prime)), 0)
        part, rest = prime**power, modulus // prime**power
        root += pow(generator, (prime - 1) // order * prime ** (power - 1), part) * rest * pow(rest, -1, part)
    return root % modulus if pow(root, degree, modulus) == modulus - 1 else None
