"""Which ancestors are agents."""

from __future__ import annotations

from .programs import base_name, interpreter_of, npm_package_of, program_of
from .values import any_matches, starts_like_version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from .programs import Program
    from .registry import Agent, Registry
    from .results import Process
    from .values import Environment


def name_ancestors(
    ancestors: Sequence[Process], environ: Environment, marked: Collection[str], registry: Registry
) -> list[str | None]:
    """Each ancestor's agent, or None. `marked` holds the agents whose variables are set."""
    by_pid = {
        environ.get(agent.pid_env, "").strip(): agent.name
        for agent in map(registry.entry, marked)
        if agent.pid_env
    }
    return [
        _agent_running(program_of(process), environ, marked, registry)
        or (by_pid.get(str(process.pid)) if process.pid else None)
        for process in ancestors
    ]


def _agent_running(
    program: Program, environ: Environment, marked: Collection[str], registry: Registry
) -> str | None:
    if packaged := registry.by_package.get(npm_package_of(program.path)[0]):
        return packaged.name
    candidates = [
        (name, agent)
        for name in (*program.names, program.launcher, program.script, program.invoked_as)
        if name
        for agent in registry.by_program.get(name, ())
    ]
    for name, agent in candidates:
        if _name_is_enough(name, agent, program):
            return agent.name
    for _, agent in candidates:
        if agent.name in marked or any_matches(agent.hints, environ):
            return agent.name
    return None


def _name_is_enough(name: str, agent: Agent, program: Program) -> bool:
    ships_this_way = bool(agent.npm if program.interpreter == "node" else agent.pypi)
    if name == program.launcher:
        return name in agent.programs or ships_this_way
    if program.interpreter:
        # Anyone may call a script `codex.py`. Only an in-house agent is known to run as one.
        is_module = ships_this_way and not program.path
        return name in agent.programs and (is_module or agent.tier == "registered")
    return name in agent.programs


def arguments_matter(process: Process, registry: Registry) -> bool:
    """Whether reading a process's arguments can change the answer. That read can block."""
    exe = base_name(process.exe or "")
    return (
        not exe
        or exe in registry.by_program
        or base_name(process.name) in registry.by_program
        or interpreter_of(process) is not None
        or starts_like_version(exe)
    )
