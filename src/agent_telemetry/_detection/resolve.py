"""The decision: from facts to a Detection. Nothing here reads the machine."""

from . import (
    RANK,
    Claim,
    Clue,
    Confidence,
    Detection,
    Mode,
    Process,
    Record,
    firm_agents,
    operator_of,
)
from .environment import (
    Environment,
    allows_tree,
    any_matches,
    declared_clues,
    find_ci,
    forces_no_agent,
    is_set,
    marker_clues,
    parse_version,
)
from .registry import Agent, Registry
from .tree import Program, family_of, name_ancestors, program_of

_LEAKED = "there is a terminal, which this agent never gives its commands, and it is no ancestor"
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
    reason: str = ""  # Why it won.
    programs: tuple[Program, ...] = ()  # The winner's own processes, nearest first.


def resolve(facts: Facts, registry: Registry, minimum: Confidence) -> Verdict:
    environ = facts.environ
    ancestors = facts.ancestors if allows_tree(environ) else ()
    clues = [*declared_clues(environ, registry), *marker_clues(environ, facts.files, registry)]
    tree = name_ancestors(ancestors, environ, firm_agents(clues), registry)
    clues += [Clue(name, "medium", "process", name, "tree") for name in dict.fromkeys(tree) if name]

    agent_sets_ci = any(registry.entry(name).sets_ci for name in firm_agents(clues))
    ci, ci_provider = find_ci(environ, agent_sets_ci=agent_sets_ci)
    if ci:  # Build machines are called agents too.
        clues = [c for c in clues if c.signal != "AGENT" or c.agent in registry.agents]
    if facts.tty or facts.stderr_tty:
        clues = [c.lowered(_LEAKED) if _leaks(registry.entry(c.agent), tree) else c for c in clues]
    if forces_no_agent(environ):
        clues = []

    clues, tree, order, reason = _settle(clues, tree, environ, registry)
    firm = firm_agents(clues)
    claims = [Claim(clue.agent, clue.confidence, clue.source, clue.signal) for clue in clues]
    found = Detection(
        operator=operator_of(ci=ci, agent=bool(firm), interactive=facts.tty),
        stack=tuple(order) if firm else (),
        claims=tuple(claims),
        ci=ci,
        ci_provider=ci_provider,
        interactive=facts.tty,
        parent=family_of(ancestors[0]) if ancestors else "other",
        do_not_track=is_set(environ.get("DO_NOT_TRACK")),
    )
    if not order:
        return Verdict(found)

    agent = registry.entry(order[-1])
    own = [c for c in clues if c.agent == agent.name and (c.confidence != "low" or not firm)]
    programs = _nearest_run(agent.name, tree, ancestors)
    answer = _answer(found, agent, own, environ, programs, ambiguous=reason is _UNORDERED)
    meets_minimum = RANK[answer.confidence or "low"] >= RANK[minimum]
    return Verdict(answer if meets_minimum else found, tuple(clues), agent.name, reason, programs)


def _leaks(agent: Agent, tree: list[str | None]) -> bool:
    return agent.never_gives_terminal and (agent.built_on or agent.name) not in tree


def _settle(
    clues: list[Clue], tree: list[str | None], environ: Environment, registry: Registry
) -> tuple[list[Clue], list[str | None], list[str], str]:
    """The clues and the tree once weighed, their agents outermost first, and why the last won."""
    names = {clue.agent for clue in clues}
    if len(names) > 1:
        from . import rivals

        clues, tree = rivals.weigh(clues, tree, registry)
        deciding = [clue for clue in clues if clue.confidence != "low"] or clues
        names = {clue.agent for clue in deciding}
        if len(names) > 1:
            order, reason = rivals.order(deciding, tree, environ, registry)
            return clues, tree, order, reason or _UNORDERED
    return clues, tree, list(names), "it has no rival"


def _nearest_run(
    name: str, tree: list[str | None], ancestors: tuple[Process, ...]
) -> tuple[Program, ...]:
    """An agent is often a few processes in a row. One further out is another run of it."""
    programs = []
    for agent, process in zip(tree, ancestors, strict=True):
        if agent == name:
            programs.append(program_of(process))
        elif programs:
            break
    return tuple(programs)


def _answer(
    found: Detection,
    agent: Agent,
    clues: list[Clue],
    environ: Environment,
    programs: tuple[Program, ...],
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
        version=_version_of(agent, clues, environ, programs),
        mode=_mode_of(agent, clues, environ, found.stack),
        headless=_headless_of(agent, environ, programs),
        confidence="medium" if ambiguous and confidence == "high" else confidence,
        source=best.source,
        signal=best.signal,
        corroborated=corroborated,
        ambiguous=ambiguous,
    )


def _version_of(
    agent: Agent, clues: list[Clue], environ: Environment, programs: tuple[Program, ...]
) -> str | None:
    texts = [clue.version or "" for clue in clues]
    texts += [environ.get(variable, "") for variable in agent.version_env]
    paths = [environ.get(agent.path_env, "")] if agent.path_env else []
    paths += [program.path for program in programs]
    homebrew = (f"cellar/{agent.name}", f"caskroom/{agent.name}")
    texts += [
        path.replace("\\", "/").lower().partition(f"/{folder}/")[2].partition("/")[0]
        for path in paths
        for folder in agent.version_folders + homebrew
    ]
    return next(filter(None, map(parse_version, filter(None, texts))), None)


def _mode_of(
    agent: Agent, clues: list[Clue], environ: Environment, stack: tuple[str, ...]
) -> Mode | None:
    for clue in clues:
        if clue.mode:
            return clue.mode
    in_shell = any_matches(agent.shell_env, environ)
    may_be_inherited = stack.count(agent.name) > 1
    if may_be_inherited or in_shell == any_matches(agent.harness_env, environ):
        return None
    return "agent" if in_shell else "harness"


def _headless_of(agent: Agent, environ: Environment, programs: tuple[Program, ...]) -> bool | None:
    if any_matches(agent.attended_env, environ):
        return False
    if any_matches(agent.headless_env, environ):
        return True
    if not programs:
        return None
    from .arguments import headless_by_arguments

    return headless_by_arguments(agent, programs)
