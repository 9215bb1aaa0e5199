"""One run of a command-line program: its command and its outcome. Events and spans share this."""

import os
import sys
from collections.abc import Iterable

from .. import _state
from .._guard import guard, tell
from .run_details import asks_for_help, cause_of

_INTERRUPTED = 130  # What a shell reports for a command that SIGINT ended.


class Run:
    """The run in progress. Set these if the program knows better.

    Attributes:
        command: The command to record. It starts as the one found in the arguments.
        exit_code: The code to record, or None for the one that the block's end implies. A 0 gives
            way to a later exception or exit.
    """

    __slots__ = ("_block", "command", "exit_code")  # So that a misspelt name raises.

    def __init__(self, command: str) -> None:
        self.command: str = command
        self.exit_code: int | None = None
        self._block: RunBlock | None = None  # While the run is being recorded.

    def finish(self) -> None:
        """End the run now, for a program that is about to leave by `exec` or `os._exit`.

        It records `exit_code`, or 0. The end of the block then records nothing more.
        """
        if self._block is not None:
            self._block._end(None, is_early=True)


class RunBlock:
    """What `track_run` and `trace_run` return: a `with` block that gives a `Run`."""

    _details = False  # For the pickles of 0.2.0.

    def __init__(self, name: str, commands: Iterable[str], details: bool) -> None:
        if not isinstance(details, bool):
            raise TypeError("details must be True or False")
        if not (isinstance(name, str) and name):
            raise ValueError("name must be the program's name, such as 'my-cli'")
        is_collection = isinstance(commands, Iterable) and not isinstance(commands, str)
        self._commands = tuple(commands) if is_collection else ()
        if not is_collection or not all(isinstance(each, str) for each in self._commands):
            raise TypeError("commands must be a list of names, such as ['build', 'db migrate']")
        self._name, self._details = name, details
        self._run = Run("none")

    def __enter__(self) -> Run:
        self._run._block = None
        if self._begin() and self._record_start():
            self._run._block = self
        return self._run

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._run._block is not None:
            self._end(error, is_early=False)

    def _record_start(self) -> bool:
        """False after a fault of ours."""
        raise NotImplementedError

    def _record_end(self, error: BaseException | None, is_early: bool) -> None:
        raise NotImplementedError

    def _begin(self) -> bool:
        """Whether this is a run to record."""
        with guard("starting a run"):
            self._pid = os.getpid()
            self._run.command = self._typed_command = command_of(sys.argv[1:], self._commands)
            if not _state.active.do_not_track:
                return not _is_tab_completion(self._name)
            tell("leaving a run out", "DO_NOT_TRACK is set")
        return False

    def _end(self, error: BaseException | None, is_early: bool) -> None:
        self._run._block = None
        if os.getpid() == self._pid:  # A forked child does not finish its parent's run.
            self._record_end(error, is_early)

    def _details_at_start(self, prefix: str) -> dict[str, bool]:
        return {f"{prefix}help": asks_for_help(sys.argv[1:])} if self._details else {}

    def _details_at_end(self, prefix: str, error: BaseException | None) -> dict[str, str]:
        return {f"{prefix}cause": cause_of(error)} if self._details else {}

    def _command(self) -> str:
        return self._run.command if isinstance(self._run.command, str) else self._typed_command

    def _exit_code(self, error: BaseException | None) -> int:
        """What the shell sees. The program's own 0 cannot hide a failure that came after it."""
        own = self._run.exit_code if isinstance(self._run.exit_code, int) else 0
        return _as_the_shell_sees(own) or _as_the_shell_sees(_code_of(error))


def command_of(words: list[str], commands: tuple[str, ...]) -> str:
    """One of `commands`, `other` or `none`. Never an argument's own text, which may be a secret."""
    if not commands:
        return "none"
    by_words = {tuple(command.split()): command for command in commands}
    typed: tuple[str, ...] = ()
    found, may_be_a_value = None, False
    for word in words:
        if word.startswith("-") and word != "-":
            may_be_a_value = "=" not in word and word != "--"
            continue
        longer = (*typed, word)
        if any(each[: len(longer)] == longer for each in by_words):
            typed, found = longer, by_words.get(longer, found)
        elif not may_be_a_value:
            return found or "other"
        may_be_a_value = False
    return found or ("other" if typed else "none")


def error_name(error: BaseException | None) -> str | None:
    """The class's name, and never the message. An exit is no error."""
    return None if error is None or isinstance(error, SystemExit) else type(error).__name__


def _is_tab_completion(name: str) -> bool:
    """A shell starts the program to ask what can follow, and says so in a variable."""
    # Click and Typer name it after the program. Only Click replaces a dot.
    command = os.path.basename(sys.argv[0]).removesuffix(".exe") if sys.argv else name
    variables = [f"_{each}_COMPLETE".upper().replace("-", "_") for each in (name, command)]
    variables += [variable.replace(".", "_") for variable in variables]
    return any(map(os.environ.get, ("_ARGCOMPLETE", *variables)))


def _as_the_shell_sees(code: int) -> int:
    return code % 256 if os.name == "posix" else int(code)


def _code_of(error: BaseException | None) -> int:
    if error is None:
        return 0
    if isinstance(error, SystemExit):  # Python prints any code but a number, and exits with 1.
        return error.code if isinstance(error.code, int) else int(error.code is not None)
    # Only a program that has loaded asyncio can be cancelled by it.
    cancelled = getattr(sys.modules.get("asyncio"), "CancelledError", KeyboardInterrupt)
    return _INTERRUPTED if isinstance(error, (KeyboardInterrupt, cancelled)) else 1
