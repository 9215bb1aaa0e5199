"""Makes the keys that `mistakes=True` adds to a `tool_finished` event."""

import itertools
from collections.abc import Collection, Iterator
from typing import Any

from .._callers.caller import Caller
from .._records import OTHER
from .._runs.names import ProgramNames
from ._messages import field, listed_tools, next_cursor
from ._verdicts import UNKNOWN, Parameters, Verdict, unwrapped

# A server may list different tools for each user, and a client may send any number of arguments.
# These limits keep our memory and our time small in both cases.
_MAX_LISTED = 10_000
_MAX_DECLARED_NAMES = 1000
_MAX_NAMES_TRIED = 4
_MISTAKES_PER_CACHE = 256
_UNCLEAR = Parameters((), (), None)


class Mistakes:
    """What we know of one server's tools, in order to judge its calls and to name the mistakes."""

    def __init__(self, package: str) -> None:
        """`package` is the top-level package that holds the server's own source."""
        self.registered: dict[str, Any] = {}  # A high-level server's own table of tools.
        self.is_high_level = False
        self.sees_errors = True  # Whether an exception from a low-level handler reaches us.
        self.tool_cache: dict[str, Any] = {}  # The tools that mcp 1 has listed for itself.
        self._listed: dict[str, Parameters] = {}
        self._has_whole_list = False
        self._package = package
        self._program, self._mistakes_named = ProgramNames([package]), 0

    def add_listing(self, result: object) -> None:
        """Remember the arguments of each tool in a `tools/list` result."""
        for tool in listed_tools(result):
            name, parameters = field(tool, "name"), _parameters_of(tool)
            if name in self._listed or len(self._listed) < _MAX_LISTED:
                # If a tool's listings differ, we cannot tell which listing a client has seen.
                is_same = self._listed.get(name, parameters) == parameters
                self._listed[name] = parameters if is_same else _UNCLEAR
        is_last_page = next_cursor(result) is None
        self._has_whole_list = is_last_page and len(self._listed) < _MAX_LISTED

    def listed_parameters(self, tool: str) -> Parameters | None:
        """Return the arguments that the server has listed for a tool, or None."""
        if tool not in self._listed and tool in self.tool_cache:
            return _parameters_of(self.tool_cache[tool])
        return self._listed.get(tool)

    def knows_every_tool(self) -> bool:
        """Whether the server has listed all its tools."""
        return self._has_whole_list or bool(self.tool_cache and not self._listed)

    def name_of(self, verdict: Verdict, arguments: Collection[str]) -> str:
        """Return the name for an event. `arguments` are the names that the tool declares."""
        self._mistakes_named += 1
        if self._mistakes_named % _MISTAKES_PER_CACHE == 0:
            self._program = ProgramNames([self._package])  # The old one's cache would only grow.
        at_fault = verdict.names[:_MAX_NAMES_TRIED]
        if verdict.kind in ("unknown_tool", "unknown_argument"):
            known = {*arguments, *itertools.islice(self._declared_names(), _MAX_DECLARED_NAMES)}
            names = (self._program.guessed_option(name, known) for name in at_fault)
        else:
            names = (self._program.declared(name) for name in at_fault if name in arguments)
        return next((name for name in names if name != OTHER), OTHER)

    def _declared_names(self) -> Iterator[str]:
        """Yield the names of the server's tools and of their arguments."""
        for table in (self.registered, self.tool_cache):
            for tool in tuple(table.values()):
                yield tool.name
                yield from _parameters_of(tool).names
        for name, parameters in tuple(self._listed.items()):
            yield name
            yield from parameters.names


def _parameters_of(tool: object) -> Parameters:
    """Return the arguments of a tool in a listing, or of a tool in an SDK's table."""
    for key in ("inputSchema", "input_schema", "parameters"):
        if isinstance(schema := field(tool, key), dict):
            return Parameters.of_schema(schema)
    return _UNCLEAR


class Attempt:
    """What we have learned about one call of a tool. It keeps names, and never a value.

    The hooks in `_tool_hooks` fill in the attributes while the call runs.
    """

    is_running = False  # Whether the SDK is now looking for the tool, or running it.
    found_tools: tuple[Any, ...] = ()  # The results of the SDK's look-ups of the tool.
    verdict: Verdict | None = None
    declared: Collection[str] = ()
    error: str | None = None
    _sent: Collection[str] | None = None  # The arguments' names, if a listing must judge them.

    def __init__(self, mistakes: Mistakes, tool_name: Any, params: object) -> None:
        self.mistakes, self.tool_name = mistakes, tool_name
        # A high-level server may take more than it lists, so only a hook can judge its calls.
        if not mistakes.is_high_level and isinstance(tool_name, str):
            arguments = field(params, "arguments") or {}
            self._sent = tuple(arguments) if isinstance(arguments, dict) else None

    def note_error(self, error: BaseException | None) -> None:
        """Keep the class of the first exception that we see, which is the nearest to the tool."""
        if self.error is None and isinstance(error, Exception):
            self.error = type(unwrapped(error)).__name__

    def event_keys(self, outcome: str, caller: Caller) -> dict[str, str]:
        """Return the keys to add to the event of a call that has ended with this outcome."""
        has_failed = outcome == "error"
        verdict = self.verdict or self._judge_by_listing(has_failed)
        absent = "unknown" if caller.agent else "none"
        return {
            "tool_mistake": verdict.kind,
            "tool_mistake_name": (
                self.mistakes.name_of(verdict, self.declared) if verdict.names else "none"
            ),
            "tool_error": self._error_name() if has_failed else "none",
            "ai_agent_caller_version": caller.version or absent,
            "ai_agent_caller_conversation": caller.conversation or absent,
        }

    def _error_name(self) -> str:
        mistakes = self.mistakes
        sees_errors = self.verdict is not None if mistakes.is_high_level else mistakes.sees_errors
        return self.error or ("none" if sees_errors else "unknown")

    def _judge_by_listing(self, has_failed: bool) -> Verdict:
        """Judge a call to a low-level server, whose tools we know only from its listings."""
        if self._sent is None:
            return UNKNOWN
        parameters = self.mistakes.listed_parameters(self.tool_name)
        if parameters is None:
            is_unknown = has_failed and self.mistakes.knows_every_tool()
            return Verdict("unknown_tool", (self.tool_name,)) if is_unknown else UNKNOWN
        self.declared = parameters.names
        return parameters.judge(self._sent, has_failed)

    def note_bad_value(self, path: Collection[object]) -> None:
        """Note that a low-level server's validator refused the value at this path."""
        self.verdict = self._judge_by_listing(has_failed=True)
        if self.verdict == UNKNOWN and path:
            self.verdict = Verdict("bad_value", (str(next(iter(path))),))
