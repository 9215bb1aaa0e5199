"""Sending a copy of a request with our headers, while the program sees only its own request."""

from __future__ import annotations

from typing import Any

from ..._guard import guard
from .header_edits import Lines, apply_edits, is_ours, read_lines, stores_bytes
from .hosts import HostRules
from .stamping import stamp, user_agent_edit

_DOING = "forwarding a caller"


class StampedCopy:
    """A `with` block whose `request` attribute is the request to send.

    For a listed host, that is a copy of the program's request with our headers. When the block
    ends, whatever the transport changed in the copy is changed in the program's request too. The
    response or the exception then refers to the program's request.
    """

    def __init__(self, original: Any, rules: HostRules) -> None:
        self.request = self._original = original
        self._response: object = None
        with guard(_DOING):
            if rules.rule_for(original.url):
                copy = copy_of(original)
                self._own_lines = read_lines(copy.headers)
                stamp(rules, copy.url, copy.headers, {})
                self._state, self._lines = dict(vars(copy)), read_lines(copy.headers)
                self.request = copy

    def __enter__(self) -> StampedCopy:
        return self

    def answered(self, response: Any) -> Any:
        """Remember the response, so that the end of the block can update it, and return it."""
        self._response = response
        return response

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self.request is not self._original:
            with guard(_DOING):
                self._point_back(self._response if error is None else error)
                self._write_back()

    def _write_back(self) -> None:
        """Apply to the program's request whatever the transport changed in the copy.

        Only the changes are written, because another thread may be sending the same request.
        """
        state, before, after = vars(self._original), self._state, vars(self.request)
        for name in before.keys() - after.keys():
            state.pop(name, None)
        for name, value in after.items():
            if name != "headers" and (name not in before or value is not before[name]):
                state[name] = value
        lines = read_lines(self.request.headers)
        edits: Lines = {name: [] for name in self._lines if name not in lines} | {
            name: new for name, new in lines.items() if new != self._lines.get(name)
        }
        apply_edits(self._original.headers, edits | self._without_ours(edits))

    def _point_back(self, outcome: object) -> None:
        """Make a response or an exception refer to the program's request instead of the copy.

        Earlier responses in the history and chained exceptions are updated too.
        """
        waiting, seen = [outcome], set()
        while waiting:
            holder = waiting.pop()
            if holder is None or id(holder) in seen:
                continue
            seen.add(id(holder))
            state = getattr(holder, "__dict__", {})
            for name in ("request", "_request"):  # httpx stores the request as `_request`.
                sent = state.get(name)
                if sent is self.request:
                    state[name] = self._original
                elif isinstance(sent, type(self.request)) and sent is not self._original:
                    self._clean(sent)
            if isinstance(holder, BaseException):
                waiting += [holder.__cause__, holder.__context__, state.get("response")]
                waiting += getattr(holder, "exceptions", ())
            else:
                waiting += state.get("history", ())

    def _clean(self, request: Any) -> None:
        """Take our headers off a request that the transport made out of the copy."""
        apply_edits(request.headers, self._without_ours(read_lines(request.headers)))

    def _without_ours(self, lines: Lines) -> Lines:
        """Return the edits that replace our header lines with the program's original lines."""
        edits = {
            name: self._own_lines.get(name, [])
            for name, each in lines.items()
            if any(map(is_ours, each))
        }
        if self._lines.get("user-agent") != self._own_lines.get("user-agent"):
            edits |= user_agent_edit(lines, None)
        return edits


def copy_of(request: Any) -> Any:
    """Return a shallow copy of a request, with its own copy of the headers."""
    # With httpx, `copy.copy` would drop the body, and `headers.copy` would settle an encoding.
    copy, headers = object.__new__(type(request)), request.headers
    own = type(headers)(headers) if stores_bytes(headers) else headers.copy()
    vars(copy).update(vars(request), headers=own)
    return copy
