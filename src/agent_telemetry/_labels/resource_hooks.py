"""Adds the agent to the resource of each OpenTelemetry provider, without importing the SDK."""

import functools
import inspect
import sys
from typing import Any

from .._guard import guard
from .fields import RESOURCE_PREFIX, resource_values
from .inherited import names_another_agent

# Where the API keeps each global provider. Its getters would load a provider if none were set.
_GLOBAL_PROVIDERS = (
    ("opentelemetry.trace", "_TRACER_PROVIDER"),
    ("opentelemetry.metrics._internal", "_METER_PROVIDER"),
    ("opentelemetry._logs._internal", "_LOGGER_PROVIDER"),
    ("opentelemetry.logs._internal", "_LOGGER_PROVIDER"),
)


def hook_provider(provider_class: Any) -> None:
    """Label the resource of each new provider of this class, and of an earlier global one."""
    original = provider_class.__init__
    signature = inspect.signature(original)
    if "resource" not in signature.parameters or hasattr(original, "_agent_telemetry"):
        return
    place = list(signature.parameters).index("resource")

    @functools.wraps(original)
    def __init__(*arguments: Any, **options: Any) -> None:  # noqa: N807
        if len(arguments) > place:
            resource = _labelled(arguments[place])
            arguments = (*arguments[:place], resource, *arguments[place + 1 :])
        else:
            options["resource"] = _labelled(options.get("resource"))
        original(*arguments, **options)

    vars(__init__)["_agent_telemetry"] = True
    provider_class.__init__ = __init__
    for module, name in _GLOBAL_PROVIDERS:
        if isinstance(provider := getattr(sys.modules.get(module), name, None), provider_class):
            _label_in_place(provider)


def _labelled(resource: Any) -> Any:
    """A resource with the keys of ours that it lacks. None stands for the SDK's default."""
    resource_class = sys.modules["opentelemetry.sdk.resources"].Resource
    if resource is None:
        resource = resource_class.create({})
    with guard("labelling a resource"):
        if not isinstance(resource, resource_class):
            return resource
        if not names_another_agent(resource.attributes.get(f"{RESOURCE_PREFIX}name"), None):
            return resource_class(resource_values(None)).merge(resource)
    return resource


def _label_in_place(provider: Any) -> None:
    """Label the resource of a provider that exists already, whose tracers share that object."""
    holder = getattr(provider, "_sdk_config", provider)  # A meter provider's is one step away.
    resource: Any = getattr(holder, "resource", None)
    # The empty resource is one object for the whole process, and must stay empty.
    if hasattr(resource, "_attributes") and resource is not type(resource).get_empty():
        resource._attributes = _labelled(resource)._attributes
