"""The list of set-up steps that run under `opentelemetry-instrument`."""

from .._guard import guard
from .._labels.everywhere import label_logs
from .._labels.fields import LOG_PREFIX
from .._labels.log_keys import LogOptions
from . import clients, frameworks, mcp_servers, ownership, spans


def _label_logs() -> None:
    """Put the caller's keys on every log record and structlog event."""
    label_logs(LogOptions(LOG_PREFIX, (), None, caller=True, conversation=True))


# Each step is removed from the list as it runs, so that a second start patches nothing twice.
_steps = [
    ownership.install,
    frameworks.install,
    mcp_servers.install,
    spans.install,
    _label_logs,
    clients.install,
]


def start_all() -> None:
    """Run each set-up step once. A step that fails does not stop the later steps."""
    while _steps:
        with guard("starting under opentelemetry-instrument"):
            _steps.pop(0)()
