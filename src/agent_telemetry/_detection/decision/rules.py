"""The rules that weigh the clues. `RULES`, at the end, lists them in the order that they run.

docs/detection.md explains them in the same order.
"""

from ..registry.apps import EXTENSION_ARGUMENTS, TERMINAL_ARGUMENT, TERMINAL_MARKERS
from ..registry.entry import Agent
from .declarations import forces_no_agent
from .evidence import Clue, Evidence, firm_agents
from .markers import any_matches, is_set_by_editor
from .programs import argument_markers, family_of, program_of


def obey_no_agent_switch(evidence: Evidence) -> Evidence:
    """Remove every clue if the user has set `AGENT_TELEMETRY_AGENT=none`."""
    return evidence._replace(clues=[]) if forces_no_agent(evidence.readings.environ) else evidence


def drop_build_machine_names(evidence: Evidence) -> Evidence:
    """In CI, drop an `AGENT` that names no known agent, since build machines are "agents" too."""
    if not evidence.in_ci:
        return evidence
    known = evidence.registry.agents
    clues = [clue for clue in evidence.clues if clue.signal != "AGENT" or clue.agent in known]
    return evidence._replace(clues=clues)


def end_the_tree_at_an_app(evidence: Evidence) -> Evidence:
    """Ignore the ancestors above the nearest app, and lower the agents that were found there.

    A person works in an editor or a desktop app, even if an agent opened the app.
    """
    if (nearest := evidence.nearest_app()) is None:
        return evidence
    place, app = nearest
    cut = evidence._replace(ancestors=evidence.ancestors[: place + 1])
    beyond = set(evidence.agents_in_tree()) - set(cut.agents_in_tree())
    return cut.lower(
        lambda clue: clue.agent in beyond and not _set_by_editor(clue, evidence),
        f"its process is beyond the app {app.name}, where a person sits",
    )


def lower_markers_inherited_by_an_app(evidence: Evidence) -> Evidence:
    """Lower the markers that an app only inherited from the agent that opened the app.

    An app keeps those variables long after that agent has ended.
    """
    if (nearest := evidence.nearest_app()) is None:
        return evidence
    place, app = nearest
    if any(not (each.process.name or each.process.exe) for each in evidence.ancestors[:place]):
        return evidence  # That ancestor may be the agent.
    places = ("anywhere", "in terminals") if _in_terminal(evidence, place) else ("anywhere",)
    inherited = {
        agent.name
        for agent in map(evidence.registry.entry, firm_agents(evidence.clues))
        if agent.needs_own_process in places
        and agent.name not in (app.runs, *evidence.agents_in_tree())
    }
    return evidence.lower(
        lambda clue: clue.agent in inherited and not _set_by_editor(clue, evidence),
        f"only its own process sets this, and that is not between here and the app {app.name}",
    )


def lower_agents_in_a_persons_terminal(evidence: Evidence) -> Evidence:
    """Lower an agent if this process runs in a terminal that the agent serves to a person.

    An agent that the person starts inside that terminal still counts.
    """
    hosts = {
        agent.name
        for agent in map(evidence.registry.entry, firm_agents(evidence.clues))
        if _shows_a_person(agent, evidence)
        and not any_matches(agent.own_command_markers, evidence.readings.environ)
    }
    # Lower the borrowed markers too, or a person in Kilo's terminal would be taken for OpenCode.
    return _lower_markers_borrowed_by(hosts, evidence).lower(
        lambda clue: clue.agent in hosts, "this is the terminal that it opens for a person"
    )


def lower_a_shell_with_an_agents_name(evidence: Evidence) -> Evidence:
    """Lower an agent whose process may really be a person's shell of the same name.

    A shell is called `crush` too. The agent Crush gives its commands no terminal, so a terminal
    points to the shell, unless a variable shows the agent.
    """
    if not _has_terminal(evidence):
        return evidence
    shown_otherwise = firm_agents([clue for clue in evidence.clues if clue.kind != "tree"])
    return evidence.lower(
        lambda clue: (
            clue.agent not in shown_otherwise
            and evidence.registry.entry(clue.agent).shares_name_with_a_shell
        ),
        "a shell has this name too, there is a terminal, and nothing else shows the agent",
    )


def lower_markers_leaked_to_a_terminal(evidence: Evidence) -> Evidence:
    """Lower an agent whose markers have leaked into a person's terminal.

    Some agents never give a command a terminal. If there is a terminal and such an agent is not an
    ancestor, its markers were only inherited, as through tmux.

    `AI_AGENT` alone still counts. A leak brings the agent's other variables too, so a lone
    `AI_AGENT` was passed on purpose, as into `docker run -t`.
    """
    if not _has_terminal(evidence):
        return evidence
    marked = firm_agents([clue for clue in evidence.clues if clue.signal != "AI_AGENT"])
    leaked = {
        agent.name
        for agent in map(evidence.registry.entry, firm_agents(evidence.clues))
        if agent.never_gives_terminal
        and (agent.name in marked or agent.built_on in marked)
        and (agent.built_on or agent.name) not in evidence.agents_in_tree()
    }
    return evidence.lower(
        lambda clue: clue.agent in leaked,
        "there is a terminal, which this agent never gives its commands, and it is no ancestor",
    )


