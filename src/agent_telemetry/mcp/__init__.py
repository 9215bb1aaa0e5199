"""Names the agent that calls an MCP server, in all the telemetry of its handlers."""

from .._callers.caller import Caller, current_caller
from ._instrument import instrument

__all__ = ["Caller", "current_caller", "instrument"]
