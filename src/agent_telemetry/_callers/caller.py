"""The sender of a request."""

from .._records import PublicRecord

OPERATORS = ("ci", "agent", "interactive", "automated_unattributed", "uninstrumented")


class Caller(PublicRecord, module="agent_telemetry.http"):
    """The sender of a request, by its own word. It is false when it names no agent.

    Attributes:
        agent: A registry name, `other`, or None.
        operator: The first that applies of `ci`, `agent`, `interactive` and
            `automated_unattributed`, or `uninstrumented` for a client that says nothing.
        version: The agent's own numeric version, or None. `==` ignores it.
    """

    agent: str | None = None
    operator: str = "uninstrumented"
    version: str | None = None

    # The version takes no part, so that `caller == Caller("codex", "agent")` holds for any release.
    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Caller):
            return NotImplemented
        return (self.agent, self.operator) == (other.agent, other.operator)

    def __hash__(self) -> int:
        return hash((self.agent, self.operator))

    def __bool__(self) -> bool:
        return self.agent is not None
