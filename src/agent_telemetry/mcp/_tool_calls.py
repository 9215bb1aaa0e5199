"""Makes the `tool_finished` event for each tool call.

A client can ask for a tool by any name. An event shows the name only if the server has that tool,
so that no client can put its own text into the telemetry.
"""

import math
import sys
import time
from collections.abc import Mapping
from typing import Any

from .._callers.caller import Caller
from .._guard import guard
from .._records import OTHER
from .._runs.sink import Event, Sink, send
from ._messages import field, listed_tools, outcome_of_error, outcome_of_result
from ._mistakes import Attempt

# A server may list different tools for each user, so the names that we remember need a limit.
_MAX_LISTED = 10_000


class ToolCall:
    """Times one call of a tool, and emits the event when the call finishes."""

    def __init__(
        self, name: object, tools: "KnownTools", caller: Caller, emit: Sink, attempt: Attempt | None
    ) -> None:
        """`attempt` is given only with `mistakes=True`."""
        self._attempt = attempt
        self._asked_for, self._tools, self._caller, self._emit = name, tools, caller, emit
        self._name = tools.sanitize(name)  # Look now, since a tool may remove itself as it runs.
        self._started = time.perf_counter_ns()

    def finish(self, result: object = None, error: BaseException | None = None) -> None:
        """Emit the event for the handler's result or error, unless the call is not over yet.

        An error in `emit` is ignored, but an exit, such as SystemExit, passes through.
        """
        try:
            outcome = outcome_of_result(result) if error is None else outcome_of_error(error)
            # A cancelled tool in a thread still runs to its end, but nobody gets its answer.
            if outcome != "cancelled" and _is_cancelled():
                outcome = "cancelled"
            if outcome is not None:
                event = self._event(outcome)
                if self._attempt is not None:
                    if error is not None:
                        self._attempt.note_error(error)
                    event.update(self._attempt.event_keys(outcome, self._caller))
                send(self._emit, event)
        except Exception as internal_error:
            guard.absorb(internal_error, "reporting an MCP tool call")

    def _event(self, outcome: str) -> Event:
        microseconds = (time.perf_counter_ns() - self._started) // 1000
        # Look again, since a low-level server of mcp 1 learns its tools during the first call.
        name = self._tools.sanitize(self._asked_for) if self._name == OTHER else self._name
        return {
            "event": "tool_finished",
            "tool_name": name,
            "tool_outcome": outcome,
            "tool_duration_ms": microseconds / 1000,
            "ai_agent_caller_name": self._caller.agent or "none",
            "ai_agent_caller_operator": self._caller.operator,
        }


def _is_cancelled() -> bool:
    """Whether the current request has been cancelled, according to anyio, which every SDK uses."""
    deadline: float = sys.modules["anyio"].current_effective_deadline()
    return deadline == -math.inf


class KnownTools:
    """The names of the tools that a server has registered, or has listed to a client."""

    def __init__(self) -> None:
        self._listed: set[str] = set()
        self._servers: list[object] = []

    def add_server(self, server: object) -> None:
        """Treat the tools of this server object as known, including tools that are added later."""
        if not any(server is each for each in self._servers):
            self._servers.append(server)

    def add_listing(self, result: object) -> None:
        """Remember the names of the tools in a `tools/list` result."""
        with guard("noting a list of tools"):
            for tool in listed_tools(result):
                if len(self._listed) < _MAX_LISTED:
                    self._listed.add(field(tool, "name"))

    def sanitize(self, name: object) -> str:
        """Return the name if a known tool has that name, and otherwise `other`."""
        if not isinstance(name, str):
            return OTHER
        if name in self._listed:
            return name
        for server in self._servers:
            if _has_tool(server, name):
                return name
        return OTHER


def _has_tool(server: object, name: str) -> bool:
    """Whether a server has registered a tool with this name.

    This reads the SDK's private tables, because the public look-ups can run the host's code.
    """
    attributes = vars(server)
    if "_local_provider" in attributes:  # fastmcp keeps its tools in providers from version 3.
        return _provides_tool(server, name)
    registered = getattr(attributes.get("_tool_manager"), "_tools", ())
    return name in registered or name in attributes.get("_tool_cache", ())


def _provides_tool(provider: object, name: str) -> bool:
    """Whether a fastmcp server, or a server mounted in it, offers a tool under this name."""
    attributes = vars(provider)
    for transform in reversed(attributes.get("_transforms", ())):
        if (inner_name := _name_before(transform, name)) is None:
            return False
        name = inner_name
    keys: Mapping[str, object] = attributes.get("_components", {})
    start = f"tool:{name}@"  # The rest of a key is the tool's version, if it has one.
    if start in keys or any(key.startswith(start) for key in tuple(keys)):
        return True
    # A server has providers. A provider may wrap another provider, or a mounted server.
    inner = [*attributes.get("providers", ()), attributes.get("_inner"), attributes.get("server")]
    return any(_provides_tool(each, name) for each in inner if hasattr(each, "_transforms"))


def _name_before(transform: Any, name: str) -> str | None:
    """Return the name that a tool had before a fastmcp transform prefixed or renamed it.

    The result is None if the name lacks the transform's prefix.
    """
    if prefix := getattr(transform, "_name_prefix", None):
        return name.removeprefix(prefix) if name.startswith(prefix) else None
    renamed: Mapping[str, str] = getattr(transform, "_name_reverse", {})
    return renamed.get(name, name)
