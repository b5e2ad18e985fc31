"""Runs a seeded check on many seeds: in a test, or from the command line for more than the tests have time for."""

import sys
import traceback


def assert_each_applies(missing, check):
    """Runs a hundred seeds, and then more until `check` has returned each of the names."""
    for seed in range(100, 1000):
        missing -= {*check(seed)}
        if seed >= 200 and not missing:
            break
    assert not missing


def run_seeds(check):
    first, count = map(int, sys.argv[1:])
    failed = 0
    for done, seed in enumerate(range(first, first + count), 1):
        try:
            check(seed)
        except Exception:
            failed += 1
            print(f"FAILED seed {seed}\n{traceback.format_exc(-2)[-1500:]}", flush=True)
        if done % 100 == 0 or done == count:
            print(f"{done} programs, {failed} failed", flush=True)
    sys.exit(bool(failed))
