"""Adds the agent to the resource of each OpenTelemetry provider, without importing the SDK."""

import copy
import functools
import inspect
import sys
from collections.abc import Mapping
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
            _label_earlier_provider(provider)


def _labelled(resource: Any) -> Any:
    """Return a copy of the resource with our missing keys, or the resource if it needs none.

    None stands for the SDK's default resource.
    """
    resource_class = sys.modules["opentelemetry.sdk.resources"].Resource
    if resource is None:
        resource = resource_class.create({})
    with guard("labelling a resource"):
        if isinstance(resource, resource_class) and (missing := _missing_from(resource.attributes)):
            labelled = copy.copy(resource)  # Unlike `merge`, a copy keeps the program's subclass.
            labelled._attributes = resource_class({**resource.attributes, **missing})._attributes
            return labelled
    return resource


def _missing_from(theirs: Mapping[str, object]) -> dict[str, str | bool]:
    """Return our attributes that the program has not set, or none if it names another agent."""
    if names_another_agent(theirs.get(f"{RESOURCE_PREFIX}name"), None):
        return {}
    return {key: value for key, value in resource_values(None).items() if key not in theirs}


def _label_earlier_provider(provider: Any) -> None:
    """Give a labelled resource to a provider that exists already, and to its tracers or loggers.

    The old resource is replaced and not changed, since the program may use it elsewhere.
    """
    holders = (
        getattr(provider, "_sdk_config", provider),  # A meter provider keeps its resource there.
        *getattr(provider, "_tracers", {}).values(),
        *getattr(provider, "_active_loggers", ()),
    )
    for holder in holders:
        for name in vars(holder).keys() & {"resource", "_resource"}:
            setattr(holder, name, _labelled(getattr(holder, name)))
