"""Sends one POST request, which ends by a deadline.

We use `http.client`, since `urllib` follows redirects and sends loopback requests through a proxy.
"""

import base64
import email.utils
import http.client
import io
import os
import queue
import re
import signal
import socket
import ssl
import sys
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from .._guard import debug, ignoring, reraise_if_from_signal
from .formats import Payload
from .route import Route, is_loopback

_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_ANSWER_BYTES = 4096  # How much of an answer's body is read.
_PIECE_BYTES = 16_384
_SO_NOSIGPIPE = 0x1022  # macOS's number, which `socket` does not name.


class Answer(NamedTuple):
    """The outcome of one request."""

    status: int = 0  # The status is 0 if there was no answer.
    is_accepted: bool = False
    retry_after: int = 0  # Seconds.
    has_connected: bool = True

    def says_to_stop(self) -> bool:
        """Whether any further request would fail too, whatever events it held."""
        return not self.has_connected or self.status == 429 or self.retry_after > 0


def post(route: Route, payload: Payload, until: float) -> Answer:
    """Send a payload to the route's url. `until` is the deadline, by `time.monotonic`."""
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
        with _without_sigpipe(), closing(_connection(url, route.working_folder)) as connection:
            deadline.apply_to(connection)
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
    """Read a response, and decide whether the server accepted the events."""
    if not 200 <= response.status < 300:
        debug("delivering events", f"the server answered {response.status}")
        return Answer(
            response.status, retry_after=_retry_seconds(response.getheader("Retry-After", ""))
        )
    body = response.read(_ANSWER_BYTES).decode("utf-8-sig", errors="replace")
    if body.lstrip().startswith("<"):  # This is a web page, as from a firewall or a wrong url.
        debug("delivering events", "the server answered with a web page")
        return Answer(response.status)
    # OTLP does not say which records it rejected, and forbids sending them again.
    if rejected := re.search(r'"rejected_?log_?records"\s*:\s*"?([1-9][0-9]{0,5})', body, re.I):
        debug("delivering events", f"the server rejected {int(rejected[1])} of the records it took")
    return Answer(response.status, is_accepted=True)


def _connection(url: SplitResult, working_folder: str) -> http.client.HTTPConnection:
    """A connection to the url that is not yet open. An https connection uses the user's proxy."""
    host = url.hostname or ""
    if url.scheme == "http":
        return http.client.HTTPConnection(host, url.port or 80)
    port, proxy, tls = url.port or 443, _proxy_for(url), _tls_context(working_folder)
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
    """The user's proxy for this url, or None. Raises ValueError if the proxy is not plain HTTP."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get("https") or proxies.get("all")
    if not proxy or is_loopback(url.hostname or "") or urllib.request.proxy_bypass(url.netloc):
        return None
    parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    if parts.scheme != "http":  # The events then wait, since we never go around a user's proxy.
        raise ValueError
    return parts


def _tls_context(working_folder: str) -> ssl.SSLContext:
    """A TLS context that trusts the system's certificates, and any bundle that the user names."""
    import truststore  # Loaded on first use, since only https needs it.

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for bundle in set(filter(None, map(os.environ.get, _BUNDLE_VARIABLES))):
        path = os.path.join(working_folder, bundle)
        with ignoring(OSError):  # A missing or damaged bundle leaves the others in force.
            context.load_verify_locations(*((None, path) if os.path.isdir(path) else (path,)))
    return context


def _retry_seconds(retry_after: str) -> int:
    """The seconds that a `Retry-After` header asks for, as a number or a date. 0 if malformed."""
    try:
        if retry_after.strip().isdecimal():
            return int(retry_after)
        date = email.utils.parsedate_tz(retry_after)  # A date with no zone is in UTC.
        return max(0, round(email.utils.mktime_tz(date) - time.time())) if date else 0
    except (ValueError, OverflowError):
        return 0


