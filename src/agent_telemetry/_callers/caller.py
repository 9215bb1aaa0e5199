"""The `Caller` record, and the context variable that holds the caller being served."""

from contextvars import ContextVar, Token

from .._records import PublicRecord
from .._text import is_conversation_id

OPERATORS = ("ci", "agent", "interactive", "automated_unattributed", "uninstrumented")


class Caller(PublicRecord):
    """The sender of a request, as the sender describes itself. A Caller with no agent is false.

    Two callers are equal when all their fields are.

    Attributes:
        agent: A registry name, `other`, or None.
        operator: The first that applies of `ci`, `agent`, `interactive` and
            `automated_unattributed`, or `uninstrumented` for a client that says nothing.
        version: The agent's own numeric version, or None.
        conversation: 16 hex digits that the requests of one conversation with the agent share, as
            from `conversation_id()`, or None.
    """

    agent: str | None = None
    operator: str = "uninstrumented"
    version: str | None = None
    conversation: str | None = None

    def __bool__(self) -> bool:
        return self.agent is not None


def in_conversation(caller: Caller, text: object) -> Caller:
    """Return the caller with `text` as its conversation id.

    The text comes from the client, so it is ignored unless it is a well-formed id and the caller
    names an agent.
    """
    if caller.agent is None or not is_conversation_id(text):
        return caller
    # This can run for every request, so the copy skips the constructor's argument checks.
    copy = object.__new__(Caller)
    vars(copy).update(vars(caller), conversation=text)
    return copy


class Binding:
    """A mutable holder for the caller, which is what the `serving` variable stores.

    A new task gets a copy of the context but shares the holder. Changing the holder therefore
    withdraws the caller from that task too.
    """

    def __init__(self, caller: Caller | None) -> None:
        self._caller = caller

    def caller(self) -> Caller | None:
        return self._caller

    def replace(self, caller: Caller | None) -> None:
        """Change the caller in every context that holds this binding."""
        self._caller = caller


NOBODY = Binding(None)
serving = ContextVar("agent_telemetry.caller", default=NOBODY)


def current_caller() -> Caller | None:
    """Return the caller of the request that is being served.

    Returns:
        The caller that a middleware, `mcp.instrument` or `bind_caller` has bound, or None.
    """
    return serving.get().caller()


def unbind(token: Token[Binding]) -> bool:
    """Undo the `serving.set` call that gave this token, and tell whether that worked.

    A token can only be reset in the context that made it. A generator ends in another context when
    a thread pool runs it, and a coroutine does when the garbage collector closes it.
    """
    try:
        serving.reset(token)
    except ValueError:
        return False
    return True
