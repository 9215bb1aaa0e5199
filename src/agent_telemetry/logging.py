"""The agent's fields on `logging` records."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import Any

from . import _state
from ._detection import Detection, guard
from ._fields import LOG_PREFIX
from ._stamp import BLANK_RECORD, Stamp

__all__ = ["AgentFilter"]


class AgentFilter(logging.Filter):
    """Adds the agent's fields to records, and drops none.

    On the root logger it reaches every record of every logger. For that it wraps
    `Logger.makeRecord` once, since `logging` shows a logger's filters only that logger's own
    records. With `patch_logging=False` it is a plain filter, with no global effect.
    """

    def __init__(
        self,
        *,
        prefix: str = LOG_PREFIX,
        fields: Iterable[str] | None = None,
        detection: Detection | None = None,
        caller: bool = False,
        patch_logging: bool = True,
    ) -> None:
        super().__init__()
        self._stamp = Stamp(prefix, fields, detection, caller)
        if taken := self._stamp.values().keys() & BLANK_RECORD.__dict__.keys():
            raise ValueError(f"choose another prefix: a LogRecord has its own {min(taken)!r}")
        # The wrapper looks for this name, not this class, so it outlives a reload of the module.
        self._agent_root_stamp = self._stamp if patch_logging else None
        if patch_logging:
            _wrap_make_record()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self._agent_root_stamp:  # A spawned worker gets its filter without `__init__`.
            _wrap_make_record()

    def filter(self, record: logging.LogRecord) -> bool:
        with guard:
            if not self._is_superseded(record):
                record.__dict__.update(self._stamp.values_for(record))
        return True

    def _is_superseded(self, record: logging.LogRecord) -> bool:
        """Each `dictConfig` leaves one more filter on the root, and only the newest counts."""
        return (
            record.name == logging.root.name
            and self._agent_root_stamp is not None
            and self in logging.root.filters
            and _newest_stamp(logging.root.filters) is not self._stamp
        )


def _newest_stamp(filters: list[Any]) -> Stamp | None:
    for candidate in reversed(filters):
        stamp: Stamp | None = getattr(candidate, "__dict__", {}).get("_agent_root_stamp")
        if stamp:
            return stamp
    return None


def _wrap_make_record() -> None:
    original = logging.Logger.makeRecord
    if hasattr(original, "_agent_telemetry"):
        return

    # Spelt out, since `*args, **kwargs` would double what this adds to a log call.
    def makeRecord(  # noqa: N802
        self: logging.Logger,
        name: str,
        level: int,
        fn: str,
        lno: int,
        msg: object,
        args: Any,
        exc_info: Any,
        func: str | None = None,
        extra: Any = None,
        sinfo: str | None = None,
    ) -> logging.LogRecord:
        record = original(self, name, level, fn, lno, msg, args, exc_info, func, extra, sinfo)
        try:
            filters: list[Any] = self.root.filters
            if not filters:
                return record
            newest = filters[-1]
            stamp = type(newest) is AgentFilter and newest._agent_root_stamp
            stamp = stamp or _newest_stamp(filters)
            if stamp:
                current, values = stamp.ready
                if current is not _state.active or stamp.caller:
                    values = stamp.values(record)
                if extra:
                    values = {key: value for key, value in values.items() if key not in extra}
                record.__dict__.update(values)
        except Exception as fault:
            guard.absorb(fault)
        return record

    makeRecord._agent_telemetry = True  # type: ignore[attr-defined]
    logging.Logger.makeRecord = makeRecord  # type: ignore[method-assign]
