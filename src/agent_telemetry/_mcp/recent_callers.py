"""A client says the same in every request, so we work out who it is only once."""

import functools

from .. import _state
from .._callers.caller import Caller
from .._callers.clients import caller_of_client

_MAX_KEPT_LENGTH = 256


def recent_caller(name: object, version: object, by_headers: Caller | None) -> Caller:
    if not (_may_be_kept(name) and _may_be_kept(version)):
        return caller_of_client(name, version, by_headers)
    fallback = _state.active if by_headers is None else by_headers
    # Equal callers can differ in version, and `register` and `override` change the rest.
    depends_on = fallback.agent, fallback.operator, fallback.version, _state.registry
    return _remembered(name, version, by_headers, depends_on)


def _may_be_kept(value: object) -> bool:
    return value is None or (type(value) is str and len(value) <= _MAX_KEPT_LENGTH)


@functools.lru_cache(maxsize=256)
def _remembered(
    name: object, version: object, by_headers: Caller | None, depends_on: object
) -> Caller:
    return caller_of_client(name, version, by_headers)
