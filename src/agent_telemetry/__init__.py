"""Find out, once and at import, which AI coding agent drives this process."""

from . import _state
from ._api import capabilities, current, detect, is_agent, is_agentic, known_agents, register
from ._detection.results import Capabilities, Claim, Detection, Process
from ._fields import log_fields

__all__ = [
    "AgentFilter",
    "Capabilities",
    "Claim",
    "Detection",
    "Process",
    "capabilities",
    "current",
    "detect",
    "is_agent",
    "is_agentic",
    "known_agents",
    "log_fields",
    "register",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .logging import AgentFilter
else:  # Hidden from type checkers, which would otherwise accept any misspelt name.

    def __getattr__(name):
        if name != "AgentFilter":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .logging import AgentFilter

        return AgentFilter


_state.detect_afresh()
