"""The header names and wire formats that clients and servers share, and reading those headers."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Style = Literal["ai-agent", "client-signals"]
"""A wire format: `AI-Agent/<name>` in the User-Agent, or that of client-signals."""
Headers = Mapping[Any, Any]
"""A request's headers: any mapping of text or bytes, in any letter case."""

DEFAULT_PREFIX = "Fly"
MAX_HEADER_LENGTH = 4096  # Real User-Agents stay under 500 characters.
# The value of `-Client-Interactive` when a server forwards a caller that sent no signals.
UNKNOWN = "unknown"
HTTP_TOKEN = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")

# For each wire format, the agents that its existing servers know by a name other than ours.
SPELLINGS: dict[Style, dict[str, str]] = {
    "ai-agent": {"augment": "augment-cli", "github-copilot": "copilot-cli"},
    "client-signals": {"github-copilot": "copilot", "hermes-agent": "hermes", "kilo": "kilo-code"},
}


class HeaderValues(NamedTuple):
    """The values of the headers that a server reads. A missing or unusable value is empty."""

    user_agent: str
    interactive: str
    agent: str
    ci: str
    version: str = ""
    anthropic_client: str = ""
    signature_agent: str = ""
    conversation: str = ""  # This field comes last, so that a cache key can leave it out.


def check_style(style: Style) -> Style:
    """Return the `style` argument, or raise ValueError if it names no wire format."""
    if not isinstance(style, str) or style not in SPELLINGS:
        raise ValueError(f"style must be one of: {', '.join(SPELLINGS)}")
    return style


def check_prefix(prefix: str) -> str:
    """Return the `header_prefix` argument, or raise ValueError if it cannot start a header name."""
    if not (isinstance(prefix, str) and HTTP_TOKEN.fullmatch(prefix)) or prefix.endswith("-"):
        raise ValueError("header_prefix must be what comes before `-Client-`, such as 'Fly'")
    return prefix


@functools.lru_cache(maxsize=16)
def header_names(prefix: str) -> HeaderValues:
    """Return the lowercase name of each header that a server reads, given a valid prefix."""
    start = f"{prefix.lower()}-client-"
    return HeaderValues(
        user_agent="user-agent",
        interactive=f"{start}interactive",
        agent=f"{start}agent",
        ci=f"{start}ci",
        version=f"{start}agent-version",
        anthropic_client="x-anthropic-client",
        signature_agent="signature-agent",
        conversation=f"{start}conversation",
    )


def header_text(value: object) -> str:
    """Return a header value as text, or an empty string if it is too long or of the wrong type."""
    if not isinstance(value, str | bytes) or len(value) > MAX_HEADER_LENGTH:
        return ""
    return value if isinstance(value, str) else value.decode("latin-1")


def argument_error(headers: object, prefix: str) -> Exception | None:
    """Return the exception that wrong `headers` or a wrong prefix should raise, or None.

    The public function raises the exception itself, after deleting its `headers` variable. Error
    reporters print local variables, and headers can hold credentials.
    """
    if not hasattr(headers, "items"):
        return TypeError(f"headers must be a mapping, not {type(headers).__name__}")
    try:
        check_prefix(prefix)
    except ValueError as error:
        return error.with_traceback(None)
    return None


def read_headers(headers: Headers, prefix: str) -> HeaderValues:
    """Pick the values that a server reads out of a mapping of headers, in any letter case.

    If a header is repeated, the first value counts.
    """
    names = header_names(prefix)
    found: dict[str, str] = {}
    for key, value in headers.items():
        name = header_text(key).lower()
        if name in names:
            first = value[0] if type(value) is list and value else value
            found.setdefault(name, header_text(first))
    return HeaderValues(*(found.get(name, "") for name in names))
