"""Which of several agents runs inside which."""

from ..._records import RANK
from ..registry.entry import Agent
from ..registry.lookup import Registry
from .evidence import Clue, Environment, Evidence, Order
from .markers import is_set_by_editor, matches


def order_agents(clues: list[Clue], evidence: Evidence) -> Order:
    """The order of these clues' agents. Each step may overrule the one before."""
    environ = evidence.readings.environ
    declaration = next((clue for clue in clues if clue.signal == "AI_AGENT"), None)
    order = _by_tree(clues, declaration.agent if declaration else None, evidence)
    # What an editor declares comes from outside the tree, even where a hook finds it unchanged.
    if declaration and not is_set_by_editor(declaration, environ, evidence.registry):
        order = _by_overwritten_declaration(order, declaration.agent, evidence)
    order = _by_switches(order, clues)
    agents = order.agents
    without_repeats = [name for i, name in enumerate(agents) if i == 0 or name != agents[i - 1]]
    return order._replace(agents=without_repeats)


def _by_tree(clues: list[Clue], declared: str | None, evidence: Evidence) -> Order:
    """An agent that only the environment shows lies outside those in the tree."""
    deciding = {clue.agent for clue in clues}
    inside = [name for name in reversed(evidence.agents_in_tree()) if name in deciding]
    unplaced = [clue for clue in clues if clue.agent not in inside]
    outside = _weakest_first(unplaced, declared, evidence.registry)
    if inside:
        return Order(outside + inside, "it is the innermost agent in the process tree")
    reason = "nothing orders the agents, so AI_AGENT, confidence and registry order decide in turn"
    return Order(outside, reason, ambiguous=True)


def _by_overwritten_declaration(order: Order, declared: str, evidence: Evidence) -> Order:
    """If an ancestor always writes `AI_AGENT`, an agent whose name is there now came after it."""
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
    for clue in reversed(clues):  # So that the first switch, which outranks the rest, ends inside.
        if clue.kind == "switch":
            others = [name for name in order.agents if name != clue.agent]
            order = Order([*others, clue.agent], f"{clue.signal} forces it")
    return order


def _weakest_first(clues: list[Clue], declared: str | None, registry: Registry) -> list[str]:
    names = list(registry.agents)

    def strength(clue: Clue) -> tuple[bool, int, int]:
        position = names.index(clue.agent) if clue.agent in names else len(names)
        return clue.agent == declared, RANK[clue.confidence], -position

    strongest_first = sorted(clues, key=strength, reverse=True)
    return list(dict.fromkeys(clue.agent for clue in strongest_first))[::-1]


def _always_declares(agent: Agent, environ: Environment) -> bool:
    habit = agent.overwrites_ai_agent
    return habit if isinstance(habit, bool) else matches(habit, environ)
