"""Instrumenting a urllib opener, with a handler."""

from __future__ import annotations

from typing import Any
from urllib.request import BaseHandler, Request

from ..._guard import guard
from .header_edits import Lines, apply_edits, is_ours, read_lines
from .hosts import HostRules
from .stamped_copy import copy_of
from .stamping import edits_for


class _Visits(dict[str, int]):
    """urllib's count of visited URLs, extended to carry the withheld headers.

    This dict is the only object that urllib passes from a request to its redirect.
    """

    withheld: Lines


class IdentityHandler(BaseHandler):
    """The urllib handler that writes our headers on each request and each redirect."""

    handler_order = 900  # After the handler that adds the default User-Agent.

    def __init__(self, rules: HostRules) -> None:
        self.rules = rules

    def add_parent(self, parent: object) -> None:
        """Do nothing. The base class would keep the opener, which makes a reference cycle."""

    def http_request(self, request: Request) -> Request:
        with guard("writing a request's headers"):
            rule = self.rules.rule_for(request.full_url)
            if rule and rule.forward:  # Another thread may send this request for another caller.
                request = copy_of(request)
                request.unredirected_hdrs = dict(request.unredirected_hdrs)
            self._stamp(request)
        return request

    def _stamp(self, request: Request) -> None:
        """Edit a request's headers, keeping ours in the set that does not follow a redirect."""
        visits = getattr(request, "redirect_dict", {})
        withheld: Lines = dict(getattr(visits, "withheld", {}))
        # A request has two sets of headers, and a redirect takes only the first along.
        redirected, unredirected = request.headers, request.unredirected_hdrs
        lines = read_lines(redirected, unredirected)
        edits = edits_for(self.rules, request.full_url, lines, withheld, str.capitalize)
        for name, new in edits.items():
            is_programs = name in withheld or name in read_lines(redirected)
            follows_redirect = is_programs and not any(map(is_ours, new))
            apply_edits(redirected, {name: new[:1] if follows_redirect else []})
            apply_edits(unredirected, {name: [] if follows_redirect else new[:1]})
        if withheld:
            visits = vars(request)["redirect_dict"] = _Visits(visits)
            visits.withheld = withheld

    https_request = http_request


def attach_to_opener(opener: Any, rules: HostRules) -> None:
    """Add our handler to an opener. The new handler takes over the hosts of an earlier one."""
    earlier = next((each for each in opener.handlers if isinstance(each, IdentityHandler)), None)
    if earlier is not None:
        rules = earlier.rules | rules
        # A copy of the opener shares these lists, so more hosts need new ones.
        opener.handlers = [each for each in opener.handlers if each is not earlier]
        opener.process_request = {
            scheme: [each for each in handlers if each is not earlier]
            for scheme, handlers in opener.process_request.items()
        }
    opener.add_handler(IdentityHandler(rules))
