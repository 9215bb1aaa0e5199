"""The decision: weigh the clues, order the agents, and answer. Nothing here touches the machine."""

from . import details
from .environment import allows_tree, declared_clues, find_ci, forces_no_agent, marker_clues
from .records import RANK, Claim, Clue, Confidence, Detection, Process, Record, operator_of
from .registry import Agent, Registry
from .tree import Program, family_of, name_ancestors, program_of
from .values import Environment, is_set, matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

_NO_EVIDENCE = "no variable, ancestor or file points to an agent"
_UNORDERED = "nothing orders the agents, so AI_AGENT, confidence and registry order decide in turn"


class Facts(Record):
    """All that the decision may know."""

    environ: Environment
    ancestors: tuple[Process, ...] = ()  # Nearest first.
    tty: bool = False
    stderr_tty: bool = False
    files: tuple[str, ...] = ()  # Those of the registry's files that exist.

    def __repr__(self) -> str:
        return "Facts()"  # The environment holds secrets.


class Verdict(Record):
    """A Detection, with its working."""

    detection: Detection
    clues: tuple[Clue, ...] = ()
    winner: str | None = None  # Even if it is below the minimum confidence.
    reason: str = ""  # Why it won, or why nothing did.
    programs: tuple[Program, ...] = ()  # The winner's own processes, nearest first.


def resolve(facts: Facts, registry: Registry, minimum: Confidence) -> Verdict:
    environ = facts.environ
    ancestors = facts.ancestors if allows_tree(environ) else ()
    clues, tree = _gather(facts, ancestors, registry)

    agent_sets_ci = any(registry.entry(name).sets_ci for name in _firm_agents(clues))
    ci, ci_provider = find_ci(environ, agent_sets_ci=agent_sets_ci)
    if ci:  # Build machines are called agents too.
        clues = [c for c in clues if c.signal != "AGENT" or c.agent in registry.agents]
    clues = _lower_flags(clues)
    if forces_no_agent(environ):
        clues, tree = [], []

    firm = [clue for clue in clues if clue.confidence != "low"]
    deciding = firm or clues
    order, reason = _order(deciding, tree, environ, registry)
    found = Detection(
        operator=operator_of(ci=ci, agent=bool(firm), interactive=facts.tty),
        stack=tuple(order) if firm else (),
        claims=tuple(
            dict.fromkeys(Claim(c.agent, c.confidence, c.source, c.signal) for c in clues)
        ),
        ci=ci,
        ci_provider=ci_provider,
        interactive=facts.tty,
        parent=family_of(ancestors[0]) if ancestors else "other",
        do_not_track=is_set(environ.get("DO_NOT_TRACK")),
    )
    if not order:
        switched_off = "AGENT_TELEMETRY_AGENT=none switches detection off"
        return Verdict(found, reason=switched_off if forces_no_agent(environ) else _NO_EVIDENCE)

    agent = registry.entry(order[-1])
    own = [clue for clue in deciding if clue.agent == agent.name]
    programs = _nearest_run(agent.name, tree, ancestors)
    answer = _answer(found, agent, own, environ, programs, ambiguous=reason is _UNORDERED)
    meets_minimum = RANK[answer.confidence or "low"] >= RANK[minimum]
    return Verdict(
        answer if meets_minimum else found, tuple(clues), agent.name, reason, tuple(programs)
    )


def _gather(
    facts: Facts, ancestors: tuple[Process, ...], registry: Registry
) -> tuple[list[Clue], list[str | None]]:
    """Every clue, variables before processes, and the agent of each ancestor."""
    environ = facts.environ
    clues = [*declared_clues(environ, registry), *marker_clues(environ, facts.files, registry)]
    tree = name_ancestors(ancestors, environ, _firm_agents(clues), registry)
    clues += [Clue(name, "medium", "process", name, "tree") for name in dict.fromkeys(tree) if name]

    if products := _built_on(clues, registry):
        tree = [products.get(name, name) for name in tree]
        clues = [
            clue._replace(agent=products[clue.agent], version=None)
            if clue.agent in products and clue.kind != "switch"
            else clue
            for clue in clues
        ]
    if facts.tty or facts.stderr_tty:
        clues = _lower_leaked(clues, registry)
    return _lower_borrowed(clues, registry), tree


