"""Times rivals in turns, so that a busy machine slows them alike."""

import time


def best_seconds(*rivals, budget=1.0, turns=6):
    """The best time of each. A turn repeats one of them, so that it finds the caches as its last call left them."""
    best = [float("inf")] * len(rivals)
    for _ in range(turns):
        for at, run in enumerate(rivals):
            calls, end = 0, time.perf_counter() + budget / turns / len(rivals)
            while calls < 2 or time.perf_counter() < end:
                start = time.perf_counter()
                run()
                calls, best[at] = calls + 1, min(best[at], time.perf_counter() - start)
    return best
