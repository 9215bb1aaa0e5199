"""What can be known about an agent, how its markers match, and the ways to look one up."""

from . import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Literal

    Tier = Literal["probed", "source", "doc", "community", "other-detector", "registered"]
else:
    Mapping = dict

Environment = Mapping[str, str]
Names = tuple[str, ...]
Marker = str | Names
Markers = tuple[Marker, ...]

TRUE_WORDS = ("1", "true", "yes", "on")
FALSE_WORDS = ("", "0", "false", "no", "off")


class Agent(Record):
    """One registry entry. `matches` gives the syntax of a marker."""

    name: str
    vendor: str | None
    tier: "Tier"
    evidence: str
    aliases: Names = ()
    blind_spot: str = ""

    # Markers by confidence, the best first. A file only marks a workspace, so it is low.
    high: Markers = ()
    medium: Markers = ()
    low: Markers = ()
    files: Names = ()

    # Its processes.
    programs: Names = ()
    shared_programs: Names = ()  # Unrelated programs have these names too.
    hints: Markers = ()  # Too generic to claim, but enough to back a shared name.
    npm: Names = ()
    pypi: str | None = None
    conda: str | None = None
    pid_env: str | None = None

    # Its version.
    version_env: Names = ()
    path_env: str | None = None  # Holds the path of its executable.
    version_folders: Names = ()  # In that path, the next name is the version.
    outruns_package: bool = False  # It updates itself, so its package's version can be stale.

    # Its mode, and whether a person attends it.
    shell_env: Markers = ()
    harness_env: Markers = ()
    attended_env: Markers = ()
    headless_env: Markers = ()
    attended_options: Names = ()
    headless_options: Names = ()
    attended_commands: Names = ()  # "" stands for no subcommand.
    headless_commands: Names = ()
    value_options: Names = ()  # The word after one of these is no subcommand.

    # Habits that would mislead the decision.
    borrows: Names = ()  # Other agents' variables that it sets too.
    built_on: str | None = None  # All evidence of that agent is this one's.
    sets_ci: bool = False
    never_gives_terminal: bool = False
    overwrites_ai_agent: Marker | bool = False  # Always, or in releases that set this marker.

    context_files: Names = ()
    skill_dirs: Names = ()

    # Its own HTTP requests, by lowercase product. A closing `*` takes a family of products.
    user_agents: Names = ()  # These lead the header.
    fetchers: Names = ()  # These may follow a browser's products.


class Registry:
    """Agents in order of precedence, indexed. It never changes once built."""

    def __init__(self, agents: "Iterable[Agent]") -> None:
        self.agents = {agent.name: agent for agent in agents}
        self.by_file: dict[str, Agent] = {}
        self.by_package: dict[str, Agent] = {}
        self.by_program: dict[str, list[Agent]] = {}
        self._by_spelling: dict[str, Agent] = {}
        for agent in self.agents.values():
            for file in agent.files:
                self.by_file[file] = agent
            for package in agent.npm:
                self.by_package[package] = agent
            for program in agent.programs + agent.shared_programs:
                self.by_program.setdefault(program, []).append(agent)

    def find(self, spelling: str) -> Agent | None:
        """The agent of that name or alias, whatever the case and separators."""
        if spelling in self.agents:
            return self.agents[spelling]
        if not self._by_spelling:  # Most imports never need it.
            agents = self.agents.values()
            aliases = {fold(alias): agent for agent in agents for alias in agent.aliases}
            self._by_spelling = aliases | {fold(agent.name): agent for agent in agents}
        return self._by_spelling.get(fold(spelling)) if spelling.isascii() else None

    def entry(self, name: str) -> Agent:
        """The entry of a claimed name. An unregistered agent's holds no facts."""
        return self.agents.get(name) or Agent(name, None, "registered", "")


def fold(name: str) -> str:
    return name.strip().lower().replace("-", "").replace("_", "").replace(".", "")


def is_set(value: str | None) -> bool:
    return value is not None and value.strip().lower() not in FALSE_WORDS


def matches(marker: Marker, environ: Environment) -> bool:
    """`NAME` is set, `NAME=text` equals, `NAME*=text` contains, and a tuple needs all its parts.

    `NAME/=a/b` holds those whole folders in a path or a list of paths.
    """
    if isinstance(marker, tuple):
        return all(matches(part, environ) for part in marker)
    if "=" not in marker:
        return marker in environ and is_set(environ[marker])
    name, _, text = marker.partition("=")
    value = environ.get(name.rstrip("*/"))
    if value is None:
        return False
    if name.endswith("*"):
        return text in value
    if name.endswith("/"):
        return f"/{text}/" in f"/{value}/".translate(str.maketrans("\\:;", "///"))
    return value.strip().lower() == text.lower()


def any_matches(markers: Markers, environ: Environment) -> bool:
    return any(matches(marker, environ) for marker in markers)


def variable_of(marker: Marker) -> str:
    """The name that stands for a marker: its first variable."""
    first = marker[0] if isinstance(marker, tuple) else marker
    return first.partition("=")[0].rstrip("*/")
