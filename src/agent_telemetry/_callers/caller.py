"""The sender of a request."""

from .._records import PublicRecord

OPERATORS = ("ci", "agent", "interactive", "automated_unattributed", "uninstrumented")


class Caller(PublicRecord, module="agent_telemetry.http"):
    """The sender of a request, by its own word. False when it names no agent."""

    agent: str | None = None
    operator: str = "uninstrumented"

    def __bool__(self) -> bool:
        return self.agent is not None
