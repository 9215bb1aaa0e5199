"""What the registry can say about an agent, and about an app.

A marker is a condition on a run, written as text:

    NAME            the variable is set: not empty, `0`, `false`, `no` or `off`
    NAME?           it is a true flag: `1`, `true`, `yes` or `on`. Use this for a name that any
                    script might use, such as a program's: `OPENCODE=/usr/bin/opencode` is a path
    NAME=text       it has that value, in any letter case
    NAME*=text      it contains that text, in the same letter case
    NAME/=a/b       it holds those whole folders, in a path or a list of paths
    --option        the agent's own command line has that option
    !--option       we have all of that command line, and it lacks that option
    command:exec    it has that subcommand. `command:` alone means that it has none
    (one, other)    all of these hold

A fact, such as `headless`, maps each of its values to markers. The first value with a marker that
holds is the answer, and None as a value means that nobody can tell. Variables are tried first.
"""

from ..._records import Mode, Record, Surface

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Tier = Literal["probed", "source", "doc", "community", "other-detector", "registered"]
    OnlyTrue = dict[Literal[True], "Markers"]

Names = tuple[str, ...]
Marker = str | Names
Markers = tuple[Marker, ...]


class Agent(Record):
    """Everything that the registry knows about one agent. In the comments, "it" is the agent."""

    name: str
    vendor: str | None
    tier: "Tier"  # How good the evidence for this entry is.
    evidence: str  # Where that evidence can be found.
    aliases: Names = ()
    blind_spot: str = ""  # Where we miss or mistake it, as a sentence for docs/agents.md.

    # The variables that claim it, by confidence, with the best first.
    high: Markers = ()
    medium: Markers = ()
    low: Markers = ()
    files: Names = ()  # A file marks only a workspace, so its claim is low.

    # How we recognise its processes.
    programs: Names = ()
    shared_programs: Names = ()  # Unrelated programs have these names too.
    hints: Markers = ()  # Too generic to claim the agent, but enough to confirm a shared name.
    npm: Names = ()
    pypi: str | None = None
    conda: str | None = None
    scripts: Names = ()  # The path endings of its scripts that lie outside any package.
    pid_env: str | None = None  # The variable that holds its process's id.
    value_options: Names = ()  # The word after one of these options is no subcommand.
    shared_service: Markers = ()  # With this command line, it serves several of its clients.
    service_words: Names = ()  # A shared service with a generic name has all these as arguments.
    wraps_a_person: Markers = ()  # With this command line, it only runs a person's own command.

    # Where its version shows.
    version_env: Names = ()
    path_env: str | None = None  # The variable that holds the path of its executable.
    version_folders: Names = ()  # It is installed under one of these, in a version's folder.
    outruns_package: bool = False  # It updates itself, so its package's version can be stale.

    # Facts about one run. Each is a field of Detection.
    mode: dict[Mode | None, Markers] | None = None
    headless: dict[bool | None, Markers] | None = None
    # "server" means that another program drives the agent. That program then decides the surface.
    surface: "dict[Surface | Literal['server'] | None, Markers] | None" = None
    # These two count for any agent in the stack, so only variables can show them.
    sandboxed: "OnlyTrue | None" = None
    network_blocked: "OnlyTrue | None" = None
    sandbox_programs: Names = ()  # An ancestor that was started under this name is its sandbox.

    conversation_env: Names = ()  # The variables that hold a random id of the conversation.

    # Habits that would mislead the rules.
    borrows: Names = ()  # Other agents' variables that it sets too.
    built_on: str | None = None  # The agent that it uses as an engine.
    sets_ci: bool = False
    sets_flag: bool = False  # It sets `AGENT=1`.
    sets_name: bool = False  # It sets `AGENT` to its own name.
    never_gives_terminal: bool = False
    overwrites_ai_agent: Marker | bool = False  # True, or a marker of the releases that do so.

    # Where a person may have its markers.
    # Set this if only the agent's own process ever sets its markers. Under an app, they then count
    # only with that process between us and the app: "anywhere" in the app, or "in terminals" only.
    # Leave it out if in doubt: many agents mark an editor's terminals, or run inside its processes.
    needs_own_process: "Literal['anywhere', 'in terminals'] | None" = None
    editor_markers: Markers = ()  # An editor sets these for it, so they need no agent process.
    person_markers: Markers = ()  # It sets these in a terminal that it opens for a person.
    person_programs: Names = ()  # Those of its programs that only serve such a terminal.
    person_with_terminal: Markers = ()  # With a terminal present, these show a person's terminal.
    own_command_markers: Markers = ()  # Its own commands have these. They overrule `person_*`.
    shares_name_with_a_shell: bool = False  # With a terminal, its process may be a person's shell.

    # What `capabilities()` gives.
    context_files: Names = ()
    skill_dirs: Names = ()

    # The lowercase names in its own User-Agent. A closing `*` takes any ending.
    user_agents: Names = ()  # These names come first in the header.
    later_products: Names = ()  # These may come later, with a version that is not the agent's.
    signature_origins: Names = ()  # What it sends in the `Signature-Agent` header of Web Bot Auth.

    # What it calls itself to an MCP server, beside its name and aliases. A `*` takes any text.
    mcp_clients: Names = ()
    mcp_hosts: Names = ()  # An app or a service connects for it, and sends its own version.
    sends_mcp_version: bool = False  # It sends its real version. Some agents send a constant.
    mcp_conversation_key: str | None = None  # In a request's `_meta`, this holds its conversation.
    sends_servers_name: bool = False  # It calls itself whatever its user has called the server.


class App(Record):
    """An editor, or a vendor's desktop app. Names and paths are lowercase, with no extension."""

    name: str
    kind: "Literal['editor', 'desktop']"
    programs: Names = ()  # Its executables and launchers, where no agent has the same name.
    bundles: Names = ()  # Its `.app` folders on macOS.
    paths: Names = ()  # How the paths of its executables or scripts end. A folder may end in `*`.
    needs_argument: Names = ()  # For a shared executable: the app has one of these arguments.
    runs: str | None = None  # The agent that works inside the app's own processes.
