"""Makes the keys that `mistakes=True` adds to a run: its outcome, its options and its mistake."""

from .exceptions import INTERRUPTED, is_interruption, is_unanswered_prompt
from .names import ProgramNames
from .parsers.watch import Parse

_CLOSED_PIPE = 141  # What a shell reports for a command that SIGPIPE ended.


def outcome_keys(
    parse: Parse | None,
    names: ProgramNames,
    error: BaseException | None,
    exit_code: int,
    asks_for_help: bool,
) -> dict[str, str]:
    """The four keys, without their prefix. `parse` is None for a parser that we do not watch."""
    mistake, name = "none", "none"
    if exit_code == 0:
        outcome = "help" if _is_help(parse, asks_for_help) else "ok"
    elif (
        exit_code in (INTERRUPTED, _CLOSED_PIPE)
        or is_interruption(error)
        or (parse and parse.is_interrupted)
    ):
        outcome = "interrupted"
    elif parse and parse.mistake and parse.mistake != "unknown":
        outcome, mistake, name = "misuse", parse.mistake, _mistake_name(parse, names)
    elif is_unanswered_prompt(error):
        outcome, mistake = "misuse", "no_input"
    else:
        # Words that our parser left over went to code that we cannot see into.
        has_seen_all = parse and not (parse.leftovers or parse.remainder or parse.mistake)
        outcome, mistake = "error", "none" if has_seen_all else "unknown"
    options = parse.options if parse and outcome not in ("help", "misuse") else ()
    return {
        "outcome": outcome,
        "options": " ".join(sorted(set(map(names.declared, options)))),
        "mistake": mistake,
        "mistake_name": name,
    }


def _is_help(parse: Parse | None, asks_for_help: bool) -> bool:
    if parse is None or (parse.leftovers and not parse.path):
        return asks_for_help
    is_help_command = [declared for declared, _ in parse.path] == ["help"]
    return parse.is_help or is_help_command or "--help" in parse.options


def _mistake_name(parse: Parse, names: ProgramNames) -> str:
    if parse.mistake_name is None:
        return "none"
    if parse.mistake == "unknown_command":
        return names.guessed_command(parse.mistake_name, parse.declared)
    if parse.mistake == "unknown_option":
        return names.guessed_option(parse.mistake_name, parse.declared)
    return names.declared(parse.mistake_name)
