"""Reads the attributes that a resource inherits, and compares their agent with our agent."""

import os

from .._detection import state
from .._records import Detection
from .fields import check_detection


def inherited_attributes() -> dict[str, str]:
    """The pairs in `OTEL_RESOURCE_ATTRIBUTES`. The SDK's own reader would log a malformed one."""
    pairs = (pair.partition("=") for pair in os.getenv("OTEL_RESOURCE_ATTRIBUTES", "").split(","))
    return {key.strip(): value.strip() for key, equals, value in pairs if equals}


def names_another_agent(name: object, detection: Detection | None) -> bool:
    """Whether a resource already names an agent other than the Detection's agent."""
    return are_different_agents(name, check_detection(detection).agent or "none")


def are_different_agents(first: object, second: object) -> bool:
    """Whether two names are both given, and are not spellings or aliases of one agent."""
    if first is None or second is None:
        return False
    return state.registry_name(str(first)) != state.registry_name(str(second))
