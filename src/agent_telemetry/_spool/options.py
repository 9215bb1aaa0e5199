"""The checks of a Spool's options. No error repeats an argument."""

import os
import re
from collections.abc import Mapping

from .._text import is_name

FORMATS = ("otlp", "ndjson")
# They reach the sender in a variable, which Windows bounds. Servers refuse more, too.
_MAX_CHARACTERS = 6000
# Stricter than `urllib.parse`, whose import would add an eighth to what every run pays us.
_URL = r"(?P<scheme>https?)://(?P<host>[\w.-]+|\[[\da-fA-F:.]+\])(:(?P<port>\d{1,5}))?([/?#]\S*)?"
_HEADER_PUNCTUATION = "!#$%&'*+.^_`|~-"
_FRAMING_HEADERS = ("content-length", "transfer-encoding")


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
    """The error to raise for the first wrong option, or None if all are right."""
    if not (
        isinstance(name, str) and name.isascii() and is_name(name.lower()) and name[0].isalnum()
    ):
        return ValueError(
            "name must be 1 to 64 of A-Za-z0-9._-, and start with a letter or a digit"
        )
    if not isinstance(url, str | None):
        return TypeError("url must be a string or None")
    if url is not None and not _is_allowed(url):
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
    return isinstance(value, int | float) and not isinstance(value, bool) and value >= 0


def is_loopback(host: str) -> bool:
    first, *others = host.split(".")
    is_address = len(others) == 3 and all(
        part.isdigit() and len(part) < 4 and int(part) < 256 for part in others
    )
    return host in ("localhost", "::1") or (first == "127" and is_address)


def _is_allowed(url: str) -> bool:
    match = re.fullmatch(_URL, url) if _is_plain(url) else None
    if match is None or not 0 < int(match["port"] or 1) < 65536:
        return False
    return match["scheme"] == "https" or is_loopback(match["host"].strip("[]").lower())


def _headers_error(headers: object, room: int) -> Exception | None:
    if not isinstance(headers, Mapping) or not all(
        isinstance(part, str) for item in headers.items() for part in item
    ):
        return TypeError("headers must be None or a mapping of strings to strings")
    for name, value in headers.items():
        is_token = name and all(each.isalnum() or each in _HEADER_PUNCTUATION for each in name)
        if not (is_token and _is_plain(name + value)) or name.lower() in _FRAMING_HEADERS:
            return ValueError(
                "each of headers must be a header's name, other than Content-Length and "
                "Transfer-Encoding, with one line of ASCII"
            )
    if sum(len(name + value) for name, value in headers.items()) > room:
        return ValueError(f"url and headers must be at most {_MAX_CHARACTERS} characters in all")
    return None


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _as_path(path: object) -> object:
    return os.fspath(path) if isinstance(path, os.PathLike) else path
