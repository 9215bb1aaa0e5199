"""A bounded label for a request's route."""

from __future__ import annotations

from collections.abc import Iterable

_METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"}


def tracked_route(
    method: str | None, template: str | None, path: str | None, prefixes: Iterable[str]
) -> str | None:
    """A bounded label for a request's route.

    Args:
        method: The request's method. One that is not standard becomes `UNKNOWN`.
        template: The route that matched, such as `/v1/apps/{name}`, or None if none did.
        path: The request's path, which never reaches the label.
        prefixes: Only the paths under these count, such as `["/v1"]`.

    Returns:
        `METHOD template`, or `METHOD unmatched`, or None outside the prefixes.

    Raises:
        TypeError: If `prefixes` is not a list of paths.
    """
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
