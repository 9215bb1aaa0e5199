"""The error for a library that an extra would have installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        message = f"{error}. Install agent-telemetry with its extra: agent-telemetry[{extra}]"
        raise ImportError(message, name=error.name) from error