class Deadline:
    """A time limit for a whole request. A socket's own timeout covers only one read or write.

    Running the request on a thread would be simpler, but a thread that is inside OpenSSL at exit
    can crash the program.
    """

    def __init__(self, moment: float) -> None:
        self._moment = moment

    def apply_to(self, connection: http.client.HTTPConnection) -> None:
        """Make a connection connect and read within this deadline."""
        # This is the only way to give `http.client` a socket and keep its tunnel and its TLS.
        vars(connection).update(_create_connection=self._connect, response_class=self._response)

    def pieces(self, body: bytes, connection: http.client.HTTPConnection) -> Iterator[bytes]:
        """Yield a body in pieces, and limit the write of each piece to the time that is left."""
        for start in range(0, len(body), _PIECE_BYTES):
            connection.sock.settimeout(self.seconds_left())
            yield body[start : start + _PIECE_BYTES]

    def seconds_left(self) -> float:
        """The seconds until the deadline. Raises TimeoutError if the deadline has passed."""
        seconds = self._moment - time.monotonic()
        if seconds <= 0:
            raise TimeoutError
        return seconds

    def _response(self, sock: socket.socket, *more: Any, **named: Any) -> http.client.HTTPResponse:
        """Make an HTTP response whose reads stop at the deadline."""
        response = http.client.HTTPResponse(sock, *more, **named)
        response.fp = io.BufferedReader(_TimedReader(sock, response.fp, self))
        return response

    def _connect(self, address: tuple[str, int], *_: object) -> socket.socket:
        """Connect to the first of the host's addresses that answers in time."""
        choices = self._look_up(*address)
        failure = OSError()
        for place, (family, kind, protocol, _name, target) in enumerate(choices):
            try:
                with ExitStack() as on_failure:
                    sock = on_failure.enter_context(socket.socket(family, kind, protocol))
                    if sys.platform == "darwin":  # On macOS, any thread may get SIGPIPE.
                        sock.setsockopt(socket.SOL_SOCKET, _SO_NOSIGPIPE, 1)
                    # An address that hangs, such as an IPv6 one, must leave time for the next.
                    sock.settimeout(self.seconds_left() / min(2, len(choices) - place))
                    sock.connect(target)
                    sock.settimeout(self.seconds_left())
                    on_failure.pop_all()
                    return sock
            except OSError as error:
                reraise_if_from_signal(error)
                failure = error
        raise failure

    def _look_up(self, host: str, port: int) -> list[Any]:
        """Find a host's addresses. This runs on a thread, since a DNS lookup has no timeout."""
        answers: queue.SimpleQueue[list[Any] | Exception] = queue.SimpleQueue()

        def look_up() -> None:
            try:
                answers.put(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
            except Exception as error:
                answers.put(error)

        try:
            threading.Thread(target=look_up, name="agent-telemetry lookup", daemon=True).start()
        except RuntimeError:  # Early releases of Python 3.12 start no thread at exit.
            look_up()
        try:
            answer = answers.get(timeout=self.seconds_left())
        except queue.Empty:
            raise TimeoutError from None
        if isinstance(answer, Exception):
            raise answer
        return answer


class _TimedReader(io.RawIOBase):
    """Reads a response, and stops at the deadline however slowly the server sends it."""

    def __init__(self, sock: socket.socket, file: io.BufferedReader, deadline: Deadline) -> None:
        self._sock, self._file, self._deadline = sock, file, deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._sock.settimeout(self._deadline.seconds_left())
        return self._file.raw.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


@contextmanager
def _without_sigpipe() -> Iterator[None]:
    """Block SIGPIPE on this thread, so that a server that hangs up cannot end the program.

    Some CLIs restore the signal's default action, which ends the process.
    """
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
    try:
        yield
    finally:
        if signal.SIGPIPE not in before and signal.SIGPIPE in signal.sigpending():
            signal.sigwait([signal.SIGPIPE])
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
