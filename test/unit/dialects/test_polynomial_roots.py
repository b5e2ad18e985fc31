"""The search for roots of unity, against trying every number."""

import pytest

from pyopt.dialects.polynomial.roots import has_order, is_prime, negacyclic_root


def test_primes():
    assert [n for n in range(3000) if is_prime(n)] == [n for n in range(2, 3000) if all(n % d for d in range(2, n))]
    # The least number that passes the test for each of the witnesses 2, 3, 5 and 7.
    assert not is_prime(151 * 751 * 28351)


@pytest.mark.parametrize("degree", [1, 2, 4, 8])
def test_a_root_is_found_exactly_where_there_is_one(degree):
    for modulus in range(3, 700, 2):
        roots = {x for x in range(modulus) if pow(x, degree, modulus) == modulus - 1}
        assert negacyclic_root(modulus, degree) in (roots or {None})


def test_orders():
    assert [order for order in range(20) if has_order(2, order, 17)] == [8]


def test_a_product_of_two_large_primes_has_a_root():
    modulus = 2147483137 * 4294962689
    assert pow(negacyclic_root(modulus, 256), 256, modulus) == modulus - 1
