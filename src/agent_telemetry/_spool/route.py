"""What a Spool, its sender and a delivery all need to know: where events lie and where they go."""

import os
import time

from .._digest import short_hash
from .._guard import ignoring
from .._records import Any, Record
from . import store
from .places import Place, is_private

_NO_URL = "none"


class Route(Record):
    """One Spool's settings. The url and the headers must not reach the disk or a command line."""

    name: str
    version: str | None
    url: str | None
    headers: dict[str, str]
    format: str
    places: list[Place]
    made_at: int  # When the Spool was made, in nanoseconds since 1970.
    working_folder: str  # Where it was made, which is where a relative path starts.

    def __repr__(self) -> str:
        return f"Route(name={self.name!r})"

    def url_digest(self) -> str:
        """What stands for the url in the names of files."""
        return _NO_URL if self.url is None else short_hash(self.url)

    def digest(self) -> str:
        """What stands for the url and the headers, since one url may serve many projects."""
        if self.url is None:
            return _NO_URL
        headers = sorted(f"{name.lower()}:{value}" for name, value in self.headers.items())
        return self.url_digest() + "_" + short_hash("\n".join(headers))

    def waiting(self, folders: list[str]) -> list[store.Entry]:
        """The stored events that may go to this url with these headers, oldest first."""
        url_digest, digest = self.url_digest(), self.digest()
        return [
            entry
            for entry in store.entries(folders)
            if entry.digest in (digest, url_digest)
            or (entry.digest.startswith(url_digest) and self._has_rotated_key(entry))
        ]

    def was_cleared(self) -> bool:
        """Whether any process has called `clear()` since the Spool was made."""
        for place in self.places:
            with ignoring(OSError):
                cleared_at = os.lstat(os.path.join(place.folder, store.CLEARED)).st_mtime_ns
                # A date in the future is from a wrong clock, and would silence every later run.
                if self.made_at < cleared_at < time.time_ns() + 10**9 and is_private(place.folder):
                    return True
        return False

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"places": [place._asdict() for place in self.places]}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Route":
        return cls(**fields)._replace(places=[Place(**place) for place in fields["places"]])

    def _has_rotated_key(self, entry: store.Entry) -> bool:
        """Whether another version stored the event, and has had a day to send it itself."""
        event = store.read(entry) if time.time_ns() - entry.time > store.DAY else None
        return event is not None and event.get("program_version") != self.version
