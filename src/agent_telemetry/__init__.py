"""Find out, once and at import, which AI coding agent drives this process."""

from ._detection.state import capabilities, current, is_agent, is_agentic, known_agents
from ._detection.state import detect_afresh as _detect_afresh
from ._records import Capabilities, Claim, Detection, Process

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
    from ._detection.conversation import conversation_id
    from ._detection.detect import detect
    from ._detection.register import register
    from ._labels.fields import log_fields
    from ._runs.run_keys import track_run
    from ._spool.spool import Spool
    from .logging import AgentFilter
else:  # Hidden from type checkers, which would otherwise accept any misspelt name.

    def __getattr__(name):
        """Load a name on its first use, since every run of the host pays for our import."""
        # Each import is spelt out, since a packager such as Nuitka finds modules by reading code.
        match name:
            case "AgentFilter":
                from .logging import AgentFilter as found  # noqa: N813
            case "Spool":
                from ._spool.spool import Spool as found  # noqa: N813
            case "conversation_id":
                from ._detection.conversation import conversation_id as found
            case "detect":
                from ._detection.detect import detect as found
            case "log_fields":
                from ._labels.fields import log_fields as found
            case "register":
                from ._detection.register import register as found
            case "track_run":
                from ._runs.run_keys import track_run as found
            case _:
                raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, found)

    def __dir__():
        return sorted({*globals(), *__all__})


_detect_afresh()
