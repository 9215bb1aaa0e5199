"""The agent's fields on structlog events. A processor is a plain callable: no import needed."""

from collections.abc import Iterable, MutableMapping

from ._detection import state
from ._guard import guard
from ._labels.fields import LOG_PREFIX
from ._labels.log_keys import EventFields, log_options
from ._records import Any, Detection

__all__ = ["AgentProcessor"]


class AgentProcessor:
    """Adds the agent's fields to each structlog event.

    With `ProcessorFormatter`, use it in both chains.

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
        self._fields = EventFields(log_options(prefix, fields, detection, caller, conversation))

    def __call__(
        self, logger: object, method_name: str, event_dict: MutableMapping[str, Any]
    ) -> MutableMapping[str, Any]:
        try:
            fields = self._fields
            current, values = fields.cached  # Most events need no more than this.
            if "_record" in event_dict and hasattr(event_dict["_record"], "relativeCreated"):
                values = fields.values_for(event_dict["_record"])
            elif current is not state.active or fields.caller_keys or fields.follows_opt_out:
                values = fields.values()
            return {**values, **event_dict}
        except Exception as fault:
            guard.absorb(fault, "labelling a structlog event")
            return event_dict
