"""Deciding which of our headers a request carries as it leaves."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ..._callers.caller import current_caller
from ..._detection import state
from .forwarding import forwarded_headers
from .header_edits import (
    Line,
    Lines,
    apply_edits,
    as_text,
    is_ours,
    our_name,
    read_lines,
    stores_bytes,
)
from .hosts import HostRules, Rule
from .identity import HEADER_ENDS, client_headers, user_agent, without_suffix

Spell = Callable[[str], Any]
"""Gives a header's name as the client stores it."""

_ENDS = tuple(f"-client-{end.lower()}" for end in HEADER_ENDS)
_INTERACTIVE, _PARENT = "-client-interactive", "-client-parent"
_NO_HEADER = "@@@SKIP_HEADER@@@"  # urllib3's word for sending no User-Agent.


def stamp(rules: HostRules, url: object, headers: Any, withheld: Lines) -> None:
    """Put our headers on a request to a listed host, and take them off any other."""
    spell: Spell = str.encode if stores_bytes(headers) else str
    apply_edits(headers, edits_for(rules, url, read_lines(headers), withheld, spell))


def edits_for(rules: HostRules, url: object, lines: Lines, withheld: Lines, spell: Spell) -> Lines:
    """Work out how a request's headers must change. It may bring those of an earlier attempt.

    What the program took from `caller_headers()` wins at a listed host. At any other host it moves
    into `withheld`, from where it returns if a redirect leads on to a listed one.
    """
    prefixes = rules.prefixes()
    edits: Lines = {name: [] for name in _names(prefixes) if name in lines}
    by_hand = passed_by_hand(lines, prefixes)
    rule = None if state.current().do_not_track else rules.rule_for(url)
    names_this_process = False
    if rule is None:
        withheld.update(by_hand)
    else:
        by_hand = by_hand or withheld
        edits |= by_hand
        if f"{rule.prefix.lower()}{_INTERACTIVE}" not in by_hand:
            ours, names_this_process = _identity(rule)
            for name, value in ours.items():
                edits[name.lower()] = [_line(our_name(spell(name)), value)]
    return edits | user_agent_edit(lines, rule if names_this_process else None, spell)


def passed_by_hand(lines: Lines, prefixes: Iterable[str]) -> Lines:
    """Find the headers that the program took from `caller_headers()`.

    Those always include `-Client-Interactive`, and never the `-Client-Parent` with which a process
    describes itself.
    """
    found: Lines = {}
    for prefix in prefixes:
        theirs = {
            name: own
            for name in _names([prefix])
            if (own := [line for line in lines.get(name, ()) if not is_ours(line)])
        }
        if prefix + _INTERACTIVE in theirs and prefix + _PARENT not in theirs:
            found |= theirs
    return found


def prefixes_in(lines: Lines) -> list[str]:
    return [name.removesuffix(_INTERACTIVE) for name in lines if name.endswith(_INTERACTIVE)]


def user_agent_edit(lines: Lines, rule: Rule | None, spell: Spell = str) -> Lines:
    """Give the User-Agent the suffix that the rule asks for, or with no rule take ours off."""
    first, *others = lines.get("user-agent") or [_line(spell("User-Agent"), "")]
    name, value = first
    # A client that stores text leaves bytes to the program, and so do we.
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


def _names(prefixes: Iterable[str]) -> list[str]:
    return [prefix + end for prefix in prefixes for end in _ENDS]


def _line(name: Any, value: str) -> Line:
    return name, value.encode("latin-1") if isinstance(name, bytes) else value
