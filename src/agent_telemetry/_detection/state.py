"""The Detection of this process: how it is made, where it is kept, and the functions that ask.

`examine` is where reading the machine and deciding meet. Start there to follow a detection.
"""

import os

from .._guard import guard
from .._records import Capabilities, Confidence, Detection, Record
from .._text import is_set
from .decision.ancestors import arguments_matter
from .decision.declarations import allows_tree
from .decision.evidence import Readings
from .decision.resolve import Verdict, resolve
from .machine.this_process import copy_environment, is_terminal, read_ancestors
from .registry.agents import AGENTS
from .registry.lookup import Registry


class Override(Record):
    """The Detection and the conversation id that one `testing.override` block shows."""

    detection: Detection
    conversation: str | None


registry = Registry(AGENTS)
detected = Detection()  # What the machine showed.
agent_pid: int | None = None  # The detected agent's process id, if the agent is an ancestor.
agent_is_ancestor = False  # Also true for an agent's shared service, which gives no `agent_pid`.
overrides: list[Override] = []  # One for each open `testing.override` block.
active = detected  # The newest override, or else `detected`. Every log call reads it.
_opted_out = (active, active._replace(do_not_track=True))  # A cache for `current()`.


def detect_afresh() -> None:
    """Examine this process, and keep the result for `current()`."""
    global detected, agent_pid, agent_is_ancestor
    with guard("detecting"):
        verdict = examine(registry, "medium")
        detected, agent_pid = verdict.detection, verdict.winner.pid if verdict.winner else None
        agent_is_ancestor = bool(verdict.winner and verdict.winner.programs)
    refresh_active()


def examine(registry: Registry, minimum: Confidence, **given: object) -> Verdict:
    """Read the machine and decide which agent runs this process.

    Any fields of Readings in `given` replace what was read.
    """
    verdict = resolve(read_machine(registry)._replace(**given), registry, minimum)
    found, winner = verdict.detection, verdict.winner
    if found and not found.version and winner and winner.programs:
        with guard("reading the agent's version"):
            # Loaded late, since the best known agents state their version in a variable.
            from .machine.installed import installed_version

            version = installed_version(winner.agent, [program.path for program in winner.programs])
            return verdict._replace(detection=found._replace(version=version))
    return verdict


def read_machine(registry: Registry) -> Readings:
    """Read this process's variables, ancestors and terminals, and look for the agents' files."""
    environ = copy_environment(os.environ)
    return Readings(
        environ=environ,
        ancestors=read_ancestors(lambda process: arguments_matter(process, registry))
        if allows_tree(environ)
        else (),
        tty=is_terminal(1),
        stderr_tty=is_terminal(2),
        files=tuple(filter(os.path.exists, registry.by_file)),
    )


def refresh_active() -> None:
    """Point `active` at the newest override's Detection, or at `detected` if no block is open."""
    global active
    active = [detected, *(override.detection for override in overrides)][-1]


def current() -> Detection:
    """Who drives this process.

    Returns:
        The Detection made at import, or after the last `register`. Inside `testing.override`, the
        block's Detection. `do_not_track` is also true if `DO_NOT_TRACK` was set after the import,
        as from a `.env` file.
    """
    global _opted_out
    found = active
    if detected.do_not_track or not is_set(os.environ.get("DO_NOT_TRACK")):
        return found
    original, copy = _opted_out
    if original is not found:  # The copy is kept, since outputs cache by a Detection's identity.
        _opted_out = original, copy = found, found._replace(do_not_track=True)
    return copy


def is_agent(name: str | None = None) -> bool:
    """Whether an agent runs this process.

    Args:
        name: Ask for this agent alone, anywhere in the stack. Aliases work, and an unknown name
            gives False.

    Returns:
        True if there is such an agent, at medium or high confidence.

    Raises:
        TypeError: If `name` is neither a string nor None.
    """
    stack = active.stack
    return bool(stack) if name is None else registry_name(name) in stack


def is_agentic() -> bool:
    """Whether anything at all points to an agent.

    Returns:
        True for any claim, even a low one, such as a person in an AI editor's terminal.
    """
    return bool(active.claims)


def known_agents() -> tuple[str, ...]:
    """The agents that can be detected.

    Returns:
        The registry's names, sorted, with those that you registered.
    """
    return tuple(sorted(registry.agents))


def capabilities(name: str | None = None) -> Capabilities:
    """Where an agent reads instructions and skills.

    Args:
        name: An agent's name or alias. None means the current agent.

    Returns:
        Its files and folders, which are empty when not known.

    Raises:
        TypeError: If `name` is neither a string nor None.
    """
    agent = registry.entry(registry_name(active.agent or "" if name is None else name))
    return Capabilities(agent.context_files, agent.skill_dirs)


def registry_name(name: object) -> str:
    """Return the registry's name for a name or an alias, or an unknown name in lowercase."""
    if not isinstance(name, str):
        raise TypeError(f"name must be a string or None, not {type(name).__name__}")
    agent = registry.find(name)
    return agent.name if agent else name.strip().lower()
