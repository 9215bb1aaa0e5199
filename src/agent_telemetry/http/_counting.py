"""What the Prometheus counter and the OpenTelemetry histogram share: bounded labels."""

from __future__ import annotations

from collections.abc import Iterable

from ._routes import check_prefixes


def check_counted_prefixes(prefixes: Iterable[str]) -> tuple[str, ...]:
    checked = check_prefixes(prefixes)
    if not all(prefix.startswith("/") for prefix in checked):
        raise ValueError("each of prefixes must start with a slash, such as '/v1'")
    return checked


def status_class(status: int) -> str:
    return "2xx" if status < 300 else "5xx" if status >= 500 else f"{status // 100}xx"
