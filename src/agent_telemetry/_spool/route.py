"""A Spool's settings, which say where events are stored and sent, and the checks of each option."""

import os
import re
import time
from collections.abc import Mapping

from .._digest import short_hash
from .._guard import ignoring
from .._records import Any, Record
from .._text import is_name
from . import store
from .places import Place, is_private

_NO_URL = "none"
FORMATS = ("otlp", "ndjson")
# The limit for the url and the headers together. They reach the sender in an environment variable,
# whose size Windows limits.
_MAX_CHARACTERS = 6000
# We avoid `urllib.parse`, whose import would add an eighth to the cost of every run.
_URL = r"(?P<scheme>https?)://(?P<host>[\w.-]+|\[[\da-fA-F:.]+\])(:(?P<port>\d{1,5}))?([/?#]\S*)?"
_HEADER_PUNCTUATION = "!#$%&'*+.^_`|~-"
_FRAMING_HEADERS = ("content-length", "transfer-encoding")


class Route(Record):
    """One Spool's settings, as the Spool, its sender and a delivery share them.

    The url and the headers may hold keys, so they must never reach the disk or a command line.
    """

    name: str
    version: str | None
    url: str | None
    headers: dict[str, str]
    format: str
    places: list[Place]
    made_at: int  # When the Spool was made, in nanoseconds since 1970.
    working_folder: str  # The program's folder at that time. Relative paths start there.

    def __repr__(self) -> str:
        return f"Route(name={self.name!r})"

    def url_digest(self) -> str:
        """The hash that stands for the url in file names."""
        return _NO_URL if self.url is None else short_hash(self.url)

    def digest(self) -> str:
        """The hash of the url and the headers, since one url may serve many projects."""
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
        """Whether another version of the program stored the event, more than a day ago.

        A release may have changed the key in the headers, so the event may go with the current
        headers.
        """
        event = store.read(entry) if time.time_ns() - entry.time > store.DAY else None
        return event is not None and event.get("program_version") != self.version


def option_error(
    name: object,
    url: object,
    version: object,
    headers: object,
    format: object,
    enabled: object,
    directory: object,
    wait: object,
) -> Exception | None:
    """The error to raise for the first wrong option, or None if all options are right.

    No message repeats an option's value, since the value may hold a key.
    """
    if not (
        isinstance(name, str) and name.isascii() and is_name(name.lower()) and name[0].isalnum()
    ):
        return ValueError(
            "name must be 1 to 64 of A-Za-z0-9._-, and start with a letter or a digit"
        )
    if not isinstance(url, str | None):
        return TypeError("url must be a string or None")
    if url is not None and not _is_allowed_url(url):
        return ValueError(
            "url must be https://HOST/PATH, or http to loopback, in ASCII and with no user or "
            "password: put a key in headers"
        )
    if not isinstance(version, str | None):
        return TypeError("version must be a string or None")
    if not (isinstance(format, str) and format in FORMATS):
        return ValueError(f"format must be one of: {', '.join(FORMATS)}")
    if not isinstance(enabled, bool):  # The text "false" from a settings file would be true.
        return TypeError("enabled must be True or False")
    if not (directory is None or isinstance(_as_path(directory), str)):
        return TypeError("directory must be a path or None")
    if directory is not None and (not (path := str(_as_path(directory))) or "\0" in path):
        return ValueError("directory must name a folder, or be None")
    if not is_seconds(wait):
        return ValueError("wait must be a number of seconds, such as 2, or 0 never to wait")
    return _headers_error({} if headers is None else headers, _MAX_CHARACTERS - len(url or ""))


def is_seconds(value: object) -> bool:
    """Whether a value is a number of at least 0."""
    return isinstance(value, int | float) and not isinstance(value, bool) and value >= 0


def is_loopback(host: str) -> bool:
    first, *others = host.split(".")
    is_address = len(others) == 3 and all(
        part.isdigit() and len(part) < 4 and int(part) < 256 for part in others
    )
    return host in ("localhost", "::1") or (first == "127" and is_address)


def _is_allowed_url(url: str) -> bool:
    """Whether a url is well formed, and is either https or http to this machine."""
    match = re.fullmatch(_URL, url) if _is_printable_ascii(url) else None
    if match is None or not 0 < int(match["port"] or 1) < 65536:
        return False
    return match["scheme"] == "https" or is_loopback(match["host"].strip("[]").lower())


def _headers_error(headers: object, room: int) -> Exception | None:
    """The error to raise if the headers are malformed or exceed `room` characters, or else None."""
    if not isinstance(headers, Mapping) or not all(
        isinstance(part, str) for item in headers.items() for part in item
    ):
        return TypeError("headers must be None or a mapping of strings to strings")
    for name, value in headers.items():
        is_token = name and all(each.isalnum() or each in _HEADER_PUNCTUATION for each in name)
        if not (is_token and _is_printable_ascii(name + value)) or name.lower() in _FRAMING_HEADERS:
            return ValueError(
                "each of headers must be a header's name, other than Content-Length and "
                "Transfer-Encoding, with one line of ASCII"
            )
    if sum(len(name + value) for name, value in headers.items()) > room:
        return ValueError(f"url and headers must be at most {_MAX_CHARACTERS} characters in all")
    return None


def _is_printable_ascii(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _as_path(path: object) -> object:
    """The string behind a path object. Any other value is returned unchanged."""
    return os.fspath(path) if isinstance(path, os.PathLike) else path
