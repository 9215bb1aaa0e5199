"""Which ancestors are agents: by program, or by the script or package behind an interpreter."""

from . import Parent, Process, Record
from .environment import Environment, any_matches
from .registry import Agent, Registry

_FAMILIES: dict[str, Parent] = {
    **dict.fromkeys(("node", "nodejs", "node-mainthread", "mainthread"), "node"),
    **dict.fromkeys(("python", "pythonw", "pypy"), "python"),
    **dict.fromkeys(("sh", "bash", "zsh", "fish", "dash", "ash", "ksh", "csh", "tcsh"), "shell"),
    **dict.fromkeys(("cmd", "powershell", "pwsh"), "shell"),
}
# An interpreter's options whose next word is not the script, and those that mean there is none.
_VALUE_OPTIONS = {
    "node": ("-r", "--require", "--import", "--loader", "--experimental-loader", "--env-file"),
    "python": ("-W", "-X"),
}
_INLINE_CODE_OPTIONS = ("-c", "-e", "--eval", "-p", "--print", "-")
_PLATFORMS = ("-linux-", "-darwin-", "-win32-", "-windows-")


class Program(Record):
    """Names are lowercase, without `.exe`. A path has forward slashes."""

    path: str  # Of the script if there is one, else of the executable.
    names: tuple[str, ...] = ()  # What it is called as a native program.
    interpreter: str | None = None
    launcher: str | None = None  # A script in a `bin` folder, or the title that it gave itself.
    script: str | None = None  # Any other script or module, without its extension.
    invoked_as: str | None = None
    arguments: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return "Program()"  # Names, paths and arguments can hold secrets.


def name_ancestors(
    ancestors: tuple[Process, ...], environ: Environment, marked: set[str], registry: Registry
) -> list[str | None]:
    """Each ancestor's agent, or None. `marked` holds the agents whose variables are set."""
    by_pid = {
        environ.get(agent.pid_env, "").strip(): agent.name
        for agent in map(registry.entry, marked)
        if agent.pid_env
    }
    return [
        _agent_running(process, environ, marked, registry)
        or (by_pid.get(str(process.pid)) if process.pid else None)
        for process in ancestors
    ]


def _agent_running(
    process: Process, environ: Environment, marked: set[str], registry: Registry
) -> str | None:
    if not process.argv and _FAMILIES.get(process.name) == "shell":  # Most ancestors end here.
        return None
    program = program_of(process)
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
        or exe[0].isdigit()  # Named by its version.
    )


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def family_of(process: Process) -> Parent:
    """By the executable where it is known, since a process can rename itself."""
    name = base_name(process.exe or process.name or "".join(process.argv[:1]))
    return _family(name)


def _family(name: str) -> Parent:
    # A login shell starts with a dash, and `python3.13t` is free-threaded.
    unversioned = name.lstrip("-").rstrip("0123456789.-")
    return "python" if name.startswith("python3.") else _FAMILIES.get(unversioned, "other")


def interpreter_of(process: Process) -> str | None:
    if base_name(process.exe or process.name) in ("bun", "deno"):
        return "node"
    family = family_of(process)
    if family == "other" and not process.exe and process.argv:
        family = _family(base_name(process.argv[0]))
    return family if family in _VALUE_OPTIONS else None


def program_of(process: Process) -> Program:
    exe = (process.exe or "").replace("\\", "/")
    first = _called(process.argv[0] if process.argv else process.name, exe)
    arguments = tuple(process.argv[1:])
    invoked_as = first if process.argv else None
    interpreter = interpreter_of(process)
    if interpreter is None:
        names = (base_name(exe), _called(process.name, exe), first)
        return Program(exe, names, invoked_as=invoked_as, arguments=arguments)
    if _family(first) != interpreter and first not in ("bun", "deno"):
        # A title overwrites the arguments, so those that are left say nothing.
        return Program(exe, interpreter=interpreter, launcher=first)
    return _scripted(interpreter, arguments)


def _called(title: str, exe: str) -> str:
    """npm and Electron fold their arguments into one title, whose end is then no program."""
    name = base_name(title)
    is_path = name == base_name(exe) or _family(name) != "other"
    return name if " " not in title or is_path else base_name(title.partition(" ")[0])


def _scripted(interpreter: str, arguments: tuple[str, ...]) -> Program:
    words = iter(arguments)
    for word in words:
        if word in _INLINE_CODE_OPTIONS:
            break
        if word in _VALUE_OPTIONS[interpreter]:
            next(words, None)
        elif word == "-m":
            module = next(words, "").partition(".")[0].lower()
            return Program("", (), interpreter, None, module, module, tuple(words))
        elif not word.startswith("-"):
            path = word.replace("\\", "/")
            name = base_name(path)
            in_bin = base_name(path.rpartition("/")[0]) in ("bin", ".bin") and "." not in name
            if in_bin or path.lower().endswith(f"/scripts/{name}.exe"):
                return Program(path, (), interpreter, name, None, name, tuple(words))
            stem = name.rpartition(".")[0] or name
            return Program(path, (), interpreter, None, stem, name, tuple(words))
    return Program("", interpreter=interpreter)


def npm_package_of(path: str) -> tuple[str, str]:
    """The innermost npm package that holds a path, less any platform suffix, and its folder."""
    before, separator, inside = f"/{path}".rpartition("/node_modules/")
    if not separator:
        return "", ""
    package = "/".join(inside.split("/", 2)[: 2 if inside.startswith("@") else 1])
    folder = (before + separator + package)[1:]
    for platform in _PLATFORMS:
        package = package.partition(platform)[0]
    return package.lower(), folder
