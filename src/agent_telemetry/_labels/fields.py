"""From a Detection to fields. Every output goes through `field_values`."""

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
    """The chosen fields, once the options that all outputs share are found right."""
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
    """That Detection, or for None the current one. Not `or`: a Detection can be false."""
    if detection is None:
        return state.current()
    if not isinstance(detection, Detection):
        raise TypeError(f"detection must be a Detection or None, not {type(detection).__name__}")
    return detection


def field_values(
    detection: Detection | None, fields: Iterable[str]
) -> dict[str, str | bool | None]:
    """Of that Detection, or the current one. A value is None where there is nothing to say."""
    found = check_detection(detection)
    values: dict[str, str | bool | None] = {}
    for field in fields:
        if field in ("name", "agent"):
            values[field] = found.agent or "none"
        elif field != "conversation":
            values[field] = getattr(found, field)
        else:
            from .._detection.conversation import (
                conversation_id,  # Loaded on first use: few outputs ask.
            )

            # A Detection holds no id, so only this process's own is known.
            values[field] = conversation_id() if detection is None else None
    return values


def resource_values(
    detection: Detection | None,
    prefix: str = RESOURCE_PREFIX,
    fields: Iterable[str] = RESOURCE_FIELDS,
) -> dict[str, str | bool]:
    values = field_values(detection, fields)
    return {prefix + field: value for field, value in values.items() if value is not None}


def log_values(detection: Detection | None, prefix: str, fields: Iterable[str]) -> dict[str, str]:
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
    """The log fields, for loguru, Sentry's tags and anything else.

    Args:
        prefix: The start of each key, with its separator: `ai_agent_` by default.
        fields: Which keys to give, without the prefix: `name`, `conversation`, or any field of
            Detection except `stack` and `claims`.
            None gives `name`, `version`, `mode`, `confidence` and `operator`.
        detection: The Detection to show. None takes `current()`.

    Returns:
        A new dict of strings. The agent's are `none` with no agent, and `unknown` when not known.

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If a field is not known.
    """
    chosen = check_options(prefix, fields, detection, LOG_FIELDS)
    return log_values(detection, prefix, chosen)
