"""Adds the automatic keys to structlog's events, and leaves structlog's configuration alone.

structlog caches loggers with their chains of processors, so changing the configuration would miss
some. We wrap the two methods that run a chain instead. If either has changed, we label nothing.
"""

import copy
import functools
from collections.abc import Callable, Collection, Sequence
from types import FunctionType
from typing import Any

from .._guard import guard
from . import make_record

_ROLES = {
    "structlog.dev.ConsoleRenderer": "renderer",
    "structlog.processors.JSONRenderer": "renderer",
    "structlog.processors.KeyValueRenderer": "renderer",
    "structlog.processors.LogfmtRenderer": "renderer",
    "structlog.stdlib.ExtraAdder": "adder",
    "structlog.testing.LogCapture": "capture",
    "agent_telemetry.structlog.AgentProcessor": "labeller",
}
# A chain that ends in one of these functions turns its event into a `logging` record. The keys are
# left to that record, so that the program's filters and formatters can still set them.
_HAND_OVER_TO_LOGGING = {
    "render_to_log_args_and_kwargs",
    "render_to_log_kwargs",
    "wrap_for_formatter",
}


def hook_loggers(logger_class: Any) -> None:
    """Make every bound logger run its chain with our processor in it."""
    if not (original := _method_that_reads(logger_class, "_process_event", "_processors")):
        return

    def _process_event(logger: Any, *arguments: Any, **options: Any) -> Any:
        return original(stand_in(logger), *arguments, **options)

    stand_in = _logger_with_our_processor
    logger_class._process_event = _disguised(_process_event, original)


def hook_formatter(formatter_class: Any) -> None:
    """Make every ProcessorFormatter run its chain with a processor that adds the record's keys."""
    if not (original := _method_that_reads(formatter_class, "format", "processors")):
        return

    def format(formatter: Any, record: Any) -> Any:
        return original(stand_in(formatter, record), record)

    stand_in = _formatter_with_our_processor
    formatter_class.format = _disguised(format, original)


def _method_that_reads(owner: Any, name: str, attribute: str) -> Any:
    """A class's method, if the method still reads the attribute and we have not wrapped it yet."""
    method: Any = getattr(owner, name, None)
    beneath = method
    while hasattr(beneath, "__wrapped__"):
        beneath = beneath.__wrapped__
    names = getattr(getattr(beneath, "__code__", None), "co_names", ())
    return method if attribute in names and not hasattr(method, "_agent_telemetry") else None


def _disguised(wrapper: Any, original: Any) -> Any:
    """A copy of the wrapper whose frame looks like structlog's own.

    structlog takes the first frame from outside itself for the call site. The copy has no globals,
    so the wrapper may use only the names in its closure.
    """
    module = {"__name__": "structlog.agent_telemetry"}
    twin = FunctionType(wrapper.__code__, module, closure=wrapper.__closure__)
    vars(twin)["_agent_telemetry"] = True
    return functools.update_wrapper(twin, original)


class _StandIn:
    """A bound logger as `_process_event` sees it, but with another chain."""

    def __init__(self, logger: Any, processors: Sequence[Any]) -> None:
        self._real, self._processors = logger, processors
        self._context, self._logger = logger._context, logger._logger

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


def _logger_with_our_processor(logger: Any) -> Any:
    try:
        chain = logger._processors
        if chain and getattr(chain[-1], "__name__", None) not in _HAND_OVER_TO_LOGGING:
            return _StandIn(logger, _with_processor(chain, _add_automatic_keys))
    except Exception as error:
        guard.absorb(error, "labelling a structlog event")
    return logger


def _formatter_with_our_processor(formatter: Any, record: Any) -> Any:
    try:
        # The record got its keys as it was logged, perhaps in another thread or process.
        carried = vars(record)
        values = {key: carried[key] for key in make_record.automatic.values() if key in carried}
        chain = _with_processor(formatter.processors, functools.partial(_add, values))
        twin = copy.copy(formatter)
        vars(twin).update(
            processors=_with_tamed_adders(chain, record),
            foreign_pre_chain=_with_tamed_adders(formatter.foreign_pre_chain or (), record),
        )
        return twin
    except Exception as error:
        guard.absorb(error, "labelling a structlog event")
    return formatter


def _with_processor(chain: Sequence[Any], ours: Callable[..., Any]) -> list[Any]:
    """The chain with our processor before structlog's first renderer, or before the last processor.

    Ours comes late and only fills gaps, so that the program's own processors win. A chain that
    captures events for a test stays as it is.
    """
    processors, roles = list(chain), list(map(_role_of, map(type, chain)))
    if "capture" in roles or not roles:
        return processors
    if "renderer" in roles:
        processors.insert(roles.index("renderer"), ours)
    elif roles[-1] == "labeller":  # An AgentProcessor only fills gaps too, so it must run first.
        processors.append(ours)
    else:
        processors.insert(-1, ours)
    return processors


@functools.lru_cache(maxsize=256)
def _role_of(kind: Any) -> str | None:
    """The role that `_ROLES` gives to a processor's class, or to a base of that class."""
    names = (f"{each.__module__}.{each.__name__}" for each in kind.__mro__)
    return next((_ROLES[name] for name in names if name in _ROLES), None)


def _with_tamed_adders(chain: Sequence[Any], record: Any) -> list[Any]:
    """The chain, in which no ExtraAdder copies the record's automatic keys to the event.

    The copies would replace values that the program has set. Our processor adds the keys later.
    """
    return [
        functools.partial(_run_without_setting, make_record.automatic_values(record), each)
        if role == "adder"
        else each
        for each, role in zip(chain, map(_role_of, map(type, chain)), strict=True)
    ]


def _run_without_setting(
    keys: Collection[str], processor: Any, logger: object, method_name: str, event: Any
) -> Any:
    """Run a processor, and undo whatever it does to these keys of the event."""
    before = {key: event[key] for key in keys if key in event}
    event = processor(logger, method_name, event)
    for key in keys:
        event.pop(key, None)
    event.update(before)
    return event


def _add_automatic_keys(logger: object, method_name: str, event: Any) -> Any:
    try:
        return _add(make_record.automatic.values(), logger, method_name, event)
    except Exception as error:
        guard.absorb(error, "labelling a structlog event")
    return event


def _add(values: dict[str, str], logger: object, method_name: str, event: Any) -> Any:
    """Add the keys that an event lacks. After a custom renderer, the event is no dict any more."""
    if isinstance(event, dict):
        for key, value in values.items():
            event.setdefault(key, value)
    return event
