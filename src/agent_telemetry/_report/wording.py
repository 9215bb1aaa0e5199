"""Puts the answers into sentences, for both the page and the terminal."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from .versions import FEWEST_RUNS

Row = Mapping[str, Any]
_LONGEST_TEXT = 60


class Code(str):
    """A part of a sentence that is a name from the events, such as a command."""


Sentence = list[str]


class Subject(NamedTuple):
    """The words for what a section of the answers counts."""

    key: str  # The section's key in the answers.
    title: str  # The full word for one, which a heading uses.
    unit: str
    name_key: str  # The key of a row's command or tool, which is also the word for one.


SUBJECTS = (
    Subject("runs", "run", "run", "command"),
    Subject("tool_calls", "tool call", "call", "tool"),
)

OPERATORS = {
    "interactive": "People",
    "ci": "CI",
    "unknown": "Scripts and unknown",
    "uninstrumented": "Unnamed clients",
    "not_recorded": "Not recorded",
}
# For each mistake, the words that follow its name. A mistake that is missing here has no name.
_NAMED_MISTAKES = {
    "unknown_command": "no such command",
    "unknown_option": "no such option",
    "unknown_tool": "no such tool",
    "unknown_argument": "no such argument",
    "missing_value": "a required value was missing",
    "missing_argument": "a required argument was missing",
    "bad_value": "the value was refused",
}
_UNNAMED_MISTAKES = {
    "unknown_command": "no such command (name withheld)",
    "unknown_option": "no such option (name withheld)",
    "unknown_tool": "no such tool (name withheld)",
    "unknown_argument": "no such argument (name withheld)",
    "missing_value": "a required value was missing",
    "missing_argument": "a required argument was missing",
    "bad_value": "a value was refused",
    "missing_command": "no command was given",
    "extra_argument": "too many arguments were given",
    "no_input": "nobody answered a prompt",
    "other": "the command line was refused",
}
_NEWER_MISTAKE = "a kind of mistake that this report does not know"
# These mistakes are in the choice of the command, so any command can follow or mend them.
_OF_NO_COMMAND = ("unknown_command", "missing_command", "unknown_tool")
_NO_NAME = {
    "none": "the program itself",
    "other": "an unlisted {}",
    "not_recorded": "an unrecorded {}",
}


def plain(text: str, longest: int = _LONGEST_TEXT) -> str:
    """Text from an event, made short and free of characters that steer a terminal or break XML.

    A long text loses its middle, since paths and versions often differ only at the end.
    """
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"
    return "".join(each if each.isprintable() else "\ufffd" for each in text)


def capitalized(sentence: Sentence) -> Sentence:
    """The sentence with a capital, unless it starts with a name from the events."""
    first, *rest = sentence
    return [first if isinstance(first, Code) else first[:1].upper() + first[1:], *rest]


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
    if not times:
        return "The period was not recorded"
    first, last = (f"{time.day} {time:%B %Y}" for time in (times[0], times[-1]))
    return last if first == last else f"{first.removesuffix(f' {times[-1].year}')} to {last}"


def who(name: str, agents: list[str]) -> str:
    if name in agents:
        return "Unlisted agents" if name == "other" else plain(name)
    return OPERATORS.get(name) or plain(name)


def command(name: str, subject: Subject) -> str:
    """A command or tool as code, or words for one that has no name."""
    return _NO_NAME[name].format(subject.name_key) if name in _NO_NAME else Code(plain(name))


def with_known_caller(section: Row) -> int:
    """How many runs or calls say who made them, even if only that it was no agent."""
    return int(section["total"] - section["by_who"].get("not_recorded", 0))


def mistake(row: Row, subject: Subject) -> Sentence:
    """What went wrong, such as "`status --json`: no such option"."""
    kind, name, where = row["mistake"], row["name"], row[subject.name_key]
    has_place = where not in _NO_NAME or (where == "other" and kind not in _OF_NO_COMMAND)
    place = command(where, subject)
    if kind not in _NAMED_MISTAKES or name in ("none", "other"):
        words = _UNNAMED_MISTAKES.get(kind, _NEWER_MISTAKE)
        return capitalized([place, f": {words}"] if has_place else [words])
    words = f": {_NAMED_MISTAKES[kind]}"
    if not has_place or name == where:
        return [Code(plain(name)), words]
    if isinstance(place, Code) and (name.startswith("-") or kind in _OF_NO_COMMAND):
        return [Code(f"{place} {plain(name)}"), words]
    return [Code(plain(name)), " of ", place, words]


def reach(row: Row, subject: Subject) -> str:
    """How widely a mistake was made."""
    runs = counted(row["count"], subject.unit)
    if not row["conversations"]:
        return runs
    conversations = counted(row["conversations"], "conversation")
    return conversations if row["conversations"] == row["count"] else f"{conversations} ({runs})"


def what_worked(row: Row, subject: Subject) -> Sentence:
    """What agents did after a mistake. It is empty if no conversation was recorded."""
    if not row["then"]:
        return [_nothing_worked(row["mistake"], subject)] if row["conversations"] else []
    name, options = row["then"][subject.name_key], row["then"].get("options")
    times = f" ({row['then_count']:,} of {row['count']:,})."
    is_another = row["mistake"] in _OF_NO_COMMAND
    if is_another and name not in _NO_NAME:
        return ["They then used ", Code(plain(f"{name} {options or ''}".strip())), times]
    if is_another and not (name == "none" and options):
        return ["They then used ", command(name, subject), times]
    if options:
        return ["They then used ", Code(plain(options)), times]
    if options is None:
        return [f"They then got the {subject.unit} right{times}"]
    return [f"They then succeeded with no option{times}"]


def _nothing_worked(kind: str, subject: Subject) -> str:
    if kind == "unknown_argument":
        return "No corrected call followed. The server may drop the argument silently."
    if kind in _OF_NO_COMMAND:
        return f"No other {subject.name_key} succeeded afterwards."
    return f"No corrected {subject.unit} succeeded afterwards."


def not_seen(row: Row, subject: Subject) -> Sentence:
    """The later version in which a mistake did not occur. It is empty if there is none."""
    if not (later := row["not_seen_in"]):
        return []
    start = f"Not seen in {plain(later['version'])}, in {counted(later['of'], subject.unit)}"
    if row["mistake"] in _OF_NO_COMMAND:
        return [f"{start}."]
    return [f"{start} of ", command(row[subject.name_key], subject), "."]


def what_changed(row: Row, subject: Subject) -> Sentence:
    """The mistake or the failure that a version mended or broke."""
    if row["mistake"]:
        return mistake(row, subject)
    return ["Failures of ", command(row[subject.name_key], subject)]


def before_and_after(row: Row) -> str:
    """A rate in the previous version, and in the version that changed it."""
    before, after = (rate(row[side]["count"], row[side]["of"]) for side in ("before", "after"))
    return f"From {before} in {plain(row['previous_version'])} to {after}."


def why_no_mistakes(section: Row, subject: Subject) -> str:
    """What to say in place of an empty list of mistakes."""
    if not with_known_caller(section):
        return f"Who made these {subject.unit}s was not recorded."
    if not section["by_agents"]:
        return f"No {subject.unit} was made by a named agent."
    if not section["with_mistakes_recorded"]:
        return "Mistakes were not recorded. Give mistakes=True to record them."
    return f"Agents made no mistake in {counted(section['with_mistakes_recorded'], subject.unit)}."


def warnings(answers: Row) -> list[str]:
    """What was left out or could not be read."""

    def total(key: str) -> int:
        return sum(answers[each.key][key] or 0 for each in SUBJECTS)

    def some(names: list[str]) -> str:
        return ", ".join(map(plain, names[:5])) + (f" and {len(names) - 5} more" * (len(names) > 5))

    programs, files = list(answers["other_programs"]), answers["files_without_events"]
    times, durations = total("unreadable_times"), total("unreadable_durations")
    undated, skipped = answers["left_out_for_lack_of_time"], answers["skipped"]
    unreadable = "could not be read, since a {} must look like {}."
    bad_time = unreadable.format("time", "2026-10-05 14:30:00")
    bad_duration = unreadable.format("duration", "12.5")
    found = [
        (programs, f"Other programs are left out: {some(programs)}. Choose one with --program."),
        (files, f"These files have no readable event: {some(files)}."),
        (times, f"{counted(times, 'time')} {bad_time}"),
        (durations, f"{counted(durations, 'duration')} {bad_duration}"),
        (undated, f"--since left out {counted(undated, 'event')} with no time."),
        (skipped, f"Skipped {counted(skipped, 'line')} with no event of ours."),
    ]
    return [sentence for applies, sentence in found if applies]
