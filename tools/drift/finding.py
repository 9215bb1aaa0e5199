"""One thing that has drifted."""

from typing import NamedTuple

REJECTED = "tools/drift/rejected.toml"
REGISTRY = "src/agent_telemetry/_detection/registry"


class Finding(NamedTuple):
    what: str
    remedy: str
