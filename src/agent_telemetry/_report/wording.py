"""Puts the answers into sentences, for both the page and the terminal."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from .versions import FEWEST_RUNS

Row = Mapping[str, Any]
_LONGEST_TEXT = 80


class Code(str):
    """A part of a sentence that is a name from the events, such as a command."""


Sentence = list[str]


class Subject(NamedTuple):
    """The words for what a section of the answers counts."""

    key: str  # The section's key in the answers.
    unit: str
    name_key: str  # The key of a row's command or tool, which is also the word for one.


SUBJECTS = (Subject("runs", "run", "command"), Subject("tool_calls", "call", "tool"))

OPERATORS = {
    "interactive": "People",
    "ci": "CI",
    "unknown": "Scripts and unknown",
    "uninstrumented": "Unnamed clients",
    "not_recorded": "Not recorded",
}
# For each mistake, the words if its name is known, and the words if it is not.
_MISTAKES = {
    "unknown_command": ("no such command", "a command that does not exist, with a name that was not recorded"),
    "unknown_option": ("no such option", "an option that does not exist, with a name that was not recorded"),
    "unknown_tool": ("no such tool", "a tool that does not exist, with a name that was not recorded"),
    "unknown_argument": ("no such argument", "an argument that does not exist, with a name that was not recorded"),
    "missing_value": ("a required value was missing", "a required value was missing"),
    "missing_argument": ("a required argument was missing", "a required argument was missing"),
    "bad_value": ("its value was refused", "a value was refused"),
    "missing_command": ("", "no command was given"),
    "extra_argument": ("", "one argument too many"),
    "no_input": ("", "a prompt that nobody answered"),
    "other": ("", "the command line was refused"),
}  # fmt: skip
_OF_NO_COMMAND = ("unknown_command", "unknown_tool")
_NO_NAME = {
    "none": "no command",
    "other": "an unnamed {}",
    "not_recorded": "a {} that was not recorded",
}


def plain(text: object) -> str:
    """Text from an event, made short and free of characters that steer a terminal or break XML."""
    shown = "".join(each if each.isprintable() else "\ufffd" for each in str(text)[:_LONGEST_TEXT])
    return shown + ("…" if len(str(text)) > _LONGEST_TEXT else "")


def counted(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


def share(count: int, total: int) -> str:
    """A percentage that is 0 or 100 only when that is exact."""
    percent = 100 * count / total
    if 0 < percent < 1 or 99 < percent < 100:
        return "<1%" if percent < 1 else ">99%"
    return f"{percent:.0f}%"


def rate(count: int, total: int) -> str:
    """A rate with the counts behind it. With too few runs, only the counts."""
    counts = f"{count:,} of {total:,}"
    return f"{share(count, total)} ({counts})" if total >= FEWEST_RUNS else counts


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return "not recorded"
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms" if milliseconds >= 1 else "<1 ms"
    return f"{milliseconds / 1000:,.1f} s"


def period(answers: Row) -> str:
    """The days from the first event to the last."""
    ends = (answers[each.key][end] for each in SUBJECTS for end in ("first_time", "last_time"))
    times = [datetime.fromisoformat(time[:10]) for time in sorted(filter(None, ends))]
    days = dict.fromkeys(f"{time.day} {time:%B %Y}" for time in times[:1] + times[-1:])
    return " to ".join(days) or "The period was not recorded"


def who(name: str, agents: list[str]) -> str:
    if name in agents:
        return "An unlisted agent" if name == "other" else plain(name)
    return OPERATORS.get(name) or plain(name)


def command(name: str, subject: Subject) -> str:
    """A command or tool as code, or words for one that has no name."""
    return _NO_NAME[name].format(subject.name_key) if name in _NO_NAME else Code(plain(name))


def mistake(row: Row, subject: Subject) -> Sentence:
    """What went wrong, such as "`status --json`: no such option"."""
    kind, name, where = row["mistake"], row["name"], row[subject.name_key]
    if_named, if_unnamed = _MISTAKES.get(
        kind, ("", "a kind of mistake that this release does not know")
    )
    is_named = bool(if_named) and name not in ("none", "other")
    is_placed = where not in _NO_NAME or (where == "other" and kind not in _OF_NO_COMMAND)
    if not is_named:
        return (
            [command(where, subject), f": {if_unnamed}"] if is_placed else [if_unnamed.capitalize()]
        )
    if where in _NO_NAME:
        return [
            Code(plain(name)),
            *([" of ", command(where, subject)] * is_placed),
            f": {if_named}",
        ]
    if name.startswith("-") or kind in _OF_NO_COMMAND:
        return [Code(f"{plain(where)} {plain(name)}"), f": {if_named}"]
    return [Code(plain(name)), " of ", Code(plain(where)), f": {if_named}"]


def reach(row: Row, subject: Subject) -> str:
    """How widely a mistake was made."""
    runs = counted(row["count"], subject.unit)
    if row["conversations"] == row["count"]:
        return counted(row["conversations"], "conversation")
    return (
        f"{counted(row['conversations'], 'conversation')} ({runs})"
        if row["conversations"]
        else runs
    )


def what_worked(row: Row, subject: Subject) -> Sentence:
    """What agents did after a mistake. It is empty if no conversation shows that."""
    if not row["then"]:
        return [f"No later {subject.unit} of it succeeded."] if row["conversations"] else []
    name, options = row["then"][subject.name_key], row["then"].get("options")
    times = f" ({row['then_count']:,} of {row['count']:,})."
    if name != row[subject.name_key] or row["mistake"] in _OF_NO_COMMAND:
        if name in _NO_NAME:
            return ["They then ran ", command(name, subject), times]
        return ["They then used ", Code(plain(f"{name} {options or ''}".strip())), times]
    if options:
        return ["They then used ", Code(plain(options)), times]
    return [f"They then succeeded{'' if options is None else ' with no option'}{times}"]


def not_seen(row: Row, subject: Subject) -> Sentence:
    """The later version in which a mistake did not occur. It is empty if there is none."""
    if not (later := row["not_seen_in"]):
        return []
    start = f"Not seen in {plain(later['version'])}, in {counted(later['of'], subject.unit)}"
    is_of_any = row["mistake"] in (*_OF_NO_COMMAND, "missing_command")
    return (
        [f"{start}."]
        if is_of_any
        else [f"{start} of ", command(row[subject.name_key], subject), "."]
    )


def change(row: Row, subject: Subject) -> Sentence:
    """A rate before and after a version."""
    what = (
        mistake(row, subject)
        if row["mistake"]
        else ["Failures of ", command(row[subject.name_key], subject)]
    )
    before, after = (rate(row[side]["count"], row[side]["of"]) for side in ("before", "after"))
    return [*what, f". From {before} in {plain(row['previous_version'])} to {after}."]


def why_no_mistakes(section: Row, subject: Subject) -> str:
    """What to say in place of an empty list of mistakes."""
    if not section["by_agents"]:
        return f"No {subject.unit} was made by a named agent."
    if not section["with_mistakes_recorded"]:
        return "Mistakes were not recorded. Give mistakes=True to record them."
    return f"Agents made no mistake in {counted(section['with_mistakes_recorded'], subject.unit)}."


def warnings(answers: Row) -> list[str]:
    """What was left out or could not be read."""

    def total(key: str) -> int:
        return sum(answers[each.key][key] for each in SUBJECTS)

    def some(names: list[str]) -> str:
        return ", ".join(map(plain, names[:5])) + (f" and {len(names) - 5} more" * (len(names) > 5))

    programs, files = list(answers["other_programs"]), answers["files_without_events"]
    times, durations = total("unreadable_times"), total("unreadable_durations")
    undated, skipped = answers["left_out_for_lack_of_time"], answers["skipped"]
    found = [
        (programs, f"Other programs are left out: {some(programs)}. Choose one with --program."),
        (files, f"These files have no event: {some(files)}."),
        (times, f"{counted(times, 'time')} could not be read: a time must look like 2026-10-05 14:30:00."),
        (durations, f"{counted(durations, 'duration')} could not be read: a duration must be a number such as 12.5."),
        (undated, f"--since left out {counted(undated, 'event')} with no time."),
        (skipped, f"Skipped {counted(skipped, 'line')} with no event of ours."),
    ]  # fmt: skip
    return [sentence for applies, sentence in found if applies]
