"""The rules that weigh the clues. `RULES`, at the end, lists them in the order that they run.

docs/detection.md explains them in the same order.
"""

from .declarations import forces_no_agent
from .evidence import Evidence, firm_agents


def obey_no_agent_switch(evidence: Evidence) -> Evidence:
    """`AGENT_TELEMETRY_AGENT=none` is the user's word that there is no agent."""
    return evidence._replace(clues=[]) if forces_no_agent(evidence.facts.environ) else evidence


def drop_build_machine_names(evidence: Evidence) -> Evidence:
    """Build machines are called agents too, so in CI `AGENT` counts only with a known name."""
    if not evidence.in_ci:
        return evidence
    known = evidence.registry.agents
    clues = [clue for clue in evidence.clues if clue.signal != "AGENT" or clue.agent in known]
    return evidence._replace(clues=clues)


def lower_markers_leaked_to_a_terminal(evidence: Evidence) -> Evidence:
    """Some agents never give a command a terminal. With one, their markers came by another way."""
    if not (evidence.facts.tty or evidence.facts.stderr_tty):
        return evidence
    leaked = {
        agent.name
        for agent in map(evidence.registry.entry, firm_agents(evidence.clues))
        if agent.never_gives_terminal
        and (agent.built_on or agent.name) not in evidence.agents_in_tree()
    }
    return evidence.lower(
        lambda clue: clue.agent in leaked,
        "there is a terminal, which this agent never gives its commands, and it is no ancestor",
    )


def merge_engine_into_product(evidence: Evidence) -> Evidence:
    """A product that is built on another agent, as Cowork is on Claude Code, is one agent."""
    present = map(evidence.registry.entry, firm_agents(evidence.clues))
    products = {agent.built_on: agent.name for agent in present if agent.built_on}
    if not products:
        return evidence
    clues = [
        clue._replace(agent=products[clue.agent], version=None)  # That was the engine's version.
        if clue.agent in products and clue.kind != "switch"
        else clue
        for clue in evidence.clues
    ]
    ancestors = [
        ancestor._replace(agent=products[ancestor.agent])
        if ancestor.agent in products
        else ancestor
        for ancestor in evidence.ancestors
    ]
    return evidence._replace(clues=clues, ancestors=ancestors)


def lower_borrowed_markers(evidence: Evidence) -> Evidence:
    """Kilo sets `OPENCODE`, say. That is no second agent, unless something else shows OpenCode."""
    present = map(evidence.registry.entry, firm_agents(evidence.clues))
    borrowed = {variable for agent in present for variable in agent.borrows}
    shown_otherwise = firm_agents([c for c in evidence.clues if c.signal not in borrowed])
    return evidence.lower(
        lambda clue: clue.signal in borrowed and clue.agent not in shown_otherwise,
        "another agent that is here sets this variable too",
    )


def lower_flags_beside_a_name(evidence: Evidence) -> Evidence:
    """`AGENT=1` says only that there is some agent, so it adds nothing to one that has a name."""
    if not firm_agents([clue for clue in evidence.clues if not clue.is_flag]):
        return evidence
    return evidence.lower(lambda clue: clue.is_flag, "a flag gives way to a named agent")


RULES = (
    obey_no_agent_switch,
    drop_build_machine_names,
    lower_markers_leaked_to_a_terminal,
    merge_engine_into_product,
    lower_borrowed_markers,
    lower_flags_beside_a_name,
)
