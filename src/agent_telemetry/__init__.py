"""Find out, once and at import, which AI coding agent drives this process."""

from . import _state
from ._detection import Capabilities, Claim, Detection, Process
from ._state import capabilities, current, is_agent, is_agentic, known_agents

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
    from ._detect import detect
    from ._fields import log_fields
    from ._register import register
    from .logging import AgentFilter
else:  # Hidden from type checkers, which would otherwise accept any misspelt name.
    # Every run pays for the import, so what not every program uses loads on first use.
    _LAZY = {
        "AgentFilter": "logging",
        "detect": "_detect",
        "log_fields": "_fields",
        "register": "_register",
    }

    def __getattr__(name):
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = __import__(f"{__name__}.{_LAZY[name]}", fromlist=[name])
        return globals().setdefault(name, getattr(module, name))

    def __dir__():
        return sorted({*globals(), *_LAZY})


_state.detect_afresh()
