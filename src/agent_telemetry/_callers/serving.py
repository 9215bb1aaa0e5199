"""The context variable that holds the caller being served."""

from contextvars import ContextVar, Token

from .caller import Caller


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
