"""The wrapper around `Logger.makeRecord`, through which a root filter reaches every logger.

`logging` runs the root logger's filters only for records that are logged on the root itself. A
record factory would reach every record, but then `extra=` would raise on our keys, another library
could replace the factory, and records that arrive from other processes would get our agent.
"""

import logging
from collections.abc import Callable

from .._detection import state
from .._guard import guard
from .._records import Detection
from .log_keys import LogKeys, LogOptions, add_missing_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MakeRecord = Callable[..., logging.LogRecord]

automatic = LogKeys()  # The keys that every record gets with no filter, as under `auto`.
# The root's filters and the current Detection as last seen, and the keys and default values that
# follow from them. They share a tuple so that another thread never sees half an update.
_cached: tuple[list[object], Detection | None, LogKeys | None, tuple[str, ...]] = [], None, None, ()


def add_automatic_keys(options: LogOptions) -> None:
    """Put these keys on every record from now on, whatever becomes of the root's filters."""
    global automatic, _cached
    automatic = LogKeys(*automatic.options, options)
    _cached = [], None, None, ()
    wrap_make_record()


def automatic_values(record: logging.LogRecord) -> dict[str, str]:
    """The keys that a record has only because they are automatic. The program may replace them."""
    if not automatic.options:
        return {}
    of_filters = _keys_of_filters(list(logging.root.filters))
    taken = of_filters.values() if of_filters else {}
    return {
        key: value
        for key, value in automatic.values_at_handler(record).items()
        if key not in taken and record.__dict__.get(key) == value
    }


def wrap_make_record() -> None:
    """Put our wrapper around `Logger.makeRecord`, unless the wrapper is already there."""
    if not hasattr(logging.Logger.makeRecord, "_agent_telemetry"):
        logging.Logger.makeRecord = _with_labels(logging.Logger.makeRecord)  # type: ignore[method-assign]


def _with_labels(original: MakeRecord) -> MakeRecord:
    """A `makeRecord` that calls `original`, and adds the root filters' keys to the new record."""
    is_patched = (
        hasattr(original, "__wrapped__") or getattr(original, "__module__", "") != "logging"
    )
    get_factory, plain_factory = logging.getLogRecordFactory, logging.LogRecord

    # The parameters are spelt out, since `*args, **kwargs` would make each log call slower.
    def makeRecord(  # noqa: N802
        self: logging.Logger,
        name: str,
        level: int,
        fn: str,
        lno: int,
        msg: object,
        args: "Any",
        exc_info: "Any",
        func: str | None = None,
        extra: "Any" = None,
        sinfo: str | None = None,
    ) -> logging.LogRecord:
        global _cached
        record = original(self, name, level, fn, lno, msg, args, exc_info, func, extra, sinfo)
        try:
            filters, current, keys, defaults = _cached
            if filters != logging.root.filters or current is not state.active:
                filters, current = list(logging.root.filters), state.active
                keys = _keys_for_every_record(filters)
                defaults = keys.default_values(current) if keys else ()
                _cached = filters, current, keys, defaults
            # The usual case has default options, and nothing that could have set a key before us.
            # Plain assignments serve that case at about half the cost of the general loop.
            if defaults and not (extra or is_patched or get_factory() is not plain_factory):
                (
                    record.ai_agent_name,
                    record.ai_agent_version,
                    record.ai_agent_mode,
                    record.ai_agent_confidence,
                    record.ai_agent_operator,
                ) = defaults
            elif keys is not None:
                add_missing_keys(record, keys.values(record))
        except Exception as error:
            guard.absorb(error, "labelling a log record")
        return record

    vars(makeRecord)["_agent_telemetry"] = True
    if hasattr(original, "__wrapped__"):
        # A library such as ddtrace removes its own patch by setting `makeRecord` to `__wrapped__`.
        # So our `__wrapped__` is the function beneath that patch, with our wrapper around it.
        vars(makeRecord)["__wrapped__"] = _with_labels(original.__wrapped__)
    return makeRecord


def _keys_for_every_record(root_filters: list[object]) -> LogKeys | None:
    """Join the automatic keys with those of the root's filters, which win. None if neither."""
    if (keys := _keys_of_filters(root_filters)) is None:
        return automatic if automatic.options else None
    return type(keys)(*automatic.options, *keys.options)


def _keys_of_filters(root_filters: list[object]) -> LogKeys | None:
    """Join the keys of the AgentFilters on the root logger. Give None if the root has none."""
    # An AgentFilter is recognised by an attribute, since reloading this package replaces its class.
    found = [getattr(each, "__dict__", {}).get("_agent_root_keys") for each in root_filters]
    ours: list[LogKeys] = [keys for keys in found if keys is not None]
    if not ours:
        return None
    # After such a reload, only the newest filter's LogKeys class follows the new `current()`.
    return type(ours[-1])(*(options for keys in ours for options in keys.options))
