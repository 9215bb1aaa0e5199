"""Reading and editing a request's headers in any client, and telling ours from the program's."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

Line = tuple[Any, Any]
"""A header's name and value, as the client stores them: text or bytes."""
Lines = dict[str, list[Line]]
"""Header lines by their lowercase name. In an edit, an empty list removes that header."""

_our_names: dict[tuple[type, Any], Any] = {}


def our_name(name: str | bytes) -> Any:
    """Return the one object with which we always write this header's name.

    Clients keep a name's object when they copy headers for a redirect or a retry. So its identity
    shows that we wrote a line, and nothing has to be added to the request or to its values.
    """
    return _our_names.setdefault((type(name), name), name)


def is_ours(line: Line) -> bool:
    return _our_names.get((type(line[0]), line[0])) is line[0]


def as_text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value


def stores_bytes(headers: object) -> bool:
    """Tell whether these are httpx's headers.

    We use only their raw lines. Reading them as text would fix their encoding, after which the
    program could not add a value that is not ASCII.
    """
    return hasattr(headers, "raw")


def read_lines(*header_sets: Any) -> Lines:
    lines: Lines = {}
    for headers in header_sets:
        for line in headers.raw if stores_bytes(headers) else list(headers.items()):
            lines.setdefault(as_text(line[0]).lower(), []).append(line)
    return lines


def apply_edits(headers: Any, edits: Lines) -> None:
    """Change the headers in place. Those that stay keep their order."""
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
    waiting, result = dict(edits), []
    for line in lines:
        name = as_text(line[0]).lower()
        result += waiting.pop(name, []) if name in edits else [line]
    return result + [line for added in waiting.values() for line in added]
