"""One run of a command-line program, with its command and exit code, for events and spans."""

import os
import sys
from _thread import get_ident
from collections.abc import Iterable

from .._detection import state
from .._guard import debug, guard
from .details import asks_for_help, cause_of

_INTERRUPTED = 130  # What a shell reports for a command that SIGINT ended.


class Run:
    """The run in progress. Set its attributes where the program knows better than we do.

    Attributes:
        command: The command to record. It starts as the one found in the arguments.
        exit_code: The code to record, or None for the one that the block's end implies. A 0 gives
            way to a later exception or exit.
    """

    __slots__ = ("_recording", "command", "exit_code")  # So that a misspelt name raises.

    def __init__(self, command: str) -> None:
        self.command: str = command
        self.exit_code: int | None = None
        self._recording: Recording | None = None  # While the run is being recorded.

    def finish(self) -> None:
        """End the run now, for a program that is about to leave by `exec` or `os._exit`.

        It records `exit_code`, or 0. The end of the block then records nothing more.
        """
        if self._recording is not None:
            self._recording.end(None, is_early=True)


class RunBlock:
    """What `track_run` and `trace_run` return: a `with` block that gives a `Run`.

    Each entry of the block is a new run.
    """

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
        self._open: list[Recording] = []

    def __enter__(self) -> Run:
        recording = self._new_recording()
        recording.start()
        self._open.append(recording)
        return recording.run

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # Threads may share a block, and a framework may end it on another thread.
        of_this_thread = [each for each in tuple(self._open) if each.thread == get_ident()]
        for recording in (of_this_thread or self._open)[-1:]:
            self._open.remove(recording)
            recording.leave(error)

    def _new_recording(self) -> "Recording":
        raise NotImplementedError


class Recording:
    """One run, from its start to its end. A subclass records it as events or as a span."""

    def __init__(self, block: RunBlock) -> None:
        self._name, self._commands, self._details = block._name, block._commands, block._details
        self._pid, self.thread = os.getpid(), get_ident()
        self.run = Run("none")

    def start(self) -> None:
        if self._begin() and self._record_start():
            self.run._recording = self

    def leave(self, error: BaseException | None) -> None:
        """End the run as its block ends, unless the program has finished it already."""
        if self.run._recording is not None:
            self.end(error, is_early=False)

    def end(self, error: BaseException | None, is_early: bool) -> None:
        self.run._recording = None
        # A forked child does not finish its parent's run.
        if os.getpid() == self._pid and not _has_opted_out():
            self._record_end(error, is_early)

    def _record_start(self) -> bool:
        """Record the start. Return False after an internal error."""
        raise NotImplementedError

    def _record_end(self, error: BaseException | None, is_early: bool) -> None:
        raise NotImplementedError

    def _begin(self) -> bool:
        """Find the command, and say whether this is a run to record."""
        with guard("starting a run"):
            self.run.command = self._typed_command = command_of(sys.argv[1:], self._commands)
            return not (_has_opted_out() or _is_tab_completion(self._name))
        return False

    def _details_at_start(self, prefix: str) -> dict[str, bool]:
        return {f"{prefix}help": asks_for_help(sys.argv[1:])} if self._details else {}

    def _details_at_end(self, prefix: str, error: BaseException | None) -> dict[str, str]:
        return {f"{prefix}cause": cause_of(error)} if self._details else {}

    def _command(self) -> str:
        return self.run.command if isinstance(self.run.command, str) else self._typed_command

    def _exit_code(self, error: BaseException | None) -> int:
        """The run's exit code. A 0 that the program set does not hide a later failure."""
        own = self.run.exit_code if isinstance(self.run.exit_code, int) else 0
        return _as_the_shell_sees(own) or _as_the_shell_sees(_code_of(error))


def command_of(words: list[str], commands: tuple[str, ...]) -> str:
    """Guess the command from the arguments: one of `commands`, or else `other` or `none`.

    The answer is never an argument's own text, which may be a secret.
    """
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
    """The name of an exception's class, or None for an exit or no exception."""
    return None if error is None or isinstance(error, SystemExit) else type(error).__name__


def _has_opted_out() -> bool:
    if opted_out := state.current().do_not_track:
        debug("leaving a run out", "DO_NOT_TRACK is set")
    return opted_out


def _is_tab_completion(name: str) -> bool:
    """Whether a shell started the program only to complete a command line after TAB."""
    # Click and Typer name their variable after the program. Only Click replaces a dot.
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
