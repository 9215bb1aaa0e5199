"""Recognises agents and apps among the ancestors, by program, script, package or path."""

from ..._records import Process
from ..._text import base_name, npm_package_of, parse_version
from ..registry.entry import Agent, App
from ..registry.lookup import APP_BY_BUNDLE, APP_BY_PATH, APP_BY_PROGRAM, Registry
from .evidence import Ancestor, Clue, Environment
from .markers import any_matches, has_arguments, is_service_of
from .programs import (
    Program,
    interpreter_of,
    is_bare_shell,
    program_name,
    program_of,
    script_run_by,
)

# The folders of a macOS app that hold the app itself. A bundled agent is in `Resources`.
_APP_FOLDERS = ("macos", "frameworks", "helpers")


def name_ancestors(
    processes: tuple[Process, ...], environ: Environment, marked: set[str], registry: Registry
) -> list[Ancestor]:
    """Label each process with the agent or the app that it runs, if any.

    `marked` holds the names of the agents whose variables are set.
    """
    by_pid = {
        environ.get(agent.pid_env, "").strip(): agent.name
        for agent in map(registry.entry, marked)
        if agent.pid_env
    }
    ancestors = []
    for process in processes:
        found = None if is_bare_shell(process) else _identify(process, environ, marked, registry)
        if isinstance(found, App):
            ancestors.append(Ancestor(process=process, app=found))
        else:
            name = found.name if found else by_pid.get(str(process.pid)) if process.pid else None
            ancestors.append(Ancestor(process=process, agent=name))
    return ancestors


def tree_clues(ancestors: list[Ancestor]) -> list[Clue]:
    """Return one medium clue for each agent among the ancestors."""
    names = dict.fromkeys(ancestor.agent for ancestor in ancestors)
    return [Clue(name, "medium", "process", name, "tree") for name in names if name]


def arguments_matter(process: Process, registry: Registry) -> bool:
    """Whether reading a process's arguments can change the answer."""
    if not process.exe or interpreter_of(process):
        return True
    if is_bare_shell(process):
        return False
    program = program_of(process)
    return bool(
        any(name in registry.by_program for name in (*program.native_names, program.launcher))
        or program_name(process.exe)[:1].isdigit()  # Claude Code's is named by its version.
        or _agent_installed_at(program, registry)
        or _app_running(process, program)
    )


def _identify(
    process: Process, environ: Environment, marked: set[str], registry: Registry
) -> Agent | App | None:
    """Return the agent or the app that a process runs, or None if it runs neither."""
    program = program_of(process)
    agent = _agent_installed_at(program, registry)
    if agent is None and (app := _app_running(process, program) or _app_by_its_title(process)):
        # An editor's executable can serve as node, to run an agent's script.
        script = script_run_by("node", program.arguments) if program.native_names else Program()
        return _agent_installed_at(script, registry) or app
    agent = agent or _agent_called(program, environ, marked, registry)
    if agent is None and program.interpreter == "python":
        agent = next((a for a in registry.with_service_words if is_service_of(a, process)), None)
    return None if agent and has_arguments(program, agent.wraps_a_person, agent) else agent


def _agent_installed_at(program: Program, registry: Registry) -> Agent | None:
    """Find an agent by the program's path: an npm package, a known script or a version folder."""
    if agent := registry.by_package.get(npm_package_of(program.path)[0]):
        return agent
    path = program.path.lower().removesuffix(".exe")
    for script, agent in registry.by_script.items():
        if path.endswith(f"/{script}"):
            return agent
    for folder, agent in registry.by_version_folder.items():
        if f"/{folder}/" in path:
            version, _, file = path.partition(f"/{folder}/")[2].partition("/")
            is_its_own = (
                not file or program.interpreter == "node" or base_name(file) in agent.programs
            )
            if is_its_own and parse_version(version):
                return agent
    return None


def _agent_called(
    program: Program, environ: Environment, marked: set[str], registry: Registry
) -> Agent | None:
    """Find an agent by the program's name. A doubtful name also needs a variable of the agent."""
    candidates = [
        (name, agent)
        for name in (*program.native_names, program.launcher, program.script, program.invoked_as)
        if name
        for agent in registry.by_program.get(name, ())
        if _ships_as(agent, program.interpreter)
    ]
    for name, agent in candidates:
        if _name_is_enough(name, agent, program):
            return agent
    for _, agent in candidates:
        if agent.name in marked or any_matches(agent.hints, environ):
            return agent
    return None


def _ships_as(agent: Agent, interpreter: str | None) -> bool:
    """Whether the agent is published in the language that this interpreter runs.

    Anyone may call a script `droid`, so a script in another language is not the agent. An in-house
    agent always passes, since we cannot know its language.
    """
    packages = {"node": agent.npm, "python": agent.pypi}
    return interpreter is None or bool(packages.get(interpreter)) or agent.tier == "registered"


def _name_is_enough(name: str, agent: Agent, program: Program) -> bool:
    """Whether the program's name identifies the agent without any second signal."""
    if name == program.launcher:
        # The agent's own packages were matched already, so another package is a namesake.
        # After a title has replaced the script, the path is only the interpreter's.
        is_in_another = program.invoked_as and npm_package_of(program.path)[0] not in ("", ".bin")
        return not is_in_another or agent.tier == "registered"
    is_loose_script = program.interpreter and program.path  # A module has no path.
    return name in agent.programs and (not is_loose_script or agent.tier == "registered")


def _app_by_its_title(process: Process) -> App | None:
    """Find an app by the process's title or name, when its executable cannot be read."""
    if process.exe:
        return None
    if process.argv:
        located = process._replace(exe=process.argv[0])
        return _app_running(located, program_of(located))
    # An app's name has a capital, and the command of the same name has none.
    name = base_name(process.name).partition(" helper")[0]
    return APP_BY_BUNDLE.get(name) if process.name[:1].isupper() else None


def _app_running(process: Process, program: Program) -> App | None:
    """Find the app that a process runs, by its macOS bundle, its program's name or its path."""
    before, _, inside = (process.exe or "").lower().partition(".app/contents/")
    if inside.startswith(_APP_FOLDERS) and (app := APP_BY_BUNDLE.get(base_name(before))):
        return app
    path = program.path.lower()
    # The process's own name counts only if its executable is not known: a script can set it.
    native = None if program.interpreter else base_name(process.exe or process.name)
    if native and native.startswith("."):  # A leading dot marks a Nix wrapper.
        native = program_name(native)
    for name in (native, program.launcher, None if path else program.invoked_as):
        if name and (app := APP_BY_PROGRAM.get(name.partition(" helper")[0])):
            return app
    return _app_installed_at(path, program.arguments)


def _app_installed_at(path: str, arguments: tuple[str, ...]) -> App | None:
    """Find an app by the end of the program's path, and by any argument that the app needs."""
    folder, _, file = path.rpartition("/")
    last = "/" + file.partition(".")[0]
    for pattern, app in APP_BY_PATH.items():
        if pattern.endswith(last) and _ends_like(folder, pattern.removesuffix(last)):
            options = {word.partition("=")[0] for word in arguments}
            if not (options and app.needs_argument) or options.intersection(app.needs_argument):
                return app
    return None


def _ends_like(folder: str, pattern: str) -> bool:
    """Whether the folder's last parts match the pattern, in which a part may end in `*`."""
    parts = pattern.split("/")
    names = folder.split("/")[-len(parts) :]
    return len(names) == len(parts) and all(
        name.startswith(part[:-1]) if part.endswith("*") else name == part
        for name, part in zip(names, parts, strict=True)
    )
