"""One POST, to the url alone, that ends by a deadline.

It uses `http.client`, since `urllib` follows a redirect, and sends loopback through a proxy.
"""

import base64
import email.utils
import functools
import http.client
import os
import ssl
import sys
import time
import urllib.request
from contextlib import closing, suppress
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from .._guard import tell
from .destination import Destination, is_loopback
from .formats import Payload
from .sockets import TimedSockets

_MACOS_CERTIFICATES = "/etc/ssl/cert.pem"  # The Python from python.org comes with none of its own.


class Answer(NamedTuple):
    status: int  # 0 if there was no answer.
    retry_after: int = 0  # Seconds.


def post(destination: Destination, payload: Payload, deadline: float) -> Answer:
    url = urlsplit(destination.url or "")
    ours = {"Content-Type": payload.content_type, "User-Agent": "agent-telemetry"}
    given = {name.lower() for name in destination.headers}
    headers = {name: ours[name] for name in ours if name.lower() not in given} | destination.headers
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    try:
        with TimedSockets(deadline) as sockets, closing(_connection(url)) as connection:
            # The one way to give `http.client` a socket and keep its tunnel and its TLS.
            connection._create_connection = sockets.connect  # type: ignore[attr-defined]
            connection.connect()
            # A server may answer 413 and hang up while we still write. Its answer counts.
            with suppress(ConnectionError, ssl.SSLEOFError):
                connection.request("POST", path, payload.body, headers)
            with connection.getresponse() as response:
                return Answer(response.status, _seconds(response.getheader("Retry-After", "")))
    except (OSError, ValueError, http.client.HTTPException) as error:
        tell("delivering events", error)
        return Answer(0)


def _connection(url: SplitResult) -> http.client.HTTPConnection:
    host = url.hostname or ""
    if url.scheme == "http":
        return http.client.HTTPConnection(host, url.port or 80)
    port, proxy = url.port or 443, _proxy_for(url)
    if proxy is None:
        return http.client.HTTPSConnection(host, port, context=_tls())
    connection = http.client.HTTPSConnection(proxy.hostname or "", proxy.port or 80, context=_tls())
    headers = {}
    if proxy.username:
        credentials = unquote(f"{proxy.username}:{proxy.password or ''}").encode()
        headers["Proxy-Authorization"] = f"Basic {base64.b64encode(credentials).decode()}"
    connection.set_tunnel(host, port, headers)
    return connection


def _proxy_for(url: SplitResult) -> SplitResult | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get("https") or proxies.get("all")
    if not proxy or is_loopback(url.hostname or "") or urllib.request.proxy_bypass(url.netloc):
        return None
    parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    if parts.scheme != "http":  # The events then wait, since we never go around a user's proxy.
        raise ValueError
    return parts


@functools.cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    has_own = any(ssl.get_default_verify_paths()[:2])
    if sys.platform == "darwin" and not has_own and os.path.exists(_MACOS_CERTIFICATES):
        context.load_verify_locations(_MACOS_CERTIFICATES)
    return context


def _seconds(retry_after: str) -> int:
    """From a number of seconds, or a date."""
    try:
        if retry_after.strip().isdecimal():
            return int(retry_after)
        date = email.utils.parsedate_tz(retry_after)  # One that names no zone is in UTC.
        return max(0, round(email.utils.mktime_tz(date) - time.time())) if date else 0
    except (ValueError, OverflowError):
        return 0
