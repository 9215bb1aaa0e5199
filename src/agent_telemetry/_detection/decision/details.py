"""Describes the winning agent: its confidence, version, mode, surface and `headless` field."""

from ..._records import OTHER, RANK, Detection, Mode, Record, Surface
from ..._text import npm_package_of, parse_version
from ..registry.agents import ANY_AGENT
from ..registry.entry import Agent, Markers
from .evidence import Ancestor, Clue, Environment, Evidence, Order
from .markers import any_matches, has_arguments, is_service_of
from .programs import Program, argument_markers, program_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Value = TypeVar("Value")


class Winner(Record):
    """The innermost agent, with only the evidence that belongs to that agent."""

    agent: Agent
    clues: list[Clue]
    environ: Environment
    programs: list[Program]  # What the agent's processes run, nearest first.
    pid: int | None  # The agent's outermost process, which lasts as long as the agent does.
    host: Ancestor | None  # That process's parent, or the nearest app if there is no process.
    is_nested_in_itself: bool

    def __repr__(self) -> str:
        return "Winner()"  # The environment holds secrets.


def winner_of(evidence: Evidence, order: Order) -> Winner:
    """Pick the innermost agent, and collect its own clues and processes."""
    name = order.agents[-1]
    clues = [clue for clue in evidence.clues if clue.agent == name]
    if name == OTHER:  # Two declarations of unregistered names may be two agents.
        clues = [clue for clue in clues if clue.confidence != "low"][:1] or clues
    agent = evidence.registry.entry(name)
    ancestors, host = _nearest_processes(agent, evidence.ancestors)
    # A service that has outlived its client serves many conversations, so it identifies none.
    has_own_process = ancestors and not is_service_of(agent, ancestors[-1].process)
    return Winner(
        agent=agent,
        clues=[clue for clue in clues if clue.confidence != "low"] or clues,
        environ=evidence.readings.environ,
        programs=[program_of(ancestor.process) for ancestor in ancestors],
        pid=ancestors[-1].process.pid if has_own_process else None,
        host=host,
        is_nested_in_itself=order.agents.count(name) > 1,
    )


def describe_agent(found: Detection, winner: Winner, order: Order) -> Detection:
    """Return the Detection with the fields about the winning agent filled in."""
    best = max(winner.clues, key=lambda clue: RANK[clue.confidence])
    # Two kinds of evidence corroborate each other. A switch is one more declaration.
    kinds = {"declaration" if clue.kind == "switch" else clue.kind for clue in winner.clues}
    corroborated = best.confidence != "low" and len(kinds) > 1
    confidence = "high" if corroborated else best.confidence
    return found._replace(
        agent=winner.agent.name,
        vendor=winner.agent.vendor,
        version=_version_of(winner),
        mode=_mode_of(winner),
        headless=_read_fact(winner.agent.headless, winner),
        surface=_surface_of(winner),
        confidence="medium" if order.ambiguous and confidence == "high" else confidence,
        source=best.source,
        signal=best.signal,
        corroborated=corroborated,
        ambiguous=order.ambiguous,
    )


def _nearest_processes(
    agent: Agent, ancestors: list[Ancestor]
) -> tuple[list[Ancestor], Ancestor | None]:
    """Return the agent's nearest unbroken series of processes, and the process above them.

    Any process of the same agent further up belongs to another run of that agent.
    """
    own: list[Ancestor] = []
    for ancestor in ancestors:
        if ancestor.agent == agent.name:
            own.append(ancestor)
            if has_arguments(program_of(ancestor.process), agent.shared_service, agent):
                break  # A shared service's parent is its first client, which may not be ours.
        elif own or ancestor.app:
            return own, ancestor
    return own, None


def _read_fact(fact: "dict[Value | None, Markers] | None", winner: Winner) -> "Value | None":
    """Return the value of a registry fact, such as `headless`, for this run.

    The answer is the first value with a marker that holds. The variables are tried alone first, and
    then together with each of the agent's command lines.
    """
    if fact is None:
        return None
    for arguments in ((), *_command_lines(winner)):
        for value, markers in fact.items():
            if any_matches(markers, winner.environ, arguments):
                return value
    return None


