"""Works out what a process runs, from its executable and its command line. No agent is named."""

from ..._records import Parent, Process, Record
from ..._text import base_name, parse_version

_FAMILIES: dict[str, Parent] = {
    **dict.fromkeys(("node", "nodejs", "node-mainthread", "mainthread"), "node"),
    **dict.fromkeys(("python", "pythonw", "pypy"), "python"),
    **dict.fromkeys(("sh", "bash", "zsh", "fish", "dash", "ash", "ksh", "csh", "tcsh"), "shell"),
    **dict.fromkeys(("cmd", "powershell", "pwsh"), "shell"),
}
_NODE_LOOKALIKES = ("bun", "deno", "electron")  # They run the same scripts.
# Under these interpreters a process takes its script's name, and can look like a native program.
_OTHER_INTERPRETERS = ("perl", "ruby", "php", "lua", "busybox")
# The build targets in the names of downloaded executables, as in `codex-x86_64-pc-windows-msvc`.
_TARGETS = ("-x86_64-", "-aarch64-")
WHOLE_COMMAND_LINE = "whole"  # Among `argument_markers`, this says that nothing was cut off.
# The options of each interpreter whose next word is their value, and so not the script.
_VALUE_OPTIONS = {
    "node": ("-r", "--require", "--import", "--loader", "--experimental-loader", "--env-file"),
    "python": ("-W", "-X"),
}
_INLINE_CODE_OPTIONS = ("-c", "-e", "--eval", "-p", "--print", "-")  # With these, no script is run.


class Program(Record):
    """What a process runs. Names are lowercase, without `.exe`. A path has forward slashes."""

    path: str = ""  # The script's path, or the executable's path if there is no script.
    native_names: tuple[str, ...] = ()  # The program's names, if no interpreter runs it.
    interpreter: str | None = None  # "node", "python", or "other" for a shell and the like.
    launcher: str | None = None  # A script in a `bin` folder, or the title that it gave itself.
    script: str | None = None  # Any other script, without its extension.
    invoked_as: str | None = None  # The word before `arguments`, or None if those are not known.
    arguments: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return "Program()"  # Names, paths and arguments can hold secrets.


def program_of(process: Process) -> Program:
    """Work out which native program, script or module a process runs."""
    exe = (process.exe or "").replace("\\", "/")
    title = _name_in_title(process.argv[0] if process.argv else process.name, exe)
    arguments = tuple(process.argv[1:])
    interpreter = interpreter_of(process)
    if interpreter is None and _runs_other_scripts(exe):
        return Program(path=exe, interpreter="other", script=base_name(process.name))
    if interpreter is None and _is_console_script(exe):
        return script_run_by("python", (exe, *arguments))
    if interpreter is None:
        names = (program_name(exe), _name_in_title(process.name, exe), title)
        invoked_as = title if process.argv else None
        return Program(path=exe, native_names=names, invoked_as=invoked_as, arguments=arguments)
    if _family(title) != interpreter and title not in _NODE_LOOKALIKES:
        # The script gave itself a title, which overwrote its arguments.
        return Program(path=exe, interpreter=interpreter, launcher=title)
    if title in _NODE_LOOKALIKES and arguments[:1] == ("run",):
        arguments = arguments[1:]
    return script_run_by(interpreter, arguments)


def family_of(process: Process) -> Parent:
    """Classify a process as node, python, shell or other.

    The executable decides where it is known, since a process can rename itself.
    """
    return _family(base_name(process.exe or process.name or "".join(process.argv[:1])))


def interpreter_of(process: Process) -> str | None:
    """Return "node" or "python" if the process is such an interpreter, and otherwise None."""
    if base_name(process.exe or process.name) in _NODE_LOOKALIKES:
        return "node"
    family = family_of(process)
    if family == "other" and not process.exe and process.argv:
        family = _family(base_name(process.argv[0]))
    return family if family in _VALUE_OPTIONS else None


def is_bare_shell(process: Process) -> bool:
    """Whether the process is a shell whose arguments were not read, as most ancestors are."""
    return not process.argv and _FAMILIES.get(process.name) == "shell"


def _family(name: str) -> Parent:
    """Classify a program's name as node, python, shell or other, ignoring any version."""
    # A login shell starts with a dash, and `python3.13t` is free-threaded.
    unversioned = name.lstrip("-").rstrip("0123456789.-")
    return "python" if name.startswith("python3.") else _FAMILIES.get(unversioned, "other")


