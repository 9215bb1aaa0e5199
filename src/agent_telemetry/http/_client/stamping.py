"""Deciding which of our headers a request carries as it leaves."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ..._callers.caller import current_caller
from ..._detection import state
from .header_edits import (
    Line,
    Lines,
    apply_edits,
    as_text,
    is_ours,
    marked_name,
    read_lines,
    stores_bytes,
)
from .hosts import HostRules, Rule
from .identity import HEADER_SUFFIXES, client_headers, forwarded_headers, user_agent, without_suffix

NameFormat = Callable[[str], Any]
"""A function that converts a header's name to the form in which the client stores it."""

_NAME_ENDINGS = tuple(f"-client-{end.lower()}" for end in HEADER_SUFFIXES)
_INTERACTIVE, _PARENT = "-client-interactive", "-client-parent"
_NO_HEADER = "@@@SKIP_HEADER@@@"  # This value tells urllib3 to send no User-Agent.


def stamp(rules: HostRules, url: object, headers: Any, withheld: Lines) -> None:
    """Put our headers on a request to a listed host, or take them off for any other host."""
    format_name: NameFormat = str.encode if stores_bytes(headers) else str
    apply_edits(headers, edits_for(rules, url, read_lines(headers), withheld, format_name))


def edits_for(
    rules: HostRules, url: object, lines: Lines, withheld: Lines, format_name: NameFormat
) -> Lines:
    """Return the edits that a request's headers need before the request goes to `url`.

    A redirect or a retry may still carry our headers from an earlier attempt, so those are
    replaced. Headers that the program took from `caller_headers()` win at a listed host. At any
    other host they move into `withheld`, and they return if a later redirect leads to a listed
    host.
    """
    prefixes = rules.prefixes()
    edits: Lines = {name: [] for name in _header_names(prefixes) if name in lines}
    manual = manual_headers(lines, prefixes)
    rule = None if state.current().do_not_track else rules.rule_for(url)
    names_this_process = False
    if rule is None:
        withheld.update(manual)
    else:
        manual = manual or withheld
        edits |= manual
        if f"{rule.prefix.lower()}{_INTERACTIVE}" not in manual:
            ours, names_this_process = _identity(rule)
            for name, value in ours.items():
                edits[name.lower()] = [_line(marked_name(format_name(name)), value)]
    return edits | user_agent_edit(lines, rule if names_this_process else None, format_name)


def manual_headers(lines: Lines, prefixes: Iterable[str]) -> Lines:
    """Find the headers that the program itself took from `caller_headers()`.

    Such headers always include `-Client-Interactive`. They never include `-Client-Parent`, which a
    process sends only to describe itself.
    """
    found: Lines = {}
    for prefix in prefixes:
        theirs = {
            name: own
            for name in _header_names([prefix])
            if (own := [line for line in lines.get(name, ()) if not is_ours(line)])
        }
        if prefix + _INTERACTIVE in theirs and prefix + _PARENT not in theirs:
            found |= theirs
    return found


def prefixes_in(lines: Lines) -> list[str]:
    """Return the prefix of each `<prefix>-Client-Interactive` header among the lines."""
    return [name.removesuffix(_INTERACTIVE) for name in lines if name.endswith(_INTERACTIVE)]


def user_agent_edit(lines: Lines, rule: Rule | None, format_name: NameFormat = str) -> Lines:
    """Return the edit that adds the rule's User-Agent suffix, or with no rule removes ours."""
    first, *others = lines.get("user-agent") or [_line(format_name("User-Agent"), "")]
    name, value = first
    # requests and urllib pass a value in bytes through untouched, so we leave it alone too.
    if not isinstance(value, bytes if isinstance(name, bytes) else str):
        return {}
    before = as_text(value)
    after = without_suffix(before)
    if rule:
        after = user_agent(after, style=rule.style)
    return {} if before in (after, _NO_HEADER) else {"user-agent": [_line(name, after), *others]}


def _identity(rule: Rule) -> tuple[dict[str, str], bool]:
    """Return the headers for a listed host, and whether they describe this process."""
    if rule.forward and (caller := current_caller()) is not None:
        return forwarded_headers(caller, rule.prefix, rule.conversation), False
    return client_headers(header_prefix=rule.prefix, conversation=rule.conversation), True


def _header_names(prefixes: Iterable[str]) -> list[str]:
    """Return the lowercase name of every client header, for each of the prefixes."""
    return [prefix + end for prefix in prefixes for end in _NAME_ENDINGS]


def _line(name: Any, value: str) -> Line:
    """Return a header line whose value has the same type as its name: text or bytes."""
    return name, value.encode("latin-1") if isinstance(name, bytes) else value
