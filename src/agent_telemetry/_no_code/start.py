"""The steps of the set-up. One that fails does not stop the others."""

import logging

from .._guard import guard
from ..logging import AgentFilter
from . import clients, frameworks, mcp_servers, own_middleware, spans


def _label_logs() -> None:
    logging.root.addFilter(AgentFilter(fields=(), caller=True, conversation=True))


# Each leaves the list as it runs, so that a second start patches nothing twice.
_steps = [
    own_middleware.install,
    frameworks.install,
    mcp_servers.install,
    spans.install,
    _label_logs,
    clients.install,
]


def start_all() -> None:
    while _steps:
        with guard("starting under opentelemetry-instrument"):
            _steps.pop(0)()