def _firm_agents(clues: "Iterable[Clue]") -> list[str]:
    """The agents with a medium or high clue, once each."""
    return list(dict.fromkeys(clue.agent for clue in clues if clue.confidence != "low"))


def _built_on(clues: list[Clue], registry: Registry) -> dict[str | None, str]:
    """From each agent that is only another's engine here, to that other."""
    agents = map(registry.entry, _firm_agents(clues))
    return {agent.built_on: agent.name for agent in agents if agent.built_on}


def _lower_leaked(clues: list[Clue], registry: Registry) -> list[Clue]:
    """For use with a terminal: an agent that gives its commands none has only left markers."""
    in_tree = {clue.agent for clue in clues if clue.kind == "tree"}
    return _lower(
        clues,
        lambda clue: clue.agent not in in_tree and registry.entry(clue.agent).never_gives_terminal,
        "there is a terminal, which this agent never gives its commands, and it is no ancestor",
    )


def _lower_borrowed(clues: list[Clue], registry: Registry) -> list[Clue]:
    borrowed = {name for agent in _firm_agents(clues) for name in registry.entry(agent).borrows}
    with_own_evidence = _firm_agents(clue for clue in clues if clue.signal not in borrowed)
    return _lower(
        clues,
        lambda clue: clue.signal in borrowed and clue.agent not in with_own_evidence,
        "another agent that is here sets this variable too",
    )


def _lower_flags(clues: list[Clue]) -> list[Clue]:
    named = _firm_agents(clue for clue in clues if not clue.is_flag)
    return _lower(
        clues, lambda clue: clue.is_flag and bool(named), "a flag gives way to a named agent"
    )


def _lower(clues: list[Clue], overstates: "Callable[[Clue], bool]", reason: str) -> list[Clue]:
    return [
        clue._replace(confidence="low", lowered_because=reason)
        if clue.confidence != "low" and clue.kind != "switch" and overstates(clue)
        else clue
        for clue in clues
    ]


def _order(
    clues: list[Clue], tree: list[str | None], environ: Environment, registry: Registry
) -> tuple[list[str], str]:
    """The clues' agents, outermost first, and why the last one is innermost."""
    declared = next((clue.agent for clue in clues if clue.signal == "AI_AGENT"), None)
    inside = [name for name in reversed(tree) if name]
    outside = _weakest_first([c for c in clues if c.agent not in inside], declared, registry)
    reason = "it is the only agent" if len(outside) == 1 else _UNORDERED

    if inside:
        reason = "it is the innermost agent in the process tree"
        writers = [i for i, name in enumerate(inside) if _overwrites(registry.entry(name), environ)]
        if writers and declared and declared in outside:
            outside.remove(declared)
            inside.insert(writers[-1] + 1, declared)
            if inside[-1] == declared:
                reason = "its AI_AGENT replaced the one that an ancestor always writes"

    order = outside + inside
    for clue in reversed(clues):
        if clue.kind == "switch":
            order = [*(name for name in order if name != clue.agent), clue.agent]
            reason = f"{clue.signal} forces it"
    return [name for i, name in enumerate(order) if order[i - 1 : i] != [name]], reason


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


def _nearest_run(
    name: str, tree: list[str | None], ancestors: tuple[Process, ...]
) -> list[Program]:
    """An agent is often a few processes in a row. One further out is another run of it."""
    programs = []
    for agent, process in zip(tree, ancestors, strict=True):
        if agent == name:
            programs.append(program_of(process))
        elif programs:
            break
    return programs


def _answer(
    found: Detection,
    agent: Agent,
    clues: list[Clue],
    environ: Environment,
    programs: list[Program],
    *,
    ambiguous: bool,
) -> Detection:
    best = max(clues, key=lambda clue: RANK[clue.confidence])
    kinds = {"declaration" if clue.kind == "switch" else clue.kind for clue in clues}
    corroborated = best.confidence != "low" and len(kinds) > 1
    confidence = "high" if corroborated else best.confidence
    return found._replace(
        agent=agent.name,
        vendor=agent.vendor,
        version=details.version_of(agent, clues, environ, programs),
        mode=details.mode_of(agent, clues, environ),
        headless=details.headless_of(agent, environ, programs),
        confidence="medium" if ambiguous and confidence == "high" else confidence,
        source=best.source,
        signal=best.signal,
        corroborated=corroborated,
        ambiguous=ambiguous,
    )
