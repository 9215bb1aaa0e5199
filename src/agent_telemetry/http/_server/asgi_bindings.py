"""Bindings for the server's own code, which must see the caller and must not pass it on."""

from __future__ import annotations

import sys
import threading

from ..._callers.caller import Binding, Caller
from ..._callers.labels import caller_of_failure


class CallBinding(Binding):
    """Holds while one coroutine is on the stack, and so in nothing that the coroutine schedules."""

    call: object = None

    def caller(self) -> Caller | None:
        return self._caller if getattr(self.call, "cr_running", False) else None


class FailureBinding(Binding):
    """Holds after a request has raised, for as long as its exception is being handled."""

    def __init__(self, caller: Caller, outer: Binding) -> None:
        self._caller, self._thread = caller, threading.get_ident()
        self._outer: Binding = outer._outer if isinstance(outer, FailureBinding) else outer

    def caller(self) -> Caller | None:
        # A 500 handler that is not async runs in a thread, which cannot see the exception.
        if threading.get_ident() != self._thread:
            return self._caller
        error, seen = sys.exc_info()[1], set()
        while error is not None and id(error) not in seen:  # The handler may raise in its turn.
            if (caller := caller_of_failure(error)) is not None:
                return caller
            seen.add(id(error))
            error = error.__context__
        return self._outer.caller()
