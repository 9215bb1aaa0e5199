"""The record of one finished request, which is what a counter is given."""

from __future__ import annotations

import math

from ..._callers.binding import sanitize
from ..._callers.caller import Caller
from ..._callers.compatible import classify_request
from ..._callers.identify import Classification, identify_caller
from ..._callers.wire import DEFAULT_PREFIX, Headers
from ..._records import PublicRecord


class ServedRequest(PublicRecord):
    """One finished request, as a counter's `observe` gets it. The record keeps no raw header.

    A middleware builds the record for you. In any other framework, use `from_headers`.

    Attributes:
        method: The request's method, as the client sent it.
        template: The route that matched, such as `/v1/apps/{name}`, or None if none did.
        path: The request's path. The path is the client's own text, so never make it a label.
        status: The status that the client saw, or 499 if the client left before the response.
        caller: Who sent the request, as `identify_caller` gives it.
        classification: The request's labels in client-signals' words, as `classify_request`
            gives them.
        seconds: How long the request took, or None if that is not known.
    """

    method: str
    template: str | None
    path: str
    status: int
    caller: Caller
    classification: Classification
    seconds: float | None = None

    def __init__(self, *values: object, **named: object) -> None:
        super().__init__(*values, **named)
        if not all(isinstance(text, str) for text in (self.method, self.template or "", self.path)):
            raise TypeError("method and path must be strings, and template a string or None")
        if not isinstance(self.status, int):
            raise TypeError("status must be a number, such as 200")
        if not (
            isinstance(self.caller, Caller) and isinstance(self.classification, Classification)
        ):
            raise TypeError(
                "caller must be a Caller, and classification a result of classify_request"
            )
        if not isinstance(self.seconds, int | float | None):
            raise TypeError("seconds must be a number, or None if the duration is not known")
        if not 0 <= (self.seconds or 0) < math.inf:
            raise ValueError("seconds must be finite, and not negative")
        vars(self)["caller"] = sanitize(self.caller)  # The agent's name becomes a label.

    @classmethod
    def from_headers(
        cls,
        headers: Headers,
        *,
        method: str,
        path: str,
        status: int,
        template: str | None = None,
        seconds: float | None = None,
        header_prefix: str = DEFAULT_PREFIX,
    ) -> ServedRequest:
        """Build the record of a request that no `CallerMiddleware` served.

        Args:
            headers: The request's headers: any mapping, in any letter case.
            method: The request's method.
            path: The request's path.
            status: The response's status.
            template: The route that matched, or None if none did.
            seconds: How long the request took, or None if that is not known.
            header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.

        Returns:
            A record to give to a counter's `observe`.

        Raises:
            TypeError: If `headers` is not a mapping, or another argument has the wrong type.
            ValueError: If `header_prefix` cannot start a header's name, or `seconds` is negative.
        """
        try:
            caller = identify_caller(headers, header_prefix=header_prefix)
            classification = classify_request(headers, header_prefix=header_prefix)
        finally:
            del headers  # Error reporters print a traceback's locals.
        return cls(method, template, path, status, caller, classification, seconds)
