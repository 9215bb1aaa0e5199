"""Instrumenting a urllib opener, with a handler."""

from __future__ import annotations

from typing import Any
from urllib.request import BaseHandler, Request

from .hosts import HostRules


class IdentityHandler(BaseHandler):
    handler_order = 900  # After the handler that adds the default User-Agent.

    def __init__(self, rules: HostRules) -> None:
        self.rules = rules

    def add_parent(self, parent: object) -> None:
        """The opener is not kept, since that would be a reference cycle."""

    def http_request(self, request: Request) -> Request:
        # A request has two sets of headers, and which one wins depends on Python's version.
        own = "User-agent" in request.headers
        headers, others = request.headers, request.unredirected_hdrs
        if not own:
            headers, others = others, headers
        self.rules.strip(others, str.capitalize)
        self.rules.stamp(request.full_url, headers, str.capitalize)
        return request

    https_request = http_request


def attach_to_opener(opener: Any, rules: HostRules) -> None:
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
