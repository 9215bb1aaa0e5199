"""Interleaved rounds, so that a busy moment costs each contender the same."""

import statistics
import time
from collections.abc import Callable

Row = tuple[str, str, str, str, str]
Samples = list[float]


def interleave(contenders: dict[str, Callable[[], float]], rounds: int) -> dict[str, Samples]:
    samples: dict[str, Samples] = {name: [] for name in contenders}
    for index in range(rounds + 1):
        for name in list(contenders)[:: 1 if index % 2 else -1]:
            samples[name].append(contenders[name]())
    return {name: seconds[1:] for name, seconds in samples.items()}  # The first round warms up.


def per_call(work: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def compare(work: str, against: str, ours: Samples, theirs: Samples) -> Row:
    """The ratio is the median of each round's own."""
    ratio = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
    return work, against, _duration(ours), _duration(theirs), f"{ratio:.3f}"


def _duration(samples: Samples) -> str:
    seconds = statistics.median(samples)
    return f"{seconds * 1e3:.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.1f} µs"
