"""Runs a seeded check from the command line, for more seeds than the tests have time for."""

import sys
import traceback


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
