"""Reading and editing any client's request headers, and telling our headers from the program's."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

Line = tuple[Any, Any]
"""A header's name and value, as the client stores them: text or bytes."""
Lines = dict[str, list[Line]]
"""Header lines by their lowercase name. In an edit, an empty list removes that header."""

_marked_names: dict[tuple[type, Any], Any] = {}


def marked_name(name: str | bytes) -> Any:
    """Return the one string object that we always use for this header name.

    Clients keep a name's object when they copy headers for a redirect or a retry. The object's
    identity therefore shows that we wrote the header, and no marker has to be added to the request.
    """
    return _marked_names.setdefault((type(name), name), name)


def is_ours(line: Line) -> bool:
    """Tell whether this package wrote a header line, by the identity of the name object."""
    return _marked_names.get((type(line[0]), line[0])) is line[0]


def as_text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value


def stores_bytes(headers: object) -> bool:
    """Tell whether the headers belong to httpx, which stores them as bytes.

    We use only httpx's raw lines. Reading them as text would make httpx settle on an encoding,
    after which the program could not add a value that is not ASCII.
    """
    return hasattr(headers, "raw")


def read_lines(*header_sets: Any) -> Lines:
    """Group the lines of one or more header collections by their lowercase name."""
    lines: Lines = {}
    for headers in header_sets:
        for line in headers.raw if stores_bytes(headers) else list(headers.items()):
            lines.setdefault(as_text(line[0]).lower(), []).append(line)
    return lines


def apply_edits(headers: Any, edits: Lines) -> None:
    """Apply the edits to the headers in place. The headers that remain keep their order."""
    if not edits:
        return
    if stores_bytes(headers):
        vars(headers).update(vars(type(headers)(_edited(headers.raw, edits))))
        return
    for name in list(headers):
        lines = edits.get(as_text(name).lower())
        if lines is not None and not any(name is kept for kept, _ in lines):
            headers.pop(name, None)
    headers.update(line for lines in edits.values() for line in lines)


def _edited(lines: Iterable[Line], edits: Lines) -> list[Line]:
    """Return the lines with the edits applied. A new header goes at the end."""
    waiting, result = dict(edits), []
    for line in lines:
        name = as_text(line[0]).lower()
        result += waiting.pop(name, []) if name in edits else [line]
    return result + [line for added in waiting.values() for line in added]
