"""The package's functions. They check their arguments, and never repeat one in an error."""

from __future__ import annotations

from . import _state
from ._detection.machine import examine
from ._detection.registry import Agent
from ._detection.resolve import Facts, resolve
from ._detection.results import OTHER, RANK, Capabilities, Detection, Process
from ._detection.values import FALSE_WORDS, TRUE_WORDS, fold, is_name, variable_of
from ._guard import guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from ._detection.results import Confidence

_RESERVED_NAMES = (OTHER, "none", "unknown", "any", *TRUE_WORDS, *FALSE_WORDS)


def current() -> Detection:
    """The Detection made at import."""
    return _state.current


def is_agent(name: str | None = None) -> bool:
    """Whether an agent runs this process; with a name, whether that one is in the stack."""
    stack = _state.current.stack
    return bool(stack) if name is None else _registry_name(name) in stack


def is_agentic() -> bool:
    """Whether there is any claim at all, a person in an AI editor's terminal included."""
    return bool(_state.current.claims)


def known_agents() -> tuple[str, ...]:
    """The registry's names, sorted."""
    return tuple(sorted(_state.registry.agents))


def capabilities(name: str | None = None) -> Capabilities:
    """Where the current agent, or a named one, reads instructions. Empty when not known."""
    agent = _state.registry.entry(
        _registry_name(_state.current.agent or "" if name is None else name)
    )
    return Capabilities(agent.context_files, agent.skill_dirs)


def _registry_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"name must be a string or None, not {type(name).__name__}")
    agent = _state.registry.find(name)
    return agent.name if agent else name.strip().lower()


def detect(
    environ: Mapping[str, str] | None = None,
    *,
    ancestors: Iterable[Process] | None = None,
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
            return examine(_state.registry, minimum_confidence, **given).detection
        facts = Facts(environ)._replace(**given)
        return resolve(facts, _state.registry, minimum_confidence).detection
    return Detection()


def _argument_error(
    environ: object, ancestors: object, terminals: Iterable[object], minimum: object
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


def register(
    name: str,
    *,
    vendor: str | None = None,
    env: Iterable[str] = (),
    programs: Iterable[str] = (),
    version_env: str | None = None,
) -> None:
    """Add an in-house agent, or replace the built-in one of that name, and detect afresh.

    Any one of `env` marks it: `NAME` when set, or `NAME=value`. `programs` are the base names of
    its executables or scripts.
    """
    if not (isinstance(name, str) and is_name(name)) or fold(name) in _RESERVED_NAMES:
        raise ValueError(
            "name must be 1 to 64 of a-z0-9._- and not a flag, any, none, other or unknown"
        )
    if vendor is not None and not (isinstance(vendor, str) and is_name(vendor)):
        raise ValueError("vendor must be None or 1 to 64 of a-z0-9._-")
    markers, names = _strings("env", env), _strings("programs", programs)
    if not all(_is_variable(variable_of(marker)) for marker in markers):
        raise ValueError("each item of env must be NAME or NAME=value")
    if any(not program or "/" in program or "\\" in program for program in names):
        raise ValueError("each item of programs must be a base name, without a folder")
    if version_env is not None and not _is_variable(version_env):
        raise ValueError("version_env must be None or the name of a variable")

    agent = Agent(
        name,
        vendor,
        "registered",
        "register()",
        high=markers,
        programs=tuple(program.lower().removesuffix(".exe") for program in names),
        version_env=(version_env,) if version_env else (),
    )
    _state.registry = _state.registry.including(agent)
    _state.detect_afresh()


def _strings(argument: str, values: Iterable[str]) -> tuple[str, ...]:
    is_collection = hasattr(values, "__iter__") and not isinstance(values, str | dict)
    items = tuple(values) if is_collection else ()
    if not is_collection or not all(isinstance(item, str) for item in items):
        raise TypeError(f"{argument} must be a list of strings")
    return items


def _is_variable(name: object) -> bool:
    return isinstance(name, str) and name.isascii() and name.isidentifier()
