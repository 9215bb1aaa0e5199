"""`Spool`, the `emit` function that stores a program's events and gets them delivered."""

import atexit
import os
import time
from collections import deque
from collections.abc import Mapping

from .._detection import state
from .._detection.decision.markers import is_sandboxed
from .._detection.state import read_machine
from .._guard import debug, guard, ignoring
from .._records import Any, Format
from .._runs.sink import Event
from .._text import is_set
from . import store
from .back_off import read_back_off
from .places import existing_folders, places_for
from .route import Route, is_seconds, option_error

_LONGEST_WAIT = 86_400  # In seconds. A socket's timeout cannot be infinite.
# For each route, the latest Spool and the paths of the events that this process has stored but not
# yet waited for. The key includes the process id, since a forked child inherits this dict.
_own_events_by_route: dict[tuple[object, ...], tuple["Spool", deque[str]]] = {}
_is_exiting = False  # True once our exit handler has run. The program's handlers may run later.


class Spool:
    """An `emit` that stores each event on disk, and gets it delivered.

    A detached process sends the events, so the program does not wait. Where that process would not
    survive, as in CI, a short container or a frozen program, the program sends them itself as it
    ends. Nothing is printed, and making a Spool touches nothing.
    Under `DO_NOT_TRACK` a Spool is off, as with `enabled=False`.

    Args:
        name: The program's name: 1 to 64 of `A-Za-z0-9._-`, starting with a letter or a digit.
        url: Where the events go: https, or http to loopback. With None, they are only stored.
        version: The program's version, which each event gets as `program_version`.
        headers: Sent with each request, such as a key. They ship in your program, so are public.
        format: `otlp` for OTLP/HTTP log records in JSON, or `ndjson` for one object a line.
        enabled: Whether the user has agreed. If not, only `pending` and `clear` do anything.
        directory: Store under this folder alone. None takes the user's state folder, or a
            temporary one where a sandbox forbids that.
        wait: The most seconds that the program waits for its own events to be answered, where no
            sender would survive. 0 never waits.

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If the name, the url or a header is malformed, the format is not known, or
            `wait` is not a number of at least 0.
    """

    def __init__(
        self,
        name: str,
        *,
        url: str | None = None,
        version: str | None = None,
        headers: Mapping[str, str] | None = None,
        format: Format = "otlp",
        enabled: bool = True,
        directory: str | os.PathLike[str] | None = None,
        wait: float = 2,
    ) -> None:
        if error := option_error(name, url, version, headers, format, enabled, directory, wait):
            # Any argument may hold a key or a user's name, and error reporters print locals.
            del name, url, version, headers, format, enabled, directory, wait
            raise error
        folder = ""
        with ignoring(OSError):  # The working folder has been deleted.
            folder = os.getcwd()  # Read now, since the program may change folder.
        self._settings = Route(
            name, version, url, dict(headers or {}), format, [], store.next_time(), folder
        )
        self._enabled, self._wait = enabled, wait
        self._directory = None if directory is None else os.path.expanduser(directory)
        if self._directory and not self._directory.startswith("~"):  # A `~` is an unknown home.
            self._directory = os.path.normpath(os.path.join(folder, self._directory))

    def __call__(self, event: Mapping[str, Any]) -> None:
        """Store an event, and see that it gets delivered. This never raises.

        Args:
            event: A flat dict. A value is kept if it is a string, bool, finite number or None.
        """
        with guard("storing an event"):
            if self._is_on(route := self._route()):
                self._store(route, {"program_version": route.version, **event})

    def pending(self) -> list[Event]:
        """List the stored events, as for a `telemetry show` command.

        Returns:
            The events that have not been delivered, oldest first, whatever url they are for.
        """
        with guard("reading the stored events"):
            entries = store.entries(existing_folders(self._route().places))
            return [event for event in map(store.read, entries) if event is not None]
        return []

    def clear(self) -> None:
        """Delete the stored events, as for `telemetry off`.

        Every Spool of this name and folder that exists now, in any process, then stays off.
        """
        with guard("deleting the stored events"):
            if places := self._route().places:
                self._enabled = False
                store.clear(places)

    def flush(self, *, timeout: float = 10) -> int:
        """Deliver everything now, in this process, as for a `telemetry send` command.

        A flush ignores the spool's own back-off, but obeys a server's `Retry-After`. A flush sends
        nothing from a sandbox.

        Args:
            timeout: The most seconds that the whole flush may take.

        Returns:
            How many events still wait for this Spool's url.

        Raises:
            ValueError: If `timeout` is not a number of at least 0.
        """
        if not is_seconds(timeout):
            raise ValueError("timeout must be a number of seconds, such as 10")
        deadline = time.monotonic() + min(timeout, _LONGEST_WAIT)
        done_with: set[str] = set()
        with guard("delivering events"):
            route = self._route()
            if route.url and self._is_on(route) and _waiting(route) and _may_send():
                from .delivery import Delivery  # Loaded on first use, since HTTP is costly.

                self._own_events(route).clear()  # The program need not wait again at exit.
                delivery = Delivery(route, is_flush=True)
                done_with = delivery.done_with
                delivery.send(deadline)
        with guard("counting the stored events"):
            return sum(entry.path not in done_with for entry in _waiting(self._route()))
        return 0

    def _store(self, route: Route, event: Event) -> None:
        """Store an event. Then start a sender, or deliver now if no sender would survive."""
        path = store.add(route.places, event, route.digest())
        if path is None:
            return
        if route.was_cleared():  # Another process cleared the spool while we wrote.
            store.remove(path)
            return
        self._own_events(route).append(path)
        kind = event.get("event")
        if not route.url or kind == "run_started":  # A run's start leaves with its finish.
            return
        may_be_last = kind == "run_finished" or _is_exiting
        if not (may_be_last and self._deliver_if_no_sender_would()):
            from .launch import start_sender  # Loaded on first use, since many runs need none.

            start_sender(route, os.path.dirname(path), _may_send)

    def _deliver_if_no_sender_would(self) -> bool:
        """Deliver this process's events now, if a sender would not survive the program.

        Return True if no sender should be started.
        """
        route = self._route()
        if not (route.url and self._wait):
            return False
        deadline = time.monotonic() + min(self._wait, _LONGEST_WAIT)
        from .launch import sender_would_survive  # Loaded on first use: only a url needs it.

        own = self._own_events(route)
        paths = [own.popleft() for _ in range(len(own))]
        if not paths or sender_would_survive():
            return False
        if read_back_off(existing_folders(route.places), route.url_digest()).holds():
            debug("leaving the events for a later run", "the last delivery failed")
        elif any(map(os.path.exists, paths)) and _may_send():
            from .delivery import Delivery  # Loaded on first use, since HTTP is costly.

            Delivery(route, own_paths=paths).send(deadline)
        return True

    def _at_exit(self, own: deque[str]) -> None:
        """Deliver the events in `own` if no sender will, or delete them if the user opted out."""
        if self._is_on(self._route()):
            self._deliver_if_no_sender_would()
        elif _has_opted_out():  # `DO_NOT_TRACK` was set during the run, as from a `.env` file.
            for path in own:
                store.remove(path)

    def _own_events(self, route: Route) -> deque[str]:
        """The paths of the events that this process has stored but not yet waited for."""
        key = (os.getpid(), route.name, route.digest(), self._directory)
        _, paths = _own_events_by_route.get(key) or (None, deque(maxlen=store.MAX_EVENTS))
        _own_events_by_route[key] = self, paths
        return paths

    def _route(self) -> Route:
        """This Spool's settings, with the folders that the environment now selects."""
        # A host's tests must neither send an invented agent nor clear real events.
        if state.overrides and self._directory is None:
            return self._settings
        return self._settings._replace(places=places_for(self._settings.name, self._directory))

    def _is_on(self, route: Route) -> bool:
        """Whether this Spool may store and send: it is enabled, not opted out and not cleared."""
        return bool(self._enabled and route.places) and not (
            _has_opted_out() or route.was_cleared()
        )


@atexit.register
def _deliver_at_exit() -> None:
    """Give each Spool of this process a last chance to deliver its events."""
    global _is_exiting
    _is_exiting = True
    for (pid, *_), (spool, own) in list(_own_events_by_route.items()):
        if pid == os.getpid() and own:
            with guard("delivering events at exit"):
                spool._at_exit(own)


def _waiting(route: Route) -> list[store.Entry]:
    """The stored events that wait for this route, in all of the route's folders."""
    return route.waiting(existing_folders(route.places))


def _has_opted_out() -> bool:
    """Whether `DO_NOT_TRACK` is set.

    The real variable counts even under `testing.override`, since a Spool's events are real.
    """
    return state.active.do_not_track or is_set(os.environ.get("DO_NOT_TRACK"))


def _may_send() -> bool:
    """Whether this process is outside any sandbox. In a sandbox, a request may prompt the user."""
    registry = state.registry
    if state.active.sandboxed or is_sandboxed(registry.agents.values(), read_machine(registry)):
        debug("leaving the events for a later run", "this is a sandbox")
        return False
    return True
