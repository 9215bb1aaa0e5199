"""The `Caller` record, and the context variable that holds the caller being served."""

from contextvars import ContextVar, Token

from .._records import PublicRecord

OPERATORS = ("ci", "agent", "interactive", "automated_unattributed", "uninstrumented")


class Caller(PublicRecord):
    """The sender of a request, by its own word. It is false when it names no agent.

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
    """The text is anyone's word, so it counts only if it is an id, and there is an agent."""
    if caller.agent is None or not is_conversation_id(text):
        return caller
    # A request may pay for this, so it skips the checks of the arguments.
    copy = object.__new__(Caller)
    vars(copy).update(vars(caller), conversation=text)
    return copy


def is_conversation_id(text: object) -> bool:
    return isinstance(text, str) and len(text) == 16 and not text.strip("0123456789abcdef")


class Binding:
    """A box for the caller, so that it can be withdrawn from a context that was copied."""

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
    """Who sent the request being served.

    Returns:
        The caller that a middleware, `mcp.instrument` or `bind_caller` has bound, or None.
    """
    return serving.get().caller()


def unbind(token: Token[Binding]) -> bool:
    """Undo `serving.set`. False if that was in another context, which is out of reach.

    A generator ends in another context when a thread pool runs it, and a coroutine does when the
    garbage collector closes it.
    """
    try:
        serving.reset(token)
    except ValueError:
        return False
    return True
