"""The `emit` that gets a program's events home."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping

from .. import _state
from .._decision.markers import is_sandboxed
from .._examine import read_machine
from .._guard import guard, tell
from .._outputs.sink import Event
from .._records import Any, Format
from .._text import is_set
from . import store
from .destination import Destination, option_error
from .places import Place, existing_folders, places_for

_LONGEST_FLUSH = 86_400  # Seconds. A timer takes no infinity.


class Spool:
    """An `emit` that stores each event on disk, and has a detached process deliver it.

    The program never waits for the network, and nothing is printed. Making one touches nothing.
    Under `DO_NOT_TRACK` it is off, as with `enabled=False`.

    Args:
        name: The program's name: 1 to 64 of `A-Za-z0-9._-`, starting with a letter or a digit.
        url: Where the events go: https, or http to loopback. With None, they are only stored.
        version: The program's version, which each event gets as `program_version`.
        headers: Sent with each request, such as a key. They ship in your program, so are public.
        format: `otlp` for OTLP/HTTP log records in JSON, or `ndjson` for one object a line.
        enabled: Whether the user has agreed. If not, only `pending` and `clear` do anything.
        directory: Store under this folder alone. None takes the user's state folder, or a
            temporary one where a sandbox forbids that.

    Raises:
        TypeError: If an argument has the wrong type.
        ValueError: If the name, the url or a header is malformed, or the format is not known.
    """

    __module__ = "agent_telemetry"  # A pickle then names the public module.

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
    ) -> None:
        if error := option_error(name, url, version, headers, format, enabled, directory):
            # Any of them may hold a key or a user's name, and error reporters print locals.
            del name, url, version, headers, format, enabled, directory
            raise error
        self._destination = Destination(name, url, dict(headers or {}), format)
        self._version, self._enabled = version, enabled
        self._directory = None if directory is None else os.fspath(directory)
        with guard("finding the spool's directory"):  # Now, since the program may change folder.
            self._directory = self._directory and os.path.abspath(self._directory)

    def __call__(self, event: Mapping[str, Any]) -> None:
        """Store an event, and see that a sender is on its way. This never raises.

        Args:
            event: A flat dict. A value that is no string, bool, finite number or None is left out.
        """
        with guard("storing an event"):
            if not self._is_on():
                return
            stamped = {"program_version": self._version, **event}
            folder = store.add(self._places(), stamped, self._destination.digest())
            # A run's finish follows its start, and one sender takes both.
            if folder and self._destination.url and stamped.get("event") != "run_started":
                from .launch import start_sender  # Loaded on first use, since most runs need none.

                start_sender(self._destination, self._places(), folder, _may_send)

    def pending(self) -> list[Event]:
        """What is stored, as for a `telemetry show` command.

        Returns:
            The events that have not been delivered, oldest first, whatever url they are for.
        """
        with guard("reading the stored events"):
            entries = store.entries(existing_folders(self._places()))
            return [event for event in map(store.read, entries) if event is not None]
        return []

    def clear(self) -> None:
        """Delete the stored events, as for `telemetry off`. This Spool then stays off."""
        with guard("deleting the stored events"):
            if places := self._places():
                self._enabled = False
                for folder in existing_folders(places):
                    store.remove_folder(folder)

    def flush(self, *, timeout: float = 10) -> int:
        """Deliver now, in this process: in CI, a container or a frozen program.

        It ignores our own back-off, but not a server's `Retry-After`. It sends nothing from a
        sandbox.

        Args:
            timeout: The seconds that all of it may take.

        Returns:
            How many events still wait for this Spool's url.

        Raises:
            ValueError: If `timeout` is not a number of at least 0.
        """
        if not (isinstance(timeout, int | float) and timeout >= 0):
            raise ValueError("timeout must be a number of seconds, such as 10")
        deadline = time.monotonic() + min(timeout, _LONGEST_FLUSH)
        done_with: set[str] = set()
        with guard("delivering events"):
            if self._destination.url and self._is_on() and self._waiting() and _may_send():
                from .delivery import Delivery  # Loaded on first use, since HTTP is costly.

                delivery = Delivery(self._destination, self._places())
                done_with = delivery.done_with
                delivery.send_waiting(deadline, despite_back_off=True)
        with guard("counting the stored events"):
            return sum(entry.path not in done_with for entry in self._waiting())
        return 0

    def _waiting(self) -> list[store.Entry]:
        return store.entries_for(existing_folders(self._places()), self._destination.digest())

    def _places(self) -> list[Place]:
        # A host's tests must neither send an invented agent nor clear real events.
        if _state.overrides and self._directory is None:
            return []
        return places_for(self._destination.name, self._directory)

    def _is_on(self) -> bool:
        opted_out = _state.active.do_not_track or is_set(os.environ.get("DO_NOT_TRACK"))
        return self._enabled and not opted_out and bool(self._places())


def _may_send() -> bool:
    """In a sandbox, even an attempt may prompt the user. It counts with or without an agent."""
    registry = _state.registry
    if _state.active.sandboxed or is_sandboxed(registry.agents.values(), read_machine(registry)):
        tell("leaving the events for a later run", "this is a sandbox")
        return False
    return True
