"""Adds the agent's attributes to an OpenTelemetry resource."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from opentelemetry.sdk.resources import Resource, ResourceDetector

from .._guard import guard
from .._labels.fields import RESOURCE_FIELDS, RESOURCE_PREFIX, check_options, resource_values
from .._labels.inherited import are_different_agents, inherited_attributes, names_another_agent
from .._records import Detection


class AgentResourceDetector(ResourceDetector):
    """A resource detector that gives the agent's attributes.

    The detector leaves out any key that `OTEL_RESOURCE_ATTRIBUTES` sets, so that the variable wins
    in whatever order the detectors run. If the variable names another agent, the detector gives
    no attributes.

    Args:
        prefix: The start of each key, with its separator: `ai_agent.` by default.
        fields: Which keys to give, without the prefix: `name`, `conversation`, or any field of
            Detection except `stack` and `claims`.
            None gives `name`, `version`, `mode`, `confidence`, `operator` and `headless`.
        detection: The Detection to show. None takes `current()`.

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If a field is not known.
    """

    def __init__(
        self,
        *,
        prefix: str = RESOURCE_PREFIX,
        fields: Iterable[str] | None = None,
        detection: Detection | None = None,
    ) -> None:
        super().__init__()
        self._fields = check_options(prefix, fields, detection, RESOURCE_FIELDS)
        self._prefix, self._detection = prefix, detection

    def detect(self) -> Resource:
        """Make the resource. The SDK calls this.

        Returns:
            A resource with the agent's attributes alone.
        """
        with guard("making the resource"):  # The SDK would log an exception's text.
            return self._missing_from(inherited_attributes())
        return Resource.get_empty()

    def _missing_from(self, theirs: Mapping[str, object]) -> Resource:
        """Return a resource with the agent's attributes that the host has not set in `theirs`.

        The resource is empty if the host's attributes name another agent.
        """
        if names_another_agent(theirs.get(f"{self._prefix}name"), self._detection):
            return Resource.get_empty()
        ours = resource_values(self._detection, self._prefix, self._fields)
        return Resource({key: value for key, value in ours.items() if key not in theirs})


def agent_resource(
    attributes: Mapping[str, Any] | None = None,
    *,
    prefix: str = RESOURCE_PREFIX,
    fields: Iterable[str] | None = None,
    detection: Detection | None = None,
) -> Resource:
    """Make a resource as `Resource.create(attributes)` does, and add the agent's attributes.

    Args:
        attributes: Your own attributes, such as `service.name`. They win over the agent's
            attributes. If they name another agent, no attribute of the detected agent is added.
        prefix: The start of each key, with its separator: `ai_agent.` by default.
        fields: Which keys to give, without the prefix: `name`, `conversation`, or any field of
            Detection except `stack` and `claims`.
            None gives `name`, `version`, `mode`, `confidence`, `operator` and `headless`.
        detection: The Detection to show. None takes `current()`.

    Returns:
        The resource for a tracer, meter or logger provider. It never changes afterwards.

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If a field is not known.
    """
    if not isinstance(attributes, Mapping | None):
        raise TypeError(f"attributes must be a mapping or None, not {type(attributes).__name__}")
    detector = AgentResourceDetector(prefix=prefix, fields=fields, detection=detection)
    own = dict(attributes or {})
    created = Resource.create(own)
    with guard("making the resource"):
        inherited, name = inherited_attributes(), f"{prefix}name"
        agent_keys = {prefix + field for field in (*RESOURCE_FIELDS, *detector._fields)}
        if are_different_agents(own.get(name), inherited.get(name)):
            inherited = {key: inherited[key] for key in inherited.keys() - agent_keys}
        theirs = inherited | own
        # If our detector's entry point is enabled, `create` has already run the detector with its
        # default options. We drop those attributes, so that the options given here decide.
        stale = agent_keys - theirs.keys()
        kept = {key: value for key, value in created.attributes.items() if key not in stale}
        return detector._missing_from(theirs).merge(Resource(kept, created.schema_url))
    return created
