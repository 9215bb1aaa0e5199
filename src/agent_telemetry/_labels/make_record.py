"""The wrapper around `Logger.makeRecord`, through which a root filter reaches every logger."""

import logging
from collections.abc import Callable

from .._detection import state
from .._guard import guard
from .._records import Detection
from .stamping import RecordFields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MakeRecord = Callable[..., logging.LogRecord]
# The root's filters as last seen, the fields that they add up to, `current()` as last seen, and the
# values of the five default keys if there are no other keys. One tuple, so that another thread
# never sees half an update.
Cache = tuple[list[object], RecordFields | None, Detection | None, tuple[str, ...]]


def wrap_make_record() -> None:
    if not hasattr(logging.Logger.makeRecord, "_agent_telemetry"):
        logging.Logger.makeRecord = _stamping(logging.Logger.makeRecord)  # type: ignore[method-assign]


def _stamping(original: MakeRecord) -> MakeRecord:
    cached: Cache = ([], None, None, ())
    is_patched = (
        hasattr(original, "__wrapped__") or getattr(original, "__module__", "") != "logging"
    )
    get_factory, plain_factory = logging.getLogRecordFactory, logging.LogRecord

    def refresh() -> Cache:
        nonlocal cached
        filters: list[object] = list(logging.root.filters)
        current = state.active
        fields = _fields_of_all(filters)
        cached = filters, fields, current, fields.only_defaults(current) if fields else ()
        return cached

    # The parameters are spelt out, since `*args, **kwargs` would double our cost to a log call.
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
        record = original(self, name, level, fn, lno, msg, args, exc_info, func, extra, sinfo)
        try:
            filters, fields, current, defaults = cached
            if filters != logging.root.filters or current is not state.active:
                filters, fields, current, defaults = refresh()
            if fields is None:
                return record
            # A key that the host has set wins. Looking costs, so we look only if it could have.
            could_have = extra or is_patched or get_factory() is not plain_factory
            if could_have and not record.__dict__.keys().isdisjoint(fields.keys):
                fields.stamp(record, kept=record.__dict__)
            elif defaults:
                (  # What `stamp` would do in the usual case. Calling it would double our cost.
                    record.ai_agent_name,
                    record.ai_agent_version,
                    record.ai_agent_mode,
                    record.ai_agent_confidence,
                    record.ai_agent_operator,
                ) = defaults
            else:
                fields.stamp(record)
        except Exception as fault:
            guard.absorb(fault, "labelling a log record")
        return record

    vars(makeRecord)["_agent_telemetry"] = True
    if hasattr(original, "__wrapped__"):
        # A library such as ddtrace removes its patch by putting `__wrapped__` in its place. When
        # ours lies on top of its own, that must give what lies beneath, with ours still on top.
        vars(makeRecord)["__wrapped__"] = _stamping(original.__wrapped__)
    return makeRecord


def _fields_of_all(filters: list[object]) -> RecordFields | None:
    # Our filters are known by an attribute, not by their class, which a reload would replace.
    found = [getattr(each, "__dict__", {}).get("_agent_root_fields") for each in filters]
    ours: list[RecordFields] = [fields for fields in found if fields is not None]
    if not ours:
        return None
    # The newest filter's class, for the same reason: it follows the newest `current()`.
    return type(ours[-1])(*(options for fields in ours for options in fields.options))
