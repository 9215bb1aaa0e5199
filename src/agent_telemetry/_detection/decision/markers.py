"""Tests markers against the variables and the command line, and makes clues from the matches.

`_detection/registry/entry.py` gives the syntax of a marker.
"""

from ..._records import RANK, Process, Source
from ..._text import base_name, is_set, is_true
from ..registry.agents import ANY_AGENT
from ..registry.entry import Marker, Markers
from ..registry.lookup import Registry
from .evidence import Clue, Environment, Readings
from .programs import WHOLE_COMMAND_LINE, Program, argument_markers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..registry.entry import Agent, OnlyTrue


def matches(marker: Marker, environ: Environment, arguments: tuple[str, ...] = ()) -> bool:
    """Whether a marker holds. `arguments` is the agent's command line, from `argument_markers`."""
    if isinstance(marker, tuple):
        return all(matches(part, environ, arguments) for part in marker)
    if arguments and marker.startswith("!"):
        return WHOLE_COMMAND_LINE in arguments and marker[1:] not in arguments
    if "=" not in marker:
        if marker[-1] == "?":
            return (flag := marker[:-1]) in environ and is_true(environ[flag])
        return is_set(environ[marker]) if marker in environ else marker in arguments
    name, _, text = marker.partition("=")
    value = environ.get(name.rstrip("*/"))
    if value is None:
        return False
    if name.endswith("*"):
        return text in value
    if name.endswith("/"):
        # A backslash, and the `:` or `;` between the paths of a list, each count as a slash.
        return f"/{text}/" in f"/{value}/".translate(str.maketrans("\\:;", "///"))
    return value.strip().lower() == text.lower()


def any_matches(markers: Markers, environ: Environment, arguments: tuple[str, ...] = ()) -> bool:
    return any(matches(marker, environ, arguments) for marker in markers)


def has_arguments(program: Program, markers: Markers, agent: "Agent") -> bool:
    """Whether the command line of the agent's program matches any of these markers."""
    return bool(markers) and any_matches(
        markers, {}, argument_markers(program, agent.value_options)
    )


def is_service_of(agent: "Agent", process: Process) -> bool:
    """Whether the process is the agent's shared service, judged by the words of its command line.

    An argument that is a path is compared by its base name.
    """
    words = agent.service_words
    return bool(words) and set(map(base_name, process.argv)).issuperset(words)


def any_fact_holds(facts: "list[OnlyTrue | None]", environ: Environment) -> bool | None:
    """Return True if the variables show any of these facts, and otherwise None for "not known"."""
    return any(any_matches(fact[True], environ) for fact in facts if fact) or None


def is_sandboxed(agents: "Iterable[Agent]", readings: Readings) -> bool:
    """Whether a variable or an ancestor shows a sandbox: an agent's own, or a general sandbox."""
    commands = {base_name(process.argv[0]) for process in readings.ancestors if process.argv}
    return any(
        any_fact_holds([agent.sandboxed], readings.environ)
        or commands.intersection(agent.sandbox_programs)
        for agent in (*agents, ANY_AGENT)
    )


def variable_of(marker: Marker) -> str:
    """Return the name of a marker's first variable, which is the signal that a Claim shows."""
    first = marker[0] if isinstance(marker, tuple) else marker
    return first.partition("=")[0].rstrip("*/?")


def is_set_by_editor(clue: Clue, environ: Environment, registry: Registry) -> bool:
    """Whether an editor sets this clue's variable for its built-in agent, which has no process."""
    markers = registry.entry(clue.agent).editor_markers
    return any(variable_of(each) == clue.signal and matches(each, environ) for each in markers)


def marker_clues(readings: Readings, registry: Registry) -> list[Clue]:
    """Return a clue for each marker that holds and each marker file, the most confident first."""
    clues, environ = [], readings.environ
    for confidence in reversed(RANK):
        for agent in registry.agents.values():
            for marker in getattr(agent, confidence):
                if matches(marker, environ):
                    variable = variable_of(marker)
                    source: Source = "path" if variable == "PATH" else "environment"
                    clues.append(Clue(agent.name, confidence, source, variable, "marker"))
    for file in readings.files:
        name = registry.by_file[file].name
        clues.append(Clue(name, "low", "file", name, "marker"))
    return clues
