"""The agent's fields on `logging` records."""

import logging
from collections.abc import Iterable

from ._guard import guard
from ._labels.fields import LOG_PREFIX
from ._labels.log_keys import blank_record, is_foreign, log_options
from ._labels.make_record import wrap_make_record
from ._labels.stamping import RecordFields
from ._records import Any, Detection

__all__ = ["AgentFilter"]


class AgentFilter(logging.Filter):
    """Adds the agent's fields to `logging` records, and drops none.

    On the root logger it reaches every record of every logger. For that it wraps
    `Logger.makeRecord` once, since `logging` shows a logger's filters only that logger's own
    records.

    Args:
        prefix: The start of each key, with its separator: `ai_agent_` by default.
        fields: Which keys to give, without the prefix: `name`, `conversation`, or any field of
            Detection except `stack` and `claims`.
            None gives `name`, `version`, `mode`, `confidence` and `operator`.
        detection: A fixed Detection to show. None follows `current()`.
        caller: Whether to add the keys `caller_name` and `caller_operator`, which say who sent the
            request being served, and are `none` outside one.
        conversation: Whether to add `caller_conversation` too, which is `unknown` for an agent that
            gave none, and `none` with no agent. It needs `caller=True`.
        patch_logging: False makes it a plain filter with no global effect, as a library wants.

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If a field is not known, a key is one of LogRecord's own, or `conversation` is
            given without `caller`.
    """

    def __init__(
        self,
        *,
        prefix: str = LOG_PREFIX,
        fields: Iterable[str] | None = None,
        detection: Detection | None = None,
        caller: bool = False,
        conversation: bool = False,
        patch_logging: bool = True,
    ) -> None:
        super().__init__()
        self._fields = RecordFields(log_options(prefix, fields, detection, caller, conversation))
        if taken := self._fields.keys.intersection(dir(blank_record())):
            raise ValueError(f"choose another prefix: a LogRecord has its own {min(taken)!r}")
        self._agent_root_fields = self._fields if patch_logging else None
        if patch_logging:
            wrap_make_record()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_stamp" in state:  # A pickle of 0.1.0.
            self._fields, self._agent_root_fields = state["_stamp"], state["_agent_root_stamp"]
        if self._agent_root_fields:  # A spawned worker gets its filter without `__init__`.
            wrap_make_record()

    def filter(self, record: logging.LogRecord) -> bool:
        """Add the fields that the record lacks. `logging` calls this.

        Args:
            record: A record of this process, or of another, whose fields are then `unknown`.

        Returns:
            True, always.
        """
        try:
            fields, carried = self._fields, record.__dict__.keys()
            if carried.isdisjoint(fields.keys) and not (fields.caller_keys or is_foreign(record)):
                fields.stamp(record)
            elif not carried >= fields.keys:
                record.__dict__.update(fields.values_for(record))
        except Exception as fault:
            guard.absorb(fault, "labelling a log record")
        return True
