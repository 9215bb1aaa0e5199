"""Find out, once and at import, which AI coding agent drives this process."""

from . import _state
from ._records import Capabilities, Claim, Detection, Process
from ._state import capabilities, current, is_agent, is_agentic, known_agents

__all__ = [
    "AgentFilter",
    "Capabilities",
    "Claim",
    "Detection",
    "Process",
    "Spool",
    "capabilities",
    "conversation_id",
    "current",
    "detect",
    "is_agent",
    "is_agentic",
    "known_agents",
    "log_fields",
    "register",
    "track_run",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import detect
    from ._outputs.conversation import conversation_id
    from ._outputs.fields import log_fields
    from ._outputs.run_events import track_run
    from ._register import register
    from ._spool.spool import Spool
    from .logging import AgentFilter
else:  # Hidden from type checkers, which would otherwise accept any misspelt name.
    from ._lazy import list_names as __dir__  # noqa: F401
    from ._lazy import load_name as __getattr__  # noqa: F401

_state.detect_afresh()