def _command_lines(winner: Winner) -> list[tuple[str, ...]]:
    """Return the options and the subcommand of each of the agent's own processes, as markers."""
    agent = winner.agent
    # A helper, such as a sandbox, runs under another name and has arguments of its own.
    return [
        argument_markers(program, agent.value_options)
        for program in winner.programs
        if program.invoked_as in agent.programs + agent.shared_programs
        or (program.interpreter and program.invoked_as)
    ]


def _mode_of(winner: Winner) -> Mode | None:
    """Return the mode that a declaration states, or else the mode that the agent's markers show."""
    for clue in winner.clues:
        if clue.mode:
            return clue.mode
    # If the agent runs inside itself, the marker may be left over from the outer run.
    return None if winner.is_nested_in_itself else _read_fact(winner.agent.mode, winner)


def _surface_of(winner: Winner) -> Surface | None:
    """Return where the agent is used, from its variables, its arguments or its parent program."""
    # Use the outermost process, since an inner process may be a server that the agent started.
    started = winner._replace(programs=winner.programs[-1:])
    said = _read_fact(winner.agent.surface, started) or _read_fact(ANY_AGENT.surface, started)
    if said is not None and said != "sdk" and said != "server":
        return said
    is_its_command = said is None and _is_its_own_command(started)
    # Apps and adapters drive an agent through its SDK or its server, so they come before `sdk`.
    if driven_from := _surface_of_driver(winner, is_its_command):
        return driven_from
    if said == "sdk":
        return "sdk"
    return "cli" if is_its_command else None


def _surface_of_driver(winner: Winner, is_its_command: bool) -> Surface | None:
    """Return the surface of the ACP adapter or the app that drives the agent, or None."""
    if _has_acp_adapter(winner):
        return "editor"
    app = winner.host.app if winner.host else None
    if app is None:
        return None
    if not winner.programs:
        # The agent has no process, so the app counts only if the agent is built into the app.
        return app.kind if winner.agent.name in (app.name, app.runs) else None
    was_typed_in_terminal = is_its_command and app.kind == "editor"
    return None if was_typed_in_terminal else app.kind


def _is_its_own_command(winner: Winner) -> bool:
    """Whether the agent was started by its own command, such as `claude`.

    Another script of the agent's package does not count. Nor does a process whose title has
    overwritten its arguments.
    """
    names = winner.agent.programs + winner.agent.shared_programs
    return any((each.invoked_as or "").partition(".")[0] in names for each in winner.programs)


def _has_acp_adapter(winner: Winner) -> bool:
    """Whether the agent or its parent is an adapter for the Agent Client Protocol (ACP).

    Editors reach agents through such adapters, which are called `NAME-acp`.
    """
    parent = [program_of(winner.host.process)] if winner.host else []
    return any(
        name and name.endswith("-acp")
        for program in winner.programs + parent
        for name in (program.invoked_as, npm_package_of(program.path)[0])
    )


def _version_of(winner: Winner) -> str | None:
    """Return the agent's version from a declaration, a variable or its executable's path."""
    agent = winner.agent
    texts = [clue.version for clue in winner.clues]
    texts += [winner.environ.get(variable) for variable in agent.version_env]
    paths = [winner.environ.get(agent.path_env, "")] if agent.path_env else []
    paths += [program.path for program in winner.programs]
    homebrew = (f"cellar/{agent.name}", f"caskroom/{agent.name}")
    texts += [
        path.replace("\\", "/")
        .lower()
        .partition(f"/{folder}/")[2]
        .partition("/")[0]
        .removesuffix(".exe")
        for path in paths
        for folder in agent.version_folders + homebrew
    ]
    return next(filter(None, map(parse_version, filter(None, texts))), None)
