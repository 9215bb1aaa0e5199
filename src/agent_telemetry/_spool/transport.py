"""One POST, to the url alone, that ends by a deadline.

It uses `http.client`, since `urllib` follows a redirect, and sends loopback through a proxy.
"""

import base64
import email.utils
import http.client
import os
import re
import ssl
import time
import urllib.request
from contextlib import closing
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from .._guard import debug, ignoring, reraise_if_from_signal
from .formats import Payload
from .options import is_loopback
from .route import Route
from .sockets import Deadline, without_sigpipe

_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_ANSWER_BYTES = 4096  # How much of an answer's body is read.


class Answer(NamedTuple):
    """What became of a request."""

    status: int = 0  # 0 if there was no answer.
    is_accepted: bool = False
    retry_after: int = 0  # Seconds.
    has_connected: bool = True

    def says_to_stop(self) -> bool:
        """Whether any other request would fail too, whatever events it held."""
        return not self.has_connected or self.status == 429 or self.retry_after > 0


def post(route: Route, payload: Payload, until: float) -> Answer:
    url = urlsplit(route.url or "")
    ours = {
        "Content-Type": payload.content_type,
        "Content-Length": str(len(payload.body)),
        "User-Agent": "agent-telemetry",
        "Connection": "close",
    }
    given = {name.lower() for name in route.headers}
    headers = {name: ours[name] for name in ours if name.lower() not in given} | route.headers
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    deadline, has_connected = Deadline(until), False
    try:
        with without_sigpipe(), closing(_connection(url, route.working_folder)) as connection:
            deadline.bound(connection)
            connection.connect()
            has_connected = True
            # A server may answer 413 and hang up while we still write. Its answer counts.
            with ignoring(ConnectionError, ssl.SSLEOFError):
                connection.request("POST", path, deadline.pieces(payload.body, connection), headers)
            with connection.getresponse() as response:
                return _answer_of(response)
    except (OSError, ValueError, http.client.HTTPException) as error:
        reraise_if_from_signal(error)
        debug("delivering events", error)
        return Answer(has_connected=has_connected)


def _answer_of(response: http.client.HTTPResponse) -> Answer:
    if not 200 <= response.status < 300:
        debug("delivering events", f"the server answered {response.status}")
        return Answer(response.status, retry_after=_seconds(response.getheader("Retry-After", "")))
    body = response.read(_ANSWER_BYTES).decode("utf-8-sig", errors="replace")
    if body.lstrip().startswith("<"):  # A sign-in page, a firewall or a wrong url.
        debug("delivering events", "the server answered with a web page")
        return Answer(response.status)
    # OTLP does not say which records it rejected, and forbids sending them again.
    if rejected := re.search(r'"rejected_?log_?records"\s*:\s*"?([1-9][0-9]{0,5})', body, re.I):
        debug("delivering events", f"the server rejected {int(rejected[1])} of the records it took")
    return Answer(response.status, is_accepted=True)


def _connection(url: SplitResult, working_folder: str) -> http.client.HTTPConnection:
    host = url.hostname or ""
    if url.scheme == "http":
        return http.client.HTTPConnection(host, url.port or 80)
    port, proxy, tls = url.port or 443, _proxy_for(url), _tls(working_folder)
    if proxy is None:
        return http.client.HTTPSConnection(host, port, context=tls)
    connection = http.client.HTTPSConnection(proxy.hostname or "", proxy.port or 80, context=tls)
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


def _tls(working_folder: str) -> ssl.SSLContext:
    """A context that trusts the system's certificates, and any bundle that the user names."""
    import truststore  # Loaded on first use, since only https needs it.

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for bundle in set(filter(None, map(os.environ.get, _BUNDLE_VARIABLES))):
        path = os.path.join(working_folder, bundle)
        with ignoring(OSError):  # A missing or damaged bundle leaves the others in force.
            context.load_verify_locations(*((None, path) if os.path.isdir(path) else (path,)))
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
