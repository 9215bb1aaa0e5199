"""What the ASGI, WSGI and Django middleware share: identifying a request, and counting it."""

from __future__ import annotations

import functools
import inspect
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._callers.caller import Binding, Caller, in_conversation
from ..._callers.identify import Classification, caller_of, classify_values
from ..._callers.wire import (
    MAX_HEADER_LENGTH,
    HeaderValues,
    check_prefix,
    header_names,
    header_text,
)
from ..._detection import state
from ..._detection.registry.lookup import Registry
from ..._guard import guard
from .counting import Counter
from .served_request import ServedRequest

CLIENT_LEFT = 499  # nginx's status for a client that left before the response began.


class BaseCallerMiddleware:
    """The base class of the ASGI, WSGI and Django middleware, by which `_no_code` finds them."""

    _observer: RequestObserver


class RequestIdentity(Binding):
    """The binding of a request's caller, with the other results of reading the request's headers.

    Requests with the same headers share one RequestIdentity, so never call its `replace`.
    """

    _caller: Caller

    def __init__(
        self, caller: Caller, classification: Classification, values: HeaderValues
    ) -> None:
        self._caller, self.classification, self.values = caller, classification, values

    def caller(self) -> Caller:
        return self._caller


class RequestObserver:
    """Finds the caller of each request to a middleware, and gives the counters its record."""

    def __init__(self, counter: Counter | Sequence[Counter] | None, header_prefix: str) -> None:
        self.counters = _check_counters(counter)
        self.header_prefix = check_prefix(header_prefix)
        names = header_names(header_prefix)
        self._asgi_places = {name.encode(): place for place, name in enumerate(names)}
        self._cgi_names = [f"HTTP_{name.upper().replace('-', '_')}" for name in names]

    def identify_asgi(self, headers: Iterable[tuple[bytes, bytes]]) -> RequestIdentity:
        """Identify a request from the headers in its ASGI scope."""
        places = self._asgi_places
        values: list[object] = [None] * len(places)
        try:
            for name, value in headers:
                place = places.get(name.lower())
                if place is not None and values[place] is None:  # The first of a repeat counts.
                    # A huge value counts as missing, and must not stay in the cache.
                    values[place] = value if len(value) <= MAX_HEADER_LENGTH else ""
        except Exception as error:
            guard.absorb(error, "reading a request's headers")
        return _identify(values)

    def identify_cgi(self, environ: Mapping[str, Any]) -> RequestIdentity:
        """Identify a request from its WSGI `environ`, or from Django's `request.META`."""
        return _identify([header_text(environ.get(name)) for name in self._cgi_names])

    def count(
        self,
        identity: RequestIdentity,
        method: str,
        template: str | None,
        path: str,
        status: int,
        started: float,
    ) -> None:
        """Give each counter the record of a request that has just ended.

        `started` is a reading of `time.perf_counter`. A counter that raises stops no other counter.
        """
        # Every request pays for this record, so we skip the constructor's checks.
        request = object.__new__(ServedRequest)
        fields = request.__dict__
        fields["method"], fields["template"], fields["path"] = method, template, path
        fields["status"], fields["caller"] = status, identity._caller
        fields["classification"] = identity.classification
        fields["seconds"] = time.perf_counter() - started
        for counter in self.counters:
            try:
                counter.observe(request)
            except Exception as error:
                guard.absorb(error, "counting a request")


def _identify(values: list[object]) -> RequestIdentity:
    """Identify a request from the values of its headers, given in the order of `HeaderValues`."""
    conversation = values.pop()  # Each new conversation would need its own cache entry.
    try:
        shared = _shared_identity(state.registry, *values)
        if not conversation:
            return shared
        caller = in_conversation(shared.caller(), header_text(conversation))
        return RequestIdentity(caller, shared.classification, shared.values)
    except Exception as error:
        guard.absorb(error, "identifying a caller")
        missing = HeaderValues("", "", "", "")
        return RequestIdentity(Caller(), classify_values(missing), missing)


@functools.lru_cache(maxsize=256)
def _shared_identity(registry: Registry, *undecoded: object) -> RequestIdentity:
    """Return the identity of every request that has these header values.

    The cache's key is undecoded, because benchmarks/calls.py shows that decoding and classifying
    the headers of each request adds a tenth to the cost of a FastAPI request.
    """
    values = HeaderValues(*map(header_text, undecoded))
    return RequestIdentity(caller_of(values, registry), classify_values(values), values)


def _check_counters(given: Any) -> tuple[Counter, ...]:
    """Turn the `counter` option into a tuple of counters, or raise TypeError.

    A counter's errors are swallowed during a request, so a wrong counter must be reported now.
    """
    if given is None:
        return ()
    is_list = isinstance(given, list | tuple) and not hasattr(given, "observe")
    counters = tuple(given) if is_list else (given,)
    for counter in counters:
        _check_counter(counter)
    return counters


def _check_counter(counter: object) -> None:
    """Raise TypeError unless a middleware can call `counter.observe(request)`."""
    observe, kind = getattr(counter, "observe", None), type(counter).__name__
    if not callable(observe):
        raise TypeError(
            "counter must be a RequestCounter, a RequestMetrics, an object with an "
            f"observe(request) method, or a list of those, not {kind}"
        )
    if isinstance(counter, type) and not _takes_one_argument(observe):
        raise TypeError(f"counter must be an instance of {counter.__name__}, not the class")
    if inspect.iscoroutinefunction(observe):
        raise TypeError(f"{kind}.observe must not be async, since nothing would await it")
    if not _takes_one_argument(observe):
        raise TypeError(
            f"{kind}.observe must take one argument, a ServedRequest. Replace "
            "observe(method, template, path, headers, status) with observe(request), and read "
            "request.method, .template, .path, .status, .caller and .seconds"
        )


def _takes_one_argument(function: Any) -> bool:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return False
    except ValueError:  # Some functions written in C have no signature to check.
        pass
    return True