def merge_engine_into_product(evidence: Evidence) -> Evidence:
    """Credit an engine's evidence to the product built on it, such as Claude Code's to Cowork."""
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
    """Lower a marker that another agent present sets too, as Kilo sets `OPENCODE`.

    The marker stands if other evidence also shows the marker's own agent.
    """
    return _lower_markers_borrowed_by(firm_agents(evidence.clues), evidence)


def lower_the_host_of_another_agent(evidence: Evidence) -> Evidence:
    """Lower an editor's `AI_AGENT` when a different agent is in the process tree.

    An editor's chat panel sets that variable for whichever agent the panel hosts.
    """
    others = firm_agents([clue for clue in evidence.clues if clue.signal != "AI_AGENT"])
    if not others.intersection(evidence.agents_in_tree()):
        return evidence
    return evidence.lower(
        lambda clue: clue.agent not in others and _set_by_editor(clue, evidence),
        "without the editor's other markers, this names only the host of an agent in the tree",
    )


def lower_flags_beside_a_name(evidence: Evidence) -> Evidence:
    """Lower a flag such as `AGENT=1`, which names no agent, when a named agent is present."""
    if not firm_agents([clue for clue in evidence.clues if not clue.is_flag]):
        return evidence
    return evidence.lower(lambda clue: clue.is_flag, "a flag gives way to a named agent")


def lower_the_flag_of_a_lowered_agent(evidence: Evidence) -> Evidence:
    """Lower `AGENT=1` if an agent that sets this flag, such as OpenCode, has been lowered.

    Otherwise a person in OpenCode's terminal would be reported as the agent `other`.
    """
    lowered = {clue.agent for clue in evidence.clues if clue.lowered_because}
    if not any(evidence.registry.entry(name).sets_flag for name in lowered):
        return evidence
    return evidence.lower(
        lambda clue: clue.is_flag and clue.signal == "AGENT", "the agent that sets it was lowered"
    )


def _lower_markers_borrowed_by(names: set[str], evidence: Evidence) -> Evidence:
    """Lower other agents' markers that the named agents also set, unless more evidence agrees."""
    borrowed = {variable for name in names for variable in evidence.registry.entry(name).borrows}
    shown_otherwise = firm_agents([c for c in evidence.clues if c.signal not in borrowed])
    return evidence.lower(
        lambda clue: clue.signal in borrowed and clue.agent not in shown_otherwise,
        "another agent that is here sets this variable too",
    )


def _has_terminal(evidence: Evidence) -> bool:
    return evidence.readings.tty or evidence.readings.stderr_tty


def _set_by_editor(clue: Clue, evidence: Evidence) -> bool:
    return is_set_by_editor(clue, evidence.readings.environ, evidence.registry)


def _in_terminal(evidence: Evidence, place: int) -> bool:
    """Whether this process runs in a terminal of the app at index `place`, and not an extension."""
    readings, arguments = evidence.readings, evidence.ancestors[place].process.argv
    if any(argument in arguments for argument in EXTENSION_ARGUMENTS):
        return False
    has_terminal = _has_terminal(evidence) or TERMINAL_ARGUMENT in arguments
    return has_terminal or any_matches(TERMINAL_MARKERS, readings.environ)


def _shows_a_person(agent: Agent, evidence: Evidence) -> bool:
    """Whether the evidence shows a terminal that this agent opened for a person."""
    if any_matches(agent.person_markers, evidence.readings.environ):
        return _count_runs(agent.name, evidence) < 2
    place = next((i for i, each in enumerate(evidence.ancestors) if each.agent == agent.name), None)
    if place is None or not (agent.person_programs or agent.person_with_terminal):
        return False
    program = program_of(evidence.ancestors[place].process)
    if any(name in program.native_names for name in agent.person_programs):
        return True
    arguments = argument_markers(program, agent.value_options)
    return _was_given_a_terminal(evidence, place) and any_matches(
        agent.person_with_terminal, evidence.readings.environ, arguments
    )


def _was_given_a_terminal(evidence: Evidence, place: int) -> bool:
    """Whether the agent at index `place` among the ancestors gave this process a terminal.

    A terminal on stderr alone counts only under a shell, because an MCP server can inherit the
    agent's own stderr.
    """
    is_under_a_shell = place > 0 and family_of(evidence.ancestors[place - 1].process) == "shell"
    return evidence.readings.tty or (evidence.readings.stderr_tty and is_under_a_shell)


def _count_runs(name: str, evidence: Evidence) -> int:
    """Count the separate runs of an agent among the ancestors. Adjacent processes are one run."""
    is_its = [name in (each.agent, each.app and each.app.runs) for each in evidence.ancestors]
    return sum(now and not before for before, now in zip([False, *is_its], is_its, strict=False))


# The order matters: each rule sees what the earlier ones left. Those that ask whether an agent is
# there at all come first, then those that weigh agents against each other, and flags come last.
RULES = (
    obey_no_agent_switch,
    drop_build_machine_names,
    end_the_tree_at_an_app,
    lower_markers_inherited_by_an_app,
    lower_agents_in_a_persons_terminal,
    lower_a_shell_with_an_agents_name,
    lower_markers_leaked_to_a_terminal,
    merge_engine_into_product,
    lower_borrowed_markers,
    lower_the_host_of_another_agent,
    lower_flags_beside_a_name,
    lower_the_flag_of_a_lowered_agent,
)


def apply_rules(evidence: Evidence) -> Evidence:
    for rule in RULES:
        evidence = rule(evidence)
    return evidence
