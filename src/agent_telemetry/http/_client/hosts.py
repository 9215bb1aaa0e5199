"""The `hosts` list of a client: parsing the list, and finding the rule for a URL."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from ..._callers.wire import Style

Address = tuple[str | None, int | None]

_DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
_HOST = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(?::([0-9]{1,5}))?")


class Rule(NamedTuple):
    """The options that decide which headers one host gets."""

    prefix: str
    style: Style
    forward: bool = False
    conversation: bool = False


class HostRules:
    """An immutable table of hosts and their rules.

    A client and its copies can share a table until one of them adds a host. The table holds nothing
    about any request, so one client can serve many callers at once.
    """

    def __init__(self, rules: Mapping[Address, Rule]) -> None:
        self._rules = rules

    def __or__(self, newer: HostRules) -> HostRules:
        return HostRules({**self._rules, **newer._rules})

    def prefixes(self) -> set[str]:
        return {rule.prefix.lower() for rule in self._rules.values()}

    def rule_for(self, url: object) -> Rule | None:
        """Return the rule for a URL's host and port, or None if the host is not listed."""
        host, port = address_of(url)
        return self._rules.get((host, port)) or self._rules.get((host, None))


def address_of(url: object) -> Address:
    """Return a URL's host and port. A missing port is the scheme's default."""
    try:
        parts = urlsplit(str(url))
        return parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme)
    except ValueError:  # The client itself reports a bad URL.
        return None, None


def parse_hosts(hosts: Iterable[str]) -> list[Address]:
    """Turn the `hosts` argument into addresses, or raise an error that shows the right form."""
    if isinstance(hosts, str) or not isinstance(hosts, Iterable):
        raise TypeError("hosts must be a list, such as ['api.example.com']")
    addresses = [_parse_host(host) for host in hosts]
    if not addresses:
        raise ValueError("hosts must name at least one host")
    return addresses


def _parse_host(host: object) -> Address:
    """Parse `host` or `host:port` into a lowercase ASCII host and an optional port."""
    text = host if isinstance(host, str) else ""
    is_bare_ipv6 = text.count(":") > 1 and "[" not in text
    match = _HOST.fullmatch(f"[{text}]" if is_bare_ipv6 else text)
    if match is None:
        raise ValueError("each of hosts must be `host` or `host:port`: no scheme, path or wildcard")
    return match[1].strip("[]").lower().encode("idna").decode(), int(match[2]) if match[2] else None
