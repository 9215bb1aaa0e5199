"""Measures what labelling adds to the cost of a log call.

Each contender is measured against a bare call in a process of its own. All `LogRecord`s of a
process share one small table of attribute names, which the first contender would otherwise fill.
"""

import io
import logging
import subprocess
import sys
from collections.abc import Callable, Iterator

from timing import Row, compare, interleave, per_call

from agent_telemetry import AgentFilter

ROUNDS = 400
Undo = Callable[[], object]
handler = logging.StreamHandler(io.StringIO())


def _root_filter(**options: object) -> Undo:
    """Put an AgentFilter on the root logger, and return a function that removes the filter."""
    unwrapped = logging.Logger.makeRecord
    logging.root.addFilter(AgentFilter(**options))

    def undo() -> None:
        logging.root.filters.clear()
        logging.Logger.makeRecord = unwrapped  # So that the bare call runs without us.

    return undo


def _handler_filter() -> Undo:
    handler.addFilter(AgentFilter(patch_logging=False))
    return handler.filters.clear


def _opentelemetry() -> Undo:
    from opentelemetry.instrumentation.logging import LoggingInstrumentor

    instrumentor = LoggingInstrumentor()
    instrumentor.instrument(inject_trace_context=True, enable_log_auto_instrumentation=False)
    return instrumentor.uninstrument


# Each contender's logger, and its set-up.
CONTENDERS: dict[str, tuple[str, Callable[[], Undo]]] = {
    "A child logger's call, with the root filter": ("app.child", _root_filter),
    "The same, with another `prefix`": ("app.child", lambda: _root_filter(prefix="driver_")),
    "The same, with `caller=True`": ("app.child", lambda: _root_filter(caller=True)),
    "For scale: the same with OpenTelemetry's LoggingInstrumentor": ("app.child", _opentelemetry),
    "A call on the root logger": ("root", _root_filter),
    "A call through a handler's filter": ("app.child", _handler_filter),
}


def rows() -> Iterator[Row]:
    for work in CONTENDERS:
        line = subprocess.check_output([sys.executable, __file__, work], text=True)
        yield tuple(line.strip().split("|"))


def _measure(work: str) -> Row:
    """Time the named contender against a bare log call, in this process."""
    name, set_up = CONTENDERS[work]
    logger = logging.getLogger(name)
    logger.setLevel(logging.INFO)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s %(message)s"))
    logging.root.handlers = [handler]

    def bare() -> float:
        handler.setStream(io.StringIO())
        return per_call(lambda: logger.info("deployed %s", "shop"), 400)

    def contender() -> float:
        undo = set_up()
        logger.info("The first call after a set-up fills caches.")
        seconds = bare()
        undo()
        return seconds

    contender()  # First, as in a program that sets its logging up before it logs.
    samples = interleave({"contender": contender, "bare": bare}, ROUNDS)
    return compare(work, "a bare one", *samples.values())


if __name__ == "__main__":
    print(*_measure(sys.argv[1]), sep="|")
