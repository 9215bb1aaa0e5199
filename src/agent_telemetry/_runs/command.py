"""Names a run's command, from the program's parser or else by a guess from the arguments."""

from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .parsers.watch import Parse


def guess_command(words: list[str], commands: tuple[str, ...]) -> str:
    """Guess the command from the arguments: one of `commands`, or else `other` or `none`.

    We do not know which options take a value, so we try the word after an option both ways. The
    answer is never an argument's own text, which may be a secret.
    """
    if not commands:
        return "none"
    starts = {
        tuple(each.split()[:end]) for each in commands for end in range(len(each.split()) + 1)
    }
    open_paths: set[tuple[str, ...]] = {()}  # The ways to read the words so far.
    paths, may_be_a_value = set(open_paths), False
    for word in words:
        if word.startswith("-") and word != "-":
            may_be_a_value = "=" not in word and word != "--"
            continue
        longer = {(*path, word) for path in open_paths} & starts
        open_paths = longer | open_paths if may_be_a_value else longer
        paths, may_be_a_value = paths | longer, False
    longest = max(paths, key=len)
    if any(path != longest[: len(path)] for path in paths):
        return "other"
    return _listed(longest, commands) or ("none" if open_paths == {()} else "other")


def parsed_command(
    parse: "Parse", commands: tuple[str, ...], check: Callable[[str], str] = lambda _: "other"
) -> str | None:
    """The command that the parser chose, or None if the parser does not say.

    The answer is one of `commands`. If there are none, each of its names goes through `check`.
    """
    if parse.is_partial:
        return None
    if not parse.path:
        if parse.mistake == "unknown_command":
            return "other"
        has_none = parse.mistake == "missing_command" or parse.took_everything()
        return "none" if parse.has_commands and has_none else None
    declared, typed = zip(*parse.path, strict=True)
    if commands:  # The program may have listed an alias only.
        found = _listed(declared, commands) or _listed(typed, commands)
        # The program may read the rest of a command such as `db migrate` from an argument.
        goes_on = any(tuple(each.split()[: len(declared)]) == declared for each in commands)
        return found or (None if goes_on and not parse.mistake else "other")
    path = [check(each) for each in declared]
    return " ".join(path[: path.index("other") + 1] if "other" in path else path)


def asks_for_help(words: list[str]) -> bool:
    """Whether the arguments ask for help.

    `-h` counts only as the last word, since `-h` with a value often names a host.
    """
    options = words[: words.index("--")] if "--" in words else words
    return "--help" in options or options[-1:] == ["-h"]


def _listed(path: tuple[str, ...], commands: tuple[str, ...]) -> str | None:
    """The longest of `commands` that the path starts with."""
    fitting = [each for each in commands if tuple(each.split()) == path[: len(each.split())]]
    return max(fitting, key=lambda each: len(each.split()), default=None)
