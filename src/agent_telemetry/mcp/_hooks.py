"""Checking an SDK's hook at set-up, so that no request is the first to find it changed."""

import importlib
from typing import Any


def require(holds: object, hook: str) -> None:
    if not holds:
        raise RuntimeError(
            f"cannot instrument this MCP server: {hook} is not as agent-telemetry knows it. "
            "Upgrade agent-telemetry, or use a release of the SDK that its docs/mcp.md lists"
        )


def sdk_class(module: str, name: str, *members: str) -> Any:
    """A class of the SDK, which must have these attributes or dataclass fields."""
    try:
        found = getattr(importlib.import_module(module), name, None)
    except ImportError:
        found = None
    require(found, f"{module}.{name}")
    fields = getattr(found, "__dataclass_fields__", ())
    for member in members:
        require(member in fields or hasattr(found, member), f"{name}.{member}")
    return found
