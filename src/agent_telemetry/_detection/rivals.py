"""When the clues name several agents: which of them are really there, and in what order."""

from . import RANK, Clue, firm_agents
from .environment import Environment, matches
from .registry import Agent, Registry

Tree = list[str | None]  # The agent of each ancestor, nearest first.


def weigh(clues: list[Clue], tree: Tree, registry: Registry) -> tuple[list[Clue], Tree]:
    """Make one agent of a product and its engine, and lower what only seems a second agent."""
    present = [registry.entry(name) for name in firm_agents(clues)]
    products: dict[str | None, str] = {a.built_on: a.name for a in present if a.built_on}
    tree = [products.get(name, name) for name in tree]
    clues = [
        clue._replace(agent=products[clue.agent], version=None)
        if clue.agent in products and clue.kind != "switch"
        else clue
        for clue in clues
    ]

    borrowed = {variable for agent in present for variable in agent.borrows}
    with_own_evidence = firm_agents([clue for clue in clues if clue.signal not in borrowed])
    clues = [
        clue.lowered("another agent that is here sets this variable too")
        if clue.signal in borrowed and clue.agent not in with_own_evidence
        else clue
        for clue in clues
    ]

    if firm_agents([clue for clue in clues if not clue.is_flag]):
        clues = [c.lowered("a flag gives way to a named agent") if c.is_flag else c for c in clues]
    return clues, tree


def order(
    clues: list[Clue], tree: Tree, environ: Environment, registry: Registry
) -> tuple[list[str], str | None]:
    """The clues' agents, outermost first, and why the last is innermost, if anything shows it."""
    declared = next((clue.agent for clue in clues if clue.signal == "AI_AGENT"), None)
    inside = [name for name in reversed(tree) if name]
    outside = _weakest_first([c for c in clues if c.agent not in inside], declared, registry)
    reason = "it is the innermost agent in the process tree" if inside else None

    writers = [i for i, name in enumerate(inside) if _overwrites(registry.entry(name), environ)]
    if writers and declared and declared in outside:
        outside.remove(declared)
        inside.insert(writers[-1] + 1, declared)
        if inside[-1] == declared:
            reason = "its AI_AGENT replaced the one that an ancestor always writes"

    stack = outside + inside
    for clue in reversed(clues):
        if clue.kind == "switch":
            stack = [*(name for name in stack if name != clue.agent), clue.agent]
            reason = f"{clue.signal} forces it"
    return [name for i, name in enumerate(stack) if i == 0 or name != stack[i - 1]], reason


def _weakest_first(clues: list[Clue], declared: str | None, registry: Registry) -> list[str]:
    names = list(registry.agents)

    def strength(clue: Clue) -> tuple[bool, int, int]:
        position = names.index(clue.agent) if clue.agent in names else len(names)
        return clue.agent == declared, RANK[clue.confidence], -position

    strongest_first = sorted(clues, key=strength, reverse=True)
    return list(dict.fromkeys(clue.agent for clue in strongest_first))[::-1]


def _overwrites(agent: Agent, environ: Environment) -> bool:
    habit = agent.overwrites_ai_agent
    return habit if isinstance(habit, bool) else matches(habit, environ)
