"""Corrections to clues that overstate: markers that are borrowed, leaked or anonymous."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from .registry import Registry
    from .results import Clue


def firm_agents(clues: Iterable[Clue]) -> list[str]:
    """The agents with a medium or high clue, once each."""
    return list(dict.fromkeys(clue.agent for clue in clues if clue.confidence != "low"))


def built_on(clues: list[Clue], registry: Registry) -> dict[str | None, str]:
    """From each agent that is only another's engine here, to that other."""
    agents = map(registry.entry, firm_agents(clues))
    return {agent.built_on: agent.name for agent in agents if agent.built_on}


def lower_leaked(clues: list[Clue], registry: Registry) -> list[Clue]:
    """For use with a terminal: an agent that gives its commands none has only left markers."""
    in_tree = {clue.agent for clue in clues if clue.kind == "tree"}
    return _lower(
        clues,
        lambda clue: clue.agent not in in_tree and registry.entry(clue.agent).never_gives_terminal,
        "there is a terminal, which this agent never gives its commands, and it is no ancestor",
    )


def lower_borrowed(clues: list[Clue], registry: Registry) -> list[Clue]:
    borrowed = {name for agent in firm_agents(clues) for name in registry.entry(agent).borrows}
    with_own_evidence = firm_agents(clue for clue in clues if clue.signal not in borrowed)
    return _lower(
        clues,
        lambda clue: clue.signal in borrowed and clue.agent not in with_own_evidence,
        "another agent that is here sets this variable too",
    )


def lower_flags(clues: list[Clue]) -> list[Clue]:
    named = firm_agents(clue for clue in clues if not clue.is_flag)
    return _lower(
        clues, lambda clue: clue.is_flag and bool(named), "a flag gives way to a named agent"
    )


def _lower(clues: list[Clue], overstates: Callable[[Clue], bool], reason: str) -> list[Clue]:
    return [
        clue._replace(confidence="low", lowered_because=reason)
        if clue.confidence != "low" and clue.kind != "switch" and overstates(clue)
        else clue
        for clue in clues
    ]
