"""Makes the keys and values that logs, resources and runs show for a Detection.

A key is a prefix and a field's name, such as `ai_agent_` and `version`. Every output takes its
values from `field_values`.
"""

from collections.abc import Iterable

from .._detection import state
from .._records import Detection

LOG_PREFIX = "ai_agent_"
LOG_FIELDS = ("name", "version", "mode", "confidence", "operator")
RESOURCE_PREFIX = "ai_agent."
RESOURCE_FIELDS = (*LOG_FIELDS, "headless")
_SCALARS = tuple(name for name in Detection._fields if name not in ("stack", "claims"))
_CHOICES = ("name", *_SCALARS, "conversation")


def check_options(
    prefix: object, fields: Iterable[str] | None, detection: object, default: tuple[str, ...]
) -> tuple[str, ...]:
    """Check the options that the outputs share, and return the chosen fields or the default."""
    if not isinstance(prefix, str):
        raise TypeError("prefix must be a string")
    check_detection(detection)
    if fields is None:
        return default
    if isinstance(fields, str) or not hasattr(fields, "__iter__"):
        raise TypeError(f"fields must be a list of names from: {', '.join(_CHOICES)}")
    chosen = tuple(fields)
    if not all(field in _CHOICES for field in chosen):
        raise ValueError(f"fields must be among: {', '.join(_CHOICES)}")
    return chosen


def check_detection(detection: object) -> Detection:
    """Check a `detection` argument, and return it. For None, return the current Detection."""
    if detection is None:  # A Detection with no agent is false, so `or` would be wrong.
        return state.current()
    if not isinstance(detection, Detection):
        raise TypeError(f"detection must be a Detection or None, not {type(detection).__name__}")
    return detection


def field_values(
    detection: Detection | None, fields: Iterable[str]
) -> dict[str, str | bool | None]:
    """Each field's value in the given Detection, or else in the current Detection.

    A value is None if the field is not known or does not apply.
    """
    found = check_detection(detection)
    values: dict[str, str | bool | None] = {}
    for field in fields:
        if field in ("name", "agent"):
            values[field] = found.agent or "none"
        elif field != "conversation":
            values[field] = getattr(found, field)
        else:
            # Few outputs ask for the conversation, so its module is loaded on first use.
            from .._detection.conversation import conversation_id

            # A Detection holds no conversation id, so we know the id only for this process.
            values[field] = conversation_id() if detection is None else None
    return values


def resource_values(
    detection: Detection | None,
    prefix: str = RESOURCE_PREFIX,
    fields: Iterable[str] = RESOURCE_FIELDS,
) -> dict[str, str | bool]:
    """The attributes of an OpenTelemetry resource. A field with no value is left out."""
    values = field_values(detection, fields)
    return {prefix + field: value for field, value in values.items() if value is not None}


def log_values(detection: Detection | None, prefix: str, fields: Iterable[str]) -> dict[str, str]:
    """The keys and values of a log event, as strings.

    No key is left out, because a format string fails on a missing key. A field with no value is
    `unknown`, or `none` if the field does not apply.
    """
    found, texts = check_detection(detection), {}
    for field, value in field_values(detection, fields).items():
        if value is None:
            applies = found.ci if field == "ci_provider" else bool(found)
            value = "unknown" if applies else "none"
        texts[prefix + field] = str(value).lower() if isinstance(value, bool) else value
    return texts


def log_fields(
    *,
    prefix: str = LOG_PREFIX,
    fields: Iterable[str] | None = None,
    detection: Detection | None = None,
) -> dict[str, str]:
    """The agent's log fields as a dict, for loguru, Sentry's tags or any other library.

    Args:
        prefix: The start of each key, with its separator: `ai_agent_` by default.
        fields: Which keys to give, without the prefix: `name`, `conversation`, or any field of
            Detection except `stack` and `claims`.
            None gives `name`, `version`, `mode`, `confidence` and `operator`.
        detection: The Detection to show. None takes `current()`.

    Returns:
        A new dict of strings. A field of the agent is `none` if there is no agent, and `unknown` if
        its value is not known.

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If a field is not known.
    """
    chosen = check_options(prefix, fields, detection, LOG_FIELDS)
    return log_values(detection, prefix, chosen)
