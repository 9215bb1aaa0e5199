"""What is known of the winning agent's run: its version, and the facts in its registry entry."""

from .._records import Mode, Record
from .._registry.entry import Agent, Markers
from .._text import parse_version
from .evidence import Ancestor, Clue, Environment
from .markers import any_matches
from .programs import Program, argument_markers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Value = TypeVar("Value")


class AgentRun(Record):
    """The winner, with its own evidence and none of an outer agent's."""

    agent: Agent
    clues: list[Clue]
    environ: Environment
    programs: list[Program]  # What its own processes run, nearest first.
    is_nested_in_itself: bool

    def __repr__(self) -> str:
        return "AgentRun()"  # The environment holds secrets.


def nearest_run(name: str, ancestors: list[Ancestor]) -> list[Ancestor]:
    """An agent is often a few processes in a row. One that is further out is another run of it."""
    run = []
    for ancestor in ancestors:
        if ancestor.agent == name:
            run.append(ancestor)
        elif run:
            break
    return run


def read_fact(fact: "dict[Value | None, Markers] | None", run: AgentRun) -> "Value | None":
    """The first value with a marker that holds: by variables alone, then with each command line."""
    if fact is None:
        return None
    for arguments in ((), *_command_lines(run)):
        for value, markers in fact.items():
            if any_matches(markers, run.environ, arguments):
                return value
    return None


def _command_lines(run: AgentRun) -> list[tuple[str, ...]]:
    agent = run.agent
    # A helper, such as a sandbox, runs under another name and has arguments of its own.
    return [
        argument_markers(program, agent.value_options)
        for program in run.programs
        if program.invoked_as in agent.programs + agent.shared_programs
        or (program.interpreter and program.invoked_as)
    ]


def mode_of(run: AgentRun) -> Mode | None:
    for clue in run.clues:
        if clue.mode:
            return clue.mode
    # An outer run of the same agent may have set the marker, and the inner one left it standing.
    return None if run.is_nested_in_itself else read_fact(run.agent.mode, run)


def version_of(run: AgentRun) -> str | None:
    """From a declaration, else a variable, else a folder in the path of the executable."""
    agent = run.agent
    texts = [clue.version for clue in run.clues]
    texts += [run.environ.get(variable) for variable in agent.version_env]
    paths = [run.environ.get(agent.path_env, "")] if agent.path_env else []
    paths += [program.path for program in run.programs]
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
