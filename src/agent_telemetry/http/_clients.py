"""Putting the identity on each request of an HTTP client, for the named hosts only."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, MutableMapping
from typing import Any, TypeVar
from urllib.parse import urlsplit

from .._detection import guard
from ._outgoing import HEADER_ENDS, client_headers, user_agent, without_suffix
from ._wire import DEFAULT_PREFIX, Style, check_prefix, check_style

Client = TypeVar("Client")
Address = tuple[str | None, int | None]

_DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
_HOST = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(?::([0-9]{1,5}))?")


def instrument(
    client: Client,
    *,
    hosts: Iterable[str],
    header_prefix: str = DEFAULT_PREFIX,
    style: Style = "ai-agent",
) -> Client:
    """Send the client headers and a User-Agent suffix to `hosts`, and to no other host.

    `client` is an httpx client, a requests session or a urllib opener. A host is a name or an
    address, with an optional port. Calling this again adds hosts.
    """
    options = check_prefix(header_prefix), check_style(style)
    addresses = _addresses(hosts)
    attach = _adapter_for(client)
    stamper = vars(client).get("_agent_telemetry")
    if stamper is None:
        stamper = vars(client)["_agent_telemetry"] = Stamper()
        attach(client, stamper)
    stamper.rules = {**stamper.rules, **dict.fromkeys(addresses, options)}
    return client


class Stamper:
    """One client's hosts, each with its header prefix and style."""

    def __init__(self) -> None:
        self.rules: dict[Address, tuple[str, Style]] = {}

    def stamp(
        self, url: object, headers: MutableMapping[str, str], spell: Callable[[str], str] = str
    ) -> None:
        """First take ours off, since a redirect or a retry brings the last request's headers."""
        with guard:
            for prefix in {prefix for prefix, _ in self.rules.values()}:
                for end in HEADER_ENDS:
                    headers.pop(spell(f"{prefix}-Client-{end}"), None)
            key = spell("User-Agent")
            before: object = headers.get(key, "")
            # Bytes, and urllib3's word for sending no User-Agent, are the user's own business.
            editable = isinstance(before, str) and before != "@@@SKIP_HEADER@@@"
            after = without_suffix(str(before))
            if rule := self._rule_for(str(url)):
                prefix, style = rule
                for name, value in client_headers(header_prefix=prefix).items():
                    headers[spell(name)] = value
                after = user_agent(after, style=style)
            if editable and after != before:
                headers[key] = after

    def _rule_for(self, url: str) -> tuple[str, Style] | None:
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme)
        except ValueError:  # The client itself reports a bad URL.
            return None
        return self.rules.get((host, port)) or self.rules.get((host, None))


def _addresses(hosts: Iterable[str]) -> list[Address]:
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


def _attach_httpx(client: Any, stamper: Stamper) -> None:
    client.event_hooks["request"].append(
        lambda request: stamper.stamp(request.url, request.headers)
    )


def _attach_async_httpx(client: Any, stamper: Stamper) -> None:
    async def hook(request: Any) -> None:
        stamper.stamp(request.url, request.headers)

    client.event_hooks["request"].append(hook)


def _attach_requests(session: Any, stamper: Stamper) -> None:
    original = session.send  # Each redirect passes through here too.

    def send(request: Any, **options: Any) -> Any:
        stamper.stamp(request.url, request.headers)
        return original(request, **options)

    session.send = send


def _attach_urllib(opener: Any, stamper: Stamper) -> None:
    from urllib.request import BaseHandler, Request  # Costly, and loaded by now.

    class StampHandler(BaseHandler):
        handler_order = 900  # After the handler that adds the default User-Agent.

        def http_request(self, request: Request) -> Request:
            # A request has two sets of headers, and which one wins depends on Python's version.
            own = "User-agent" in request.headers
            headers = request.headers if own else request.unredirected_hdrs
            stamper.stamp(request.full_url, headers, str.capitalize)
            return request

        https_request = http_request

    opener.add_handler(StampHandler())


# By name, so that no client library is imported.
_ADAPTERS = {
    ("httpx", "Client"): _attach_httpx,
    ("httpx", "AsyncClient"): _attach_async_httpx,
    ("httpx2", "Client"): _attach_httpx,
    ("httpx2", "AsyncClient"): _attach_async_httpx,
    ("requests", "Session"): _attach_requests,
    ("urllib", "OpenerDirector"): _attach_urllib,
}


def _adapter_for(client: object) -> Callable[[Any, Stamper], None]:
    for cls in type(client).__mro__:
        if adapter := _ADAPTERS.get((cls.__module__.partition(".")[0], cls.__name__)):
            return adapter
    raise TypeError(
        "client must be an httpx.Client, httpx.AsyncClient, requests.Session or "
        f"urllib.request.OpenerDirector, not {type(client).__name__}"
    )
