"""Checks that the server named its caller rightly, without using the library's registry."""

from typing import Any

Sighting = dict[str, Any]

# What a client says when its agent has left a library's default in place.
_DEFAULT_NAMES = (None, "mcp", "fastmcp")
_DEFAULT_USER_AGENTS = (
    "",
    "node",
    "undici",
    "bun",
    "python-httpx",
    "python-httpx2",
    "go-http-client",
)


def is_knowable(seen: Sighting) -> bool:
    """Whether the server could know the agent, from a name that it sent or as a visible parent."""
    product = (seen["user_agent"] or "").partition("/")[0].lower()
    # CodeBuddy calls itself by the server's name in its settings, which here is the transport.
    server_name = seen["transport"]
    return (
        seen["transport"] == "stdio"
        or seen["client_name"] not in (*_DEFAULT_NAMES, server_name)
        or product not in _DEFAULT_USER_AGENTS
    )


def faults(agent: str, version: str, seen: Sighting) -> list[str]:
    checks = {
        "not named": seen["agent"] is None and is_knowable(seen),
        f"named {seen['agent']}": seen["agent"] not in (None, agent),
        f"version {seen['version']}": seen["version"] not in (None, version),
        f"operator {seen['operator']}": seen["agent"] and seen["operator"] != "agent",
        "the server could see an agent": seen["transport"] != "stdio" and seen["own_agent"],
    }
    return [f"{seen['transport']}: {fault}" for fault, is_so in checks.items() if is_so]
