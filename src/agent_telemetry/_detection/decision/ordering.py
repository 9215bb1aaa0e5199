"""Works out which of several agents runs inside which."""

from ..._records import RANK
from ..registry.entry import Agent
from ..registry.lookup import Registry
from .evidence import Clue, Environment, Evidence, Order
from .markers import is_set_by_editor, matches


def order_agents(clues: list[Clue], evidence: Evidence) -> Order:
    """Order the agents of these clues, outermost first. Each step may overrule the step before."""
    environ = evidence.readings.environ
    declaration = next((clue for clue in clues if clue.signal == "AI_AGENT"), None)
    order = _by_tree(clues, declaration.agent if declaration else None, evidence)
    # An editor sets `AI_AGENT` before any agent starts, so its value shows no inner agent.
    if declaration and not is_set_by_editor(declaration, environ, evidence.registry):
        order = _by_overwritten_declaration(order, declaration.agent, evidence)
    order = _by_switches(order, clues)
    agents = order.agents
    without_repeats = [name for i, name in enumerate(agents) if i == 0 or name != agents[i - 1]]
    return order._replace(agents=without_repeats)


def _by_tree(clues: list[Clue], declared: str | None, evidence: Evidence) -> Order:
    """Order the agents by the process tree. An agent with no process goes outside the others."""
    deciding = {clue.agent for clue in clues}
    inside = [name for name in reversed(evidence.agents_in_tree()) if name in deciding]
    unplaced = [clue for clue in clues if clue.agent not in inside]
    outside = _weakest_first(unplaced, declared, evidence.registry)
    if inside:
        return Order(outside + inside, "it is the innermost agent in the process tree")
    reason = "nothing orders the agents, so AI_AGENT, confidence and registry order decide in turn"
    return Order(outside, reason, ambiguous=True)


def _by_overwritten_declaration(order: Order, declared: str, evidence: Evidence) -> Order:
    """Move the agent that `AI_AGENT` names inside an ancestor that always sets that variable.

    The ancestor's own value has been replaced, so the named agent must have started later.
    """
    in_tree, environ = evidence.agents_in_tree(), evidence.readings.environ
    if declared in in_tree:
        return order
    agents = [name for name in order.agents if name != declared]
    for place in reversed(range(len(agents))):
        name = agents[place]
        if name in in_tree and _always_declares(evidence.registry.entry(name), environ):
            agents.insert(place + 1, declared)
            if agents[-1] != declared:
                return order._replace(agents=agents)
            return Order(agents, "its AI_AGENT replaced the one that an ancestor always writes")
    return order


def _by_switches(order: Order, clues: list[Clue]) -> Order:
    """Make an agent that a switch such as `AGENT_TELEMETRY_AGENT` names the innermost agent."""
    for clue in reversed(clues):  # Reversed, so that the highest-ranking switch ends innermost.
        if clue.kind == "switch":
            others = [name for name in order.agents if name != clue.agent]
            order = Order([*others, clue.agent], f"{clue.signal} forces it")
    return order


def _weakest_first(clues: list[Clue], declared: str | None, registry: Registry) -> list[str]:
    """Sort agents so that the likeliest is last: by `AI_AGENT`, confidence, then registry order."""
    names = list(registry.agents)

    def strength(clue: Clue) -> tuple[bool, int, int]:
        position = names.index(clue.agent) if clue.agent in names else len(names)
        return clue.agent == declared, RANK[clue.confidence], -position

    strongest_first = sorted(clues, key=strength, reverse=True)
    return list(dict.fromkeys(clue.agent for clue in strongest_first))[::-1]


def _always_declares(agent: Agent, environ: Environment) -> bool:
    """Whether this release of the agent always overwrites `AI_AGENT` with its own name."""
    habit = agent.overwrites_ai_agent
    return habit if isinstance(habit, bool) else matches(habit, environ)
