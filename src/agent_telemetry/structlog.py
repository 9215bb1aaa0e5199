"""AgentProcessor, which adds the agent's fields to structlog events.

A processor is a plain callable, so this module does not import structlog.
"""

from collections.abc import Iterable, MutableMapping

from ._guard import guard
from ._labels.fields import LOG_PREFIX
from ._labels.log_keys import LogKeys, LogOptions
from ._labels.make_record import automatic_values
from ._records import Any, Detection

__all__ = ["AgentProcessor"]


class AgentProcessor:
    """Adds the agent's fields to each structlog event.

    With `ProcessorFormatter`, put the processor in structlog's chain and in `foreign_pre_chain`.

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

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If a field is not known, or `conversation` is given without `caller`.
    """

    def __init__(
        self,
        *,
        prefix: str = LOG_PREFIX,
        fields: Iterable[str] | None = None,
        detection: Detection | None = None,
        caller: bool = False,
        conversation: bool = False,
    ) -> None:
        options = LogOptions(prefix, fields, detection, caller=caller, conversation=conversation)
        self._keys = LogKeys(options)

    def __call__(
        self, logger: object, method_name: str, event_dict: MutableMapping[str, Any]
    ) -> MutableMapping[str, Any]:
        try:
            # `ProcessorFormatter` passes a `logging` record, which may already carry our keys.
            if "_record" in event_dict and hasattr(event_dict["_record"], "relativeCreated"):
                record = event_dict["_record"]
                ours = self._keys.values_at_handler(record)
                carried = (ours.keys() & vars(record).keys()) - automatic_values(record).keys()
                values = ours | {key: record.__dict__[key] for key in carried}
            else:
                values = self._keys.values()
            return {**values, **event_dict}
        except Exception as error:
            guard.absorb(error, "labelling a structlog event")
            return event_dict
