"""A bounded label for a request's route."""

from __future__ import annotations

from collections.abc import Iterable

_METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"}


def tracked_route(
    method: str | None, template: str | None, path: str | None, prefixes: Iterable[str]
) -> str | None:
    """`METHOD template`, or `METHOD unmatched`, or None outside the prefixes. Never the path."""
    return route_label(method, template, path, check_prefixes(prefixes))


def check_prefixes(prefixes: Iterable[str]) -> tuple[str, ...]:
    """The prefixes, each ending in one slash, so that `/v1` does not match `/v10`."""
    is_list = isinstance(prefixes, Iterable) and not isinstance(prefixes, str)
    items = tuple(prefixes) if is_list else ()
    if not is_list or not all(isinstance(item, str) for item in items):
        raise TypeError("prefixes must be a list of paths, such as ['/v1']")
    return tuple(prefix.removesuffix("/") + "/" for prefix in items)


def route_label(
    method: str | None, template: str | None, path: str | None, prefixes: tuple[str, ...]
) -> str | None:
    target = template or path
    if not target or not f"{target}/".startswith(prefixes):
        return None
    verb = method if method in _METHODS else (method or "").strip().upper()
    return f"{verb if verb in _METHODS else 'UNKNOWN'} {template or 'unmatched'}"
