"""A connection that ends by a deadline. A socket's timeout covers only one read or write.

TLS stays on the calling thread, since a thread that is in OpenSSL at exit can crash the program.
"""

import http.client
import io
import queue
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from .._guard import reraise_if_from_signal

_PIECE_BYTES = 16_384
_SO_NOSIGPIPE = 0x1022  # macOS's number, which `socket` does not name.


class Deadline:
    """Gives each step of a request only the time that is left."""

    def __init__(self, moment: float) -> None:
        self._moment = moment

    def bound(self, connection: http.client.HTTPConnection) -> None:
        # The one way to give `http.client` a socket and keep its tunnel and its TLS.
        vars(connection).update(_create_connection=self._connect, response_class=self._response)

    def pieces(self, body: bytes, connection: http.client.HTTPConnection) -> Iterator[bytes]:
        for start in range(0, len(body), _PIECE_BYTES):
            connection.sock.settimeout(self.left())
            yield body[start : start + _PIECE_BYTES]

    def left(self) -> float:
        seconds = self._moment - time.monotonic()
        if seconds <= 0:
            raise TimeoutError
        return seconds

    def _response(self, sock: socket.socket, *more: Any, **named: Any) -> http.client.HTTPResponse:
        response = http.client.HTTPResponse(sock, *more, **named)
        response.fp = io.BufferedReader(_TimedReader(sock, response.fp, self))
        return response

    def _connect(self, address: tuple[str, int], *_: object) -> socket.socket:
        choices = self._look_up(*address)
        failure = OSError()
        for place, (family, kind, protocol, _name, target) in enumerate(choices):
            try:
                with ExitStack() as on_failure:
                    sock = on_failure.enter_context(socket.socket(family, kind, protocol))
                    if sys.platform == "darwin":  # There, any thread may get the signal.
                        sock.setsockopt(socket.SOL_SOCKET, _SO_NOSIGPIPE, 1)
                    # An address that hangs must leave time for the next, as IPv6 for IPv4.
                    sock.settimeout(self.left() / min(2, len(choices) - place))
                    sock.connect(target)
                    sock.settimeout(self.left())
                    on_failure.pop_all()
                    return sock
            except OSError as error:
                reraise_if_from_signal(error)
                failure = error
        raise failure

    def _look_up(self, host: str, port: int) -> list[Any]:
        """Look a host up on a thread, since nothing can interrupt a lookup."""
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
            answer = answers.get(timeout=self.left())
        except queue.Empty:
            raise TimeoutError from None
        if isinstance(answer, Exception):
            raise answer
        return answer


class _TimedReader(io.RawIOBase):
    """Reads an answer, and stops at the deadline however slowly the server drips it."""

    def __init__(self, sock: socket.socket, file: io.BufferedReader, deadline: Deadline) -> None:
        self._sock, self._file, self._deadline = sock, file, deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._sock.settimeout(self._deadline.left())
        return self._file.raw.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


@contextmanager
def without_sigpipe() -> Iterator[None]:
    """A block in which a server that hangs up cannot end a CLI that lets SIGPIPE do so."""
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