def program_name(path: str) -> str:
    """Return a file's base name, without any build target, version or Nix wrapper's affixes."""
    name = base_name(path)
    stem, _, ending = name.rpartition("-")
    if name.startswith(".") and ending.rstrip("_") in ("wrapped", "unwrapped"):
        name = stem[1:]
    elif path.startswith("/nix/store/"):
        name = name.removesuffix("-unwrapped")
    for target in _TARGETS:
        name = name.partition(target)[0]
    parts = name.split("-")
    for place in range(max(1, len(parts) - 2), len(parts)):  # A build may follow the version.
        if "." in parts[place] and parse_version(parts[place]):
            return "-".join(parts[:place])
    return name


def _is_console_script(exe: str) -> bool:
    """Whether the path is an .exe that pip made for a Python script, in a `Scripts` folder."""
    environment, found, file = exe.lower().rpartition("/scripts/")
    is_pythons = any(word in base_name(environment) for word in ("env", "python", "conda"))
    return bool(found) and is_pythons and "/" not in file and file.endswith(".exe")


def _runs_other_scripts(exe: str) -> bool:
    """Whether the executable is a shell, or an interpreter other than node and Python."""
    name = base_name(exe)
    return _family(name) == "shell" or name.rstrip("0123456789.") in _OTHER_INTERPRETERS


def _name_in_title(title: str, exe: str) -> str:
    """Return the program's name from a process's title.

    npm and Electron join their arguments into the title. In such a title, only the first word names
    the program.
    """
    name = program_name(title)
    is_one_path = " " not in title or name == program_name(exe) or _family(name) != "other"
    return name if is_one_path else program_name(title.partition(" ")[0])


def script_run_by(interpreter: str, arguments: tuple[str, ...]) -> Program:
    """Find the script or the module that an interpreter's arguments tell it to run."""
    words = iter(arguments)
    for word in words:
        if word in _INLINE_CODE_OPTIONS:
            break
        if word in _VALUE_OPTIONS[interpreter]:
            next(words, None)
        elif (attached := _module_option(word)) is not None:
            module = (attached or next(words, "")).partition(".")[0].lower()
            return Program(interpreter=interpreter, invoked_as=module, arguments=tuple(words))
        elif not word.startswith("-"):
            path = word.replace("\\", "/")
            name, is_launcher = program_name(path), _is_launcher(path)
            return Program(
                path=path,
                interpreter=interpreter,
                launcher=name if is_launcher else None,
                script=None if is_launcher else name.rpartition(".")[0] or name,
                invoked_as=name,
                arguments=tuple(words),
            )
    return Program(interpreter=interpreter)


def _module_option(word: str) -> str | None:
    """Return the text after the `m` of `-m`, `-um` or `-mpytest`, or None for any other word."""
    flags = word[1:].lstrip("bBdEiIOPqsSuv")  # Python's flags that take no value.
    return flags[1:] if word.startswith("-") and flags.startswith("m") else None


def _is_launcher(path: str) -> bool:
    """Whether a script lies where a package manager puts a package's commands."""
    name, folder = program_name(path), base_name(path.rpartition("/")[0])
    if folder == "scripts":
        return path.lower().endswith(".exe")
    return folder in ("bin", ".bin") and "." not in name


def argument_markers(program: Program, value_options: tuple[str, ...]) -> tuple[str, ...]:
    """Return the program's options and subcommand as markers, such as `-p` and `command:exec`."""
    words = list(program.arguments)
    if "--" in words:
        del words[words.index("--") :]
    options = [word.partition("=")[0] for word in words if word.startswith("-")]
    if words[-1:] != ["..."]:  # A command line that was cut short ends in this word.
        options.append(WHOLE_COMMAND_LINE)
    return *options, f"command:{_subcommand(words, value_options)}"


def _subcommand(arguments: list[str], value_options: tuple[str, ...]) -> str:
    """Return the first argument that is not an option, an option's value or a prompt."""
    words = iter(arguments)
    for word in words:
        if word in value_options:
            next(words, None)
        elif not word.startswith("-") and len(word.split()) == 1:  # Several words are a prompt.
            return word
    return ""
