"""The tools that a server is known to have. Any other name is the client's own text."""

from collections.abc import Mapping

from .._guard import guard
from .._records import OTHER
from .messages import listed_tool_names

# A server may make up its list for each user, and we must not grow with it for ever.
_MAX_LISTED = 10_000


class KnownTools:
    def __init__(self) -> None:
        self._listed: set[str] = set()
        self._servers: list[object] = []

    def look_in(self, server: object) -> None:
        if not any(server is each for each in self._servers):
            self._servers.append(server)

    def note_listing(self, result: object) -> None:
        with guard("noting a list of tools"):
            for name in listed_tool_names(result):
                if len(self._listed) < _MAX_LISTED:
                    self._listed.add(name)

    def bounded(self, name: object) -> str:
        """The name if it is a known tool's, else `other`."""
        if not isinstance(name, str):
            return OTHER
        if name in self._listed:
            return name
        for server in self._servers:
            if _has_tool(server, name):
                return name
        return OTHER


def _has_tool(server: object, name: str) -> bool:
    """Reads the SDKs' own tables, since their public look-ups can run the host's code."""
    state = vars(server)
    if "_local_provider" in state:  # From fastmcp 3, a key ends in the tool's version, if any.
        keys: Mapping[str, object] = getattr(state["_local_provider"], "_components", {})
        start = f"tool:{name}@"
        return start in keys or any(key.startswith(start) for key in tuple(keys))
    registered = getattr(state.get("_tool_manager"), "_tools", ())
    return name in registered or name in state.get("_tool_cache", ())
