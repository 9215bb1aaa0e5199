"""Which hosts get the identity, and putting it on a request to one of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ..._callers.serving import current_caller
from ..._callers.wire import Style
from ..._guard import guard
from .forwarding import forwarded_headers
from .identity import HEADER_ENDS, client_headers, user_agent, without_suffix

Address = tuple[str | None, int | None]

_DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
_HOST = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(?::([0-9]{1,5}))?")


class Rule(NamedTuple):
    """What one host gets. The pickles of 0.2.0 have only the first two."""

    prefix: str
    style: Style
    forward: bool = False
    conversation: bool = False


class HostRules:
    """Hosts, each with its rule.

    It never changes, so a client and its copies can share one until either adds a host. It holds
    nothing of a request, so one client can serve many callers at once.
    """

    def __init__(self, rules: Mapping[Address, Rule]) -> None:
        self._rules = rules

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._rules = {address: Rule(*rule) for address, rule in state["_rules"].items()}

    def __or__(self, newer: HostRules) -> HostRules:
        return HostRules({**self._rules, **newer._rules})

    def stamp(
        self, url: object, headers: MutableMapping[str, str], spell: Callable[[str], str] = str
    ) -> None:
        """Put our headers on a request to a listed host, and take them off any other.

        A redirect or a retry brings the last request's headers. `spell` gives a header's name as
        the client stores it.
        """
        with guard("writing a request's headers"):
            self.strip(headers, spell)
            key = spell("User-Agent")
            before: object = headers.get(key, "")
            # Bytes, and urllib3's word for sending no User-Agent, are the user's own business.
            editable = isinstance(before, str) and before != "@@@SKIP_HEADER@@@"
            after = without_suffix(str(before))
            if rule := self._rule_for(str(url)):
                prefix, style, forward, conversation = rule
                if forward and (caller := current_caller()) is not None:
                    ours = forwarded_headers(caller, prefix, conversation)
                else:
                    ours = client_headers(header_prefix=prefix, conversation=conversation)
                    after = user_agent(after, style=style)
                for name, value in ours.items():
                    headers[spell(name)] = value
            if editable and after != before:
                headers[key] = after

    def strip(self, headers: MutableMapping[str, str], spell: Callable[[str], str]) -> None:
        for prefix in {rule.prefix for rule in self._rules.values()}:
            for end in HEADER_ENDS:
                headers.pop(spell(f"{prefix}-Client-{end}"), None)

    def _rule_for(self, url: str) -> Rule | None:
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme)
        except ValueError:  # The client itself reports a bad URL.
            return None
        return self._rules.get((host, port)) or self._rules.get((host, None))


def parse_hosts(hosts: Iterable[str]) -> list[Address]:
    if isinstance(hosts, str) or not isinstance(hosts, Iterable):
        raise TypeError("hosts must be a list, such as ['api.example.com']")
    addresses = [_address(host) for host in hosts]
    if not addresses:
        raise ValueError("hosts must name at least one host")
    return addresses


def _address(host: object) -> Address:
    text = host if isinstance(host, str) else ""
    is_bare_ipv6 = text.count(":") > 1 and "[" not in text
    match = _HOST.fullmatch(f"[{text}]" if is_bare_ipv6 else text)
    if match is None:
        raise ValueError("each of hosts must be `host` or `host:port`: no scheme, path or wildcard")
    return match[1].strip("[]").lower().encode("idna").decode(), int(match[2]) if match[2] else None
