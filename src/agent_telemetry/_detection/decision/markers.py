"""Whether a marker holds, and the clues that the agents' markers give.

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
    """`arguments` holds the markers that the agent's command line has, if it is known."""
    if isinstance(marker, tuple):
        return all(matches(part, environ, arguments) for part in marker)
    if arguments and marker.startswith("!"):
        return WHOLE_COMMAND_LINE in arguments and marker[1:] not in arguments
    if "=" not in marker:
        if marker[-1] == "?":
            return is_true(environ.get(marker[:-1]))
        return is_set(environ[marker]) if marker in environ else marker in arguments
    name, _, text = marker.partition("=")
    value = environ.get(name.rstrip("*/"))
    if value is None:
        return False
    if name.endswith("*"):
        return text in value
    if name.endswith("/"):
        # Both systems' separators of folders, and of paths in a list, count as a slash.
        return f"/{text}/" in f"/{value}/".translate(str.maketrans("\\:;", "///"))
    return value.strip().lower() == text.lower()


def any_matches(markers: Markers, environ: Environment, arguments: tuple[str, ...] = ()) -> bool:
    return any(matches(marker, environ, arguments) for marker in markers)


def has_arguments(program: Program, markers: Markers, agent: "Agent") -> bool:
    """Whether one of these markers holds for that program of the agent's."""
    return bool(markers) and any_matches(
        markers, {}, argument_markers(program, agent.value_options)
    )


def is_service_of(agent: "Agent", process: Process) -> bool:
    """Whether the process has all the words of that agent's service. A path counts by its end."""
    words = agent.service_words
    return bool(words) and set(map(base_name, process.argv)).issuperset(words)


def any_fact_holds(facts: "list[OnlyTrue | None]", environ: Environment) -> bool | None:
    """True if any of these facts holds by its variables, and else not known."""
    return any(any_matches(fact[True], environ) for fact in facts if fact) or None


def is_sandboxed(agents: "Iterable[Agent]", readings: Readings) -> bool:
    """Whether a variable or an ancestor shows the sandbox of one of these, or one for any agent."""
    commands = {base_name(process.argv[0]) for process in readings.ancestors if process.argv}
    return any(
        any_fact_holds([agent.sandboxed], readings.environ)
        or commands.intersection(agent.sandbox_programs)
        for agent in (*agents, ANY_AGENT)
    )


def variable_of(marker: Marker) -> str:
    """The name that stands for a marker: its first variable."""
    first = marker[0] if isinstance(marker, tuple) else marker
    return first.partition("=")[0].rstrip("*/?")


def is_set_by_editor(clue: Clue, environ: Environment, registry: Registry) -> bool:
    """Whether the clue is one that an editor gives for its own agent, with no process to show."""
    markers = registry.entry(clue.agent).editor_markers
    return any(variable_of(each) == clue.signal and matches(each, environ) for each in markers)


def marker_clues(readings: Readings, registry: Registry) -> list[Clue]:
    """The most confident first."""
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
