"""Writing the fields on a `logging` record, which every log call pays for."""

import logging
from collections.abc import Container

from .._detection import state
from .._records import Detection
from .fields import LOG_FIELDS, LOG_PREFIX
from .log_keys import EventFields, Options

_DEFAULT_KEYS = tuple(LOG_PREFIX + field for field in LOG_FIELDS)
# A `current()`, and for it the values of the five default keys, and any other items.
Split = tuple[Detection | None, tuple[str, ...], tuple[tuple[str, str], ...]]


class RecordFields(EventFields):
    """EventFields that can write themselves on a record."""

    def __init__(self, *options: Options) -> None:
        super().__init__(*options)
        self.keys = frozenset(self.values())
        self._split: Split = (None, (), ())

    def stamp(self, record: logging.LogRecord, kept: Container[str] | None = None) -> None:
        """Set each key on a record of this process, except those in `kept`."""
        if kept or self.follows_opt_out:
            for key, value in self.values(record).items():
                if key not in (kept or ()):
                    setattr(record, key, value)
            return
        current, defaults, others = self._split
        if current is not state.active:
            current, defaults, others = self._split = self._split_values()
        if defaults:
            (  # Attributes that are spelt out cost a fraction of what `setattr` does.
                record.ai_agent_name,
                record.ai_agent_version,
                record.ai_agent_mode,
                record.ai_agent_confidence,
                record.ai_agent_operator,
            ) = defaults
        if self.caller_keys:
            others += self._caller_items(self.caller_keys, record)
        if others:
            for key, value in others:
                setattr(record, key, value)

    def only_defaults(self, current: Detection) -> tuple[str, ...]:
        """The values of the five default keys, if those are all the keys and hold for `current`."""
        holds_for, defaults, others = self._split_values()
        return defaults if holds_for is current and not others and not self.caller_keys else ()

    def _split_values(self) -> Split:
        self.agent_values()  # Brings the cache up to date.
        current, shared = self.cached
        values = dict(shared)
        has_defaults = all(key in values for key in _DEFAULT_KEYS)
        defaults = tuple(map(values.pop, _DEFAULT_KEYS)) if has_defaults else ()
        return current, defaults, tuple(values.items())
