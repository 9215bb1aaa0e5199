"""Sockets that end by a deadline. A socket's own timeout covers neither a lookup nor a slow answer.

TLS stays on the calling thread, since a thread that is in OpenSSL at exit can crash the program.
"""

import queue
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any


class TimedSockets(ExitStack):
    """A block in which `connect` gives sockets that are shut at the deadline."""

    def __init__(self, deadline: float) -> None:
        super().__init__()
        self._deadline = deadline

    def connect(self, address: tuple[str, int], *_: object) -> socket.socket:
        self.enter_context(_without_sigpipe())
        choices = self._look_up(*address)
        failure = OSError()
        for place, (family, kind, protocol, _name, target) in enumerate(choices):
            with ExitStack() as on_failure:
                try:
                    connection = on_failure.enter_context(socket.socket(family, kind, protocol))
                    # An address that hangs must leave time for the next, as IPv6 for IPv4.
                    connection.settimeout(self._left() / min(2, len(choices) - place))
                    connection.connect(target)
                except OSError as error:
                    failure = error
                    continue
                connection.settimeout(self._left())
                self._shut_at_deadline(connection)
                on_failure.pop_all()
                return connection
        raise failure

    def _left(self) -> float:
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise TimeoutError
        return seconds

    def _look_up(self, host: str, port: int) -> list[Any]:
        """On a thread, since nothing can interrupt a lookup."""
        answers: queue.SimpleQueue[list[Any] | Exception] = queue.SimpleQueue()

        def look_up() -> None:
            try:
                answers.put(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
            except Exception as error:
                answers.put(error)

        threading.Thread(target=look_up, name="agent-telemetry lookup", daemon=True).start()
        try:
            answer = answers.get(timeout=self._left())
        except queue.Empty:
            raise TimeoutError from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _shut_at_deadline(self, connection: socket.socket) -> None:
        twin = self.enter_context(connection.dup())  # TLS takes the original over.

        def shut() -> None:
            with suppress(OSError):
                twin.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(self._left(), shut)
        timer.daemon = True
        timer.start()
        self.callback(timer.join)
        self.callback(timer.cancel)


@contextmanager
def _without_sigpipe() -> Iterator[None]:
    """Many CLIs let SIGPIPE end them. A server that hangs up on us must not do that."""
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
