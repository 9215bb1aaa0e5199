"""The fixed values of fields and options, as types. Detection never loads this at run time."""

from typing import Literal

Confidence = Literal["low", "medium", "high"]
"""How firm a claim is: a place where a person may be typing, a fingerprint, or a marker."""
Format = Literal["otlp", "ndjson"]
"""How a Spool sends its events: as OTLP/HTTP log records in JSON, or one object a line."""
Mode = Literal["agent", "harness"]
"""How an agent runs a process: as a command in its shell, or as a hook or an MCP server."""
Operator = Literal["ci", "agent", "interactive", "unknown"]
"""Who is in charge of a process."""
Parent = Literal["node", "python", "shell", "other"]
"""The kind of program that started a process."""
Source = Literal["environment", "path", "process", "file", "user-agent"]
"""Where a piece of evidence was found."""
Surface = Literal["cli", "editor", "desktop", "sdk", "cloud"]
"""Where an agent is used."""
