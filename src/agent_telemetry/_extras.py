"""A helpful error for an optional library that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Add the name of the extra to install to any ImportError that the block raises."""
    try:
        yield
    except ImportError as error:
        message = f"{error}. Install agent-telemetry with its extra: agent-telemetry[{extra}]"
        raise ImportError(message, name=error.name) from error
