"""The record of one difference that the drift check found."""

from typing import NamedTuple

REJECTED = "tools/drift/rejected.toml"
REGISTRY = "src/agent_telemetry/_detection/registry"


class Finding(NamedTuple):
    what: str
    remedy: str
