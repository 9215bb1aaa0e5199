"""Which ancestors are agents: by their program, or by the script or package that it runs."""

from .._records import Process
from .._registry.entry import Agent
from .._registry.lookup import Registry
from .._text import base_name, npm_package_of
from .evidence import Ancestor, Clue, Environment
from .markers import any_matches
from .programs import Program, interpreter_of, is_bare_shell, program_of


def name_ancestors(
    processes: tuple[Process, ...], environ: Environment, marked: set[str], registry: Registry
) -> list[Ancestor]:
    """`marked` holds the agents whose variables are set."""
    by_pid = {
        environ.get(agent.pid_env, "").strip(): agent.name
        for agent in map(registry.entry, marked)
        if agent.pid_env
    }
    return [
        Ancestor(
            process=process,
            agent=_agent_running(process, environ, marked, registry)
            or (by_pid.get(str(process.pid)) if process.pid else None),
        )
        for process in processes
    ]


def tree_clues(ancestors: list[Ancestor]) -> list[Clue]:
    names = dict.fromkeys(ancestor.agent for ancestor in ancestors)
    return [Clue(name, "medium", "process", name, "tree") for name in names if name]


def _agent_running(
    process: Process, environ: Environment, marked: set[str], registry: Registry
) -> str | None:
    if is_bare_shell(process):
        return None
    program = program_of(process)
    if packaged := registry.by_package.get(npm_package_of(program.path)[0]):
        return packaged.name
    candidates = [
        (name, agent)
        for name in (*program.native_names, program.launcher, program.script, program.invoked_as)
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
    """Whether reading a process's arguments can change the answer."""
    exe = base_name(process.exe or "")
    return (
        not exe
        or exe in registry.by_program
        or base_name(process.name) in registry.by_program
        or interpreter_of(process) is not None
        or exe[0].isdigit()  # Claude Code's native installer names the executable by its version.
    )
