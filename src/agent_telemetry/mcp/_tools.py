"""The tools that a server is known to have. Any other name is the client's own text."""

from collections.abc import Mapping
from typing import Any

from .._guard import guard
from .._records import OTHER
from ._messages import listed_tool_names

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
    if "_local_provider" in state:  # From fastmcp 3.
        return _is_provided(server, name)
    registered = getattr(state.get("_tool_manager"), "_tools", ())
    return name in registered or name in state.get("_tool_cache", ())


def _is_provided(provider: object, name: str) -> bool:
    """Whether a fastmcp server, or one that is mounted in it, has a tool by that outer name."""
    state = vars(provider)
    for transform in reversed(state.get("_transforms", ())):
        if (inner_name := _name_before(transform, name)) is None:
            return False
        name = inner_name
    keys: Mapping[str, object] = state.get("_components", {})
    start = f"tool:{name}@"  # A key ends in the tool's version, if any.
    if start in keys or any(key.startswith(start) for key in tuple(keys)):
        return True
    # A server has providers. A provider may wrap another, or stand for a mounted server.
    inner = [*state.get("providers", ()), state.get("_inner"), state.get("server")]
    return any(_is_provided(each, name) for each in inner if hasattr(each, "_transforms"))


def _name_before(transform: Any, name: str) -> str | None:
    """Undo a namespace or a renaming. None if the name is outside the namespace."""
    if prefix := getattr(transform, "_name_prefix", None):
        return name.removeprefix(prefix) if name.startswith(prefix) else None
    renamed: Mapping[str, str] = getattr(transform, "_name_reverse", {})
    return renamed.get(name, name)
