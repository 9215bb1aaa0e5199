"""How time grows with the input, and whether memory grows with use."""

import gc
import logging
import tracemalloc
from collections.abc import Callable, Iterator

from timing import Row, compare, interleave, per_call

from agent_telemetry import AgentFilter, Process, detect
from agent_telemetry.http import ServedRequest, identify_caller
from agent_telemetry.http.prometheus import RequestCounter


def rows() -> Iterator[Row]:
    samples = interleave({"large": _detection(10), "usual": _detection(1)}, rounds=30)
    yield compare("Detection with 600 variables and 80 ancestors", "60 and 8", *samples.values())

    long, short = _user_agents(4000), _user_agents(400)
    samples = interleave({"long": long, "short": short}, rounds=30)
    yield compare("Parsing a User-Agent of 4,000 characters", "one of 400", *samples.values())

    logger = logging.getLogger("benchmark.growth")
    logging.root.handlers = [logging.NullHandler()]
    logging.root.addFilter(AgentFilter(caller=True))
    yield _held("1,000,000 records", 1_000_000, lambda index: logger.warning("line %d", index))

    counter = RequestCounter("api", ["/"], registry=None)
    yield _held(
        "100,000 distinct User-Agents",
        100_000,
        lambda index: counter.observe(
            ServedRequest.from_headers(
                {"User-Agent": f"a/1 agent/a{index}"}, method="GET", path="/", status=200
            )
        ),
    )


def _detection(scale: int) -> Callable[[], float]:
    environ = {f"VARIABLE_{index}": "value" for index in range(60 * scale)} | {"GEMINI_CLI": "1"}
    shell = Process(name="bash", exe="/usr/bin/bash", argv=("bash", "-c", "make"))
    agent = Process(name="node", exe="/usr/bin/node", argv=("node", "/usr/bin/gemini", "-p", "hi"))
    ancestors = [shell, shell, shell, agent] * 2 * scale
    return lambda: per_call(lambda: detect(environ, ancestors=ancestors), 20)


def _user_agents(length: int) -> Callable[[], float]:
    padding, serial = "agent/a (b) " * (length // 12), iter(range(10**9))
    return lambda: per_call(lambda: identify_caller({"User-Agent": f"{padding}{next(serial)}"}), 20)


def _held(what: str, count: int, use: Callable[[int], object]) -> Row:
    tracemalloc.start()
    sizes = []
    for indexes in (range(count // 10), range(count // 10, count)):
        for index in indexes:
            use(index)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0] / 1000)
    tracemalloc.stop()
    early, late = sizes
    ratio = f"{late / early:.2f}" if early > 10 else "flat" if late < 10 else "grows"
    return (
        f"Memory held after {what}",
        "a tenth as many",
        f"{late:.0f} KB",
        f"{early:.0f} KB",
        ratio,
    )
