"""What this process knows, and the package's functions that ask for it."""

from ._detection.agents import AGENTS
from ._detection.machine import examine
from ._detection.records import RANK, Capabilities, Confidence, Detection, Process
from ._detection.registry import Registry
from ._detection.resolve import Facts, resolve
from ._detection.values import Environment
from ._guard import guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

registry = Registry(AGENTS)
detected = Detection()
overrides: list[Detection] = []
active = detected  # Kept ready, since every log call reads it.


def detect_afresh() -> None:
    global detected
    with guard:
        detected = examine(registry, "medium").detection
    refresh_active()


def refresh_active() -> None:
    global active
    active = [detected, *overrides][-1]


def current() -> Detection:
    """The Detection made at import."""
    return active


def is_agent(name: str | None = None) -> bool:
    """Whether an agent runs this process; with a name, whether that one is in the stack."""
    stack = active.stack
    return bool(stack) if name is None else _registry_name(name) in stack


def is_agentic() -> bool:
    """Whether there is any claim at all, a person in an AI editor's terminal included."""
    return bool(active.claims)


def known_agents() -> tuple[str, ...]:
    """The registry's names, sorted."""
    return tuple(sorted(registry.agents))


def capabilities(name: str | None = None) -> Capabilities:
    """Where the current agent, or a named one, reads instructions. Empty when not known."""
    agent = registry.entry(_registry_name(active.agent or "" if name is None else name))
    return Capabilities(agent.context_files, agent.skill_dirs)


def _registry_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"name must be a string or None, not {type(name).__name__}")
    agent = registry.find(name)
    return agent.name if agent else name.strip().lower()


def detect(
    environ: Environment | None = None,
    *,
    ancestors: "Iterable[Process] | None" = None,
    tty: bool | None = None,
    stderr_tty: bool | None = None,
    minimum_confidence: Confidence = "medium",
) -> Detection:
    """Detect afresh. Given a mapping, it reads nothing from the machine.

    `ancestors` is nearest first. Without a mapping, what is left out is read from this process.
    """
    if ancestors is not None and hasattr(ancestors, "__iter__"):
        ancestors = tuple(ancestors)
    error = _argument_error(environ, ancestors, (tty, stderr_tty), minimum_confidence)
    if error:
        del environ, ancestors, tty, stderr_tty, minimum_confidence  # Reporters print locals.
        raise error
    given = {"ancestors": ancestors, "tty": tty, "stderr_tty": stderr_tty}
    given = {name: value for name, value in given.items() if value is not None}
    with guard:
        if environ is None:
            return examine(registry, minimum_confidence, **given).detection
        facts = Facts(environ)._replace(**given)
        return resolve(facts, registry, minimum_confidence).detection
    return Detection()


def _argument_error(
    environ: object, ancestors: object, terminals: tuple[object, ...], minimum: object
) -> Exception | None:
    if environ is not None and not (
        hasattr(environ, "items")
        and all(isinstance(part, str) for item in environ.items() for part in item)
    ):
        return TypeError("environ must be None or a mapping of strings to strings")
    if ancestors is not None and not (
        isinstance(ancestors, tuple) and all(map(_is_process, ancestors))
    ):
        return TypeError(
            "ancestors must hold Process(name: str, exe: str | None, argv: tuple of str, "
            "pid: int | None) objects"
        )
    if any(terminal not in (None, True, False) for terminal in terminals):
        return TypeError("tty and stderr_tty must be True or False")
    if not (isinstance(minimum, str) and minimum in RANK):
        return ValueError(f"minimum_confidence must be one of: {', '.join(RANK)}")
    return None


def _is_process(process: object) -> bool:
    return (
        isinstance(process, Process)
        and isinstance(process.argv, tuple | list)
        and isinstance(process.pid, int | None)
        and all(isinstance(text, str) for text in (process.name, process.exe or "", *process.argv))
    )
