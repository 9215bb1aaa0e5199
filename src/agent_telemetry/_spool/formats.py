"""Encodes a batch of events as a request body, in OTLP or NDJSON."""

import json
import time
from collections.abc import Callable
from typing import NamedTuple

from .._runs.sink import Event
from .store import Entry, next_time

_INFO = 9  # OTLP's severity number.
_LATE = 30 * 60 * 10**9  # In nanoseconds. Backends refuse a record that is much older than this.


class Stored(NamedTuple):
    """An event that was read from disk, with the entry that describes its file."""

    entry: Entry
    event: Event


class Payload(NamedTuple):
    """A request's body and content type."""

    content_type: str
    body: bytes


def as_ndjson(name: str, batch: list[Stored]) -> Payload:
    """Encode a batch as one JSON object on each line."""
    return Payload("application/x-ndjson", b"".join(_json(each.event) + b"\n" for each in batch))


def as_otlp(name: str, batch: list[Stored]) -> Payload:
    """Encode a batch as OTLP log records in JSON.

    Each version of the program gets its own resource, since stored events can outlast an upgrade.
    """
    now = time.time_ns()
    by_version: dict[object, list[object]] = {}
    for each in batch:
        version = each.event.get("program_version")
        by_version.setdefault(version, []).append(_log_record(name, each, now))
    resources = [
        {
            "resource": {
                "attributes": _attributes({"service.name": name, "service.version": version})
            },
            "scopeLogs": [{"scope": {"name": "agent_telemetry"}, "logRecords": records}],
        }
        for version, records in by_version.items()
    ]
    return Payload("application/json", _json({"resourceLogs": resources}))


ENCODERS: dict[str, Callable[[str, list[Stored]], Payload]] = {"otlp": as_otlp, "ndjson": as_ndjson}


def _log_record(name: str, stored: Stored, now: int) -> dict[str, object]:
    """One event as an OTLP log record. A late event is dated now, so that backends accept it."""
    kind = stored.event.get("event")
    kind = kind if isinstance(kind, str) and kind else "event"
    is_timely = -(10**9) <= now - stored.entry.time <= _LATE  # The clock may have been set back.
    return {
        # Late records each get a time of their own, or Loki would keep only one of them.
        "timeUnixNano": str(stored.entry.time if is_timely else next_time()),
        "observedTimeUnixNano": str(now),
        "severityNumber": _INFO,
        "severityText": "INFO",
        "eventName": f"{name}.{kind}",
        "body": {"stringValue": kind},
        "attributes": _attributes(stored.event),
    }


def _attributes(values: Event) -> list[object]:
    """A flat dict as a list of OTLP attributes, without the keys whose value is None."""
    return [{"key": key, "value": _value(each)} for key, each in values.items() if each is not None]


def _value(value: object) -> dict[str, object]:
    """A Python value as an OTLP `AnyValue`."""
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return {"intValue": str(value)}
    if isinstance(value, float):
        return {"doubleValue": value}
    return {"stringValue": str(value)}


def _json(document: object) -> bytes:
    """A document as compact JSON in UTF-8. A lone surrogate becomes a question mark."""
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
