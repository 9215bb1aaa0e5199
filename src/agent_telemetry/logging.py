"""The agent's fields on `logging` records."""

import logging
from collections.abc import Iterable

from ._guard import guard
from ._outputs.event import blank_record, is_foreign, log_options
from ._outputs.fields import LOG_PREFIX
from ._outputs.make_record import wrap_make_record
from ._outputs.stamping import RecordFields
from ._records import Detection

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
        self._fields = RecordFields(log_options(prefix, fields, detection, caller))
        if taken := self._fields.keys.intersection(dir(blank_record())):
            raise ValueError(f"choose another prefix: a LogRecord has its own {min(taken)!r}")
        self._agent_root_fields = self._fields if patch_logging else None
        if patch_logging:
            wrap_make_record()

    def __setstate__(self, state: dict[str, object]) -> None:
        self.__dict__.update(state)
        if self._agent_root_fields:  # A spawned worker gets its filter without `__init__`.
            wrap_make_record()

    def filter(self, record: logging.LogRecord) -> bool:
        try:
            fields, carried = self._fields, record.__dict__.keys()
            if carried.isdisjoint(fields.keys) and not is_foreign(record):
                fields.stamp(record)
            elif not carried >= fields.keys:
                record.__dict__.update(fields.values_for(record))
        except Exception as fault:
            guard.absorb(fault, "labelling a log record")
        return True
