"""AgentFilter, which adds the agent's fields to `logging` records."""

import logging
from collections.abc import Iterable

from ._guard import guard
from ._labels.fields import LOG_PREFIX
from ._labels.log_keys import LogKeys, LogOptions, add_missing_keys, blank_record
from ._labels.make_record import automatic_values, wrap_make_record
from ._records import Any, Detection

__all__ = ["AgentFilter"]


class AgentFilter(logging.Filter):
    """Adds the agent's fields to `logging` records, and never drops a record.

    On the root logger, the filter reaches every record of every logger. `logging` shows a logger's
    filters only that logger's own records, so the first AgentFilter wraps `Logger.makeRecord`.

    Args:
        prefix: The start of each key, with its separator: `ai_agent_` by default.
        fields: Which keys to give, without the prefix: `name`, `conversation`, or any field of
            Detection except `stack` and `claims`.
            None gives `name`, `version`, `mode`, `confidence` and `operator`.
        detection: A fixed Detection to show. None follows `current()`.
        caller: Whether to add the keys `caller_name` and `caller_operator`, which say who sent the
            request being served, and are `none` outside one.
        conversation: Whether to add `caller_conversation` too. Its value is `unknown` if the agent
            sent no conversation, and `none` with no agent. It needs `caller=True`.
        patch_logging: False makes a plain filter with no global effect, which suits a library.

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
        options = LogOptions(prefix, fields, detection, caller=caller, conversation=conversation)
        self._keys = LogKeys(options)
        self._is_fixed = detection is not None
        self._key_names = frozenset(self._keys.values())
        if taken := self._key_names.intersection(dir(blank_record())):
            raise ValueError(f"choose another prefix: a LogRecord has its own {min(taken)!r}")
        # The `makeRecord` wrapper looks for this attribute on the root logger's filters.
        self._agent_root_keys = self._keys if patch_logging else None
        if patch_logging:
            wrap_make_record()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore a pickled filter, and wrap `makeRecord` in the worker process that gets it."""
        self.__dict__.update(state)
        if self._agent_root_keys:
            wrap_make_record()

    def filter(self, record: logging.LogRecord) -> bool:
        """Add the fields that the record lacks. `logging` calls this method.

        Args:
            record: The record to label. Another process's record gets the value `unknown`.

        Returns:
            True, always.
        """
        try:
            if self._is_fixed:  # The program's own Detection wins over the one that `auto` wrote.
                for key in self._key_names.intersection(automatic_values(record)):
                    del record.__dict__[key]
            if not record.__dict__.keys() >= self._key_names:
                add_missing_keys(record, self._keys.values_at_handler(record))
        except Exception as error:
            guard.absorb(error, "labelling a log record")
        return True
