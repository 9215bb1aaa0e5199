"""Importing this module labels every `logging` record, structlog event and OpenTelemetry resource.

It does so however and whenever the program configures them, and it imports neither structlog nor
OpenTelemetry. A value that the program sets wins.
"""

from ._labels import everywhere as _everywhere

__all__: list[str] = []

_everywhere.label_logs()
_everywhere.label_resources()
