"""The summary for a terminal, which fits on one screen."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from . import wording
from .answers import Answers
from .wording import Code, Row, Sentence, Subject

_LINES, _COLUMNS = 23, 79  # A small terminal's size, less a line for the prompt and a margin.
_MOST_LINES_IN_A_PARAGRAPH = 4
_SECOND_COLUMN = "\0"  # Follows a wide character during wrapping, so that it counts as two.
_FIXED_SPACE = "\1"  # Stands for a space during wrapping, so that the line does not break there.
_KEPT_WHOLE = re.compile(r"`[^`]*`|\([\d,]+ of [\d,]+\)")  # A name, or a rate's counts.

# When the screen is too small for everything, the paragraphs get room in this order.
_FRAME, _WARNING, _FIRST_MISTAKE, _ANSWER, _DETAIL = range(5)


class _Paragraph(NamedTuple):
    rank: int
    text: str


def summary(answers: Answers, last_line: str) -> str:
    """The headline figures, and as much of each answer as fits."""
    paragraphs = [*_paragraphs(answers), _Paragraph(_FRAME, last_line)]
    shown: dict[int, list[str]] = {}
    room = _LINES
    for place, paragraph in sorted(enumerate(paragraphs), key=lambda each: each[1].rank):
        lines = _wrapped(paragraph.text)
        if len(lines) <= room:
            shown[place] = lines
            room -= len(lines)
        elif paragraph.rank >= _DETAIL:
            break  # A shorter, later mistake would leave a gap in the numbered list.
    return "\n".join(line for place in sorted(shown) for line in shown[place])


def _paragraphs(answers: Answers) -> Iterator[_Paragraph]:
    program = wording.plain(answers["program"] or "Events")
    yield _Paragraph(_FRAME, f"{program}: {wording.period(answers)}")
    for order, subject in enumerate(
        each for each in wording.SUBJECTS if answers[each.key]["total"]
    ):
        yield _Paragraph(_FRAME, "")
        for rank, text in _section(answers[subject.key], subject):
            # The second section's lesser answers wait until the first has had its top mistakes.
            yield _Paragraph(rank + 2 * order if rank >= _ANSWER else rank, text)
    yield _Paragraph(_FRAME, "")
    yield from (_Paragraph(_WARNING, each) for each in wording.warnings(answers))


def _section(section: Answers, subject: Subject) -> Iterator[_Paragraph]:
    known = wording.with_known_caller(section)
    by_agents = wording.rate(section["by_agents"], known) if known else "not recorded"
    total = wording.counted(section["total"], subject.title)
    yield _Paragraph(_FRAME, f"{total}. By agents: {by_agents}.")
    if not section["mistakes"]:
        yield _Paragraph(_FIRST_MISTAKE, wording.why_no_mistakes(section, subject))
    for place, row in enumerate(section["mistakes"][:5]):
        rank = _DETAIL + place - 1 if place else _FIRST_MISTAKE
        yield _Paragraph(rank, f"Fix {place + 1}: {_mistake(row, subject)}")
    for text in (_who(section), _failures(section, subject), _stuck(section, subject)):
        if text:
            yield _Paragraph(_ANSWER, text)
    for place, row in enumerate(section["changes"][:3]):
        verb = "Mended" if row["change"] == "mended" else "Broken"
        what = f"{_text(wording.what_changed(row, subject))}. {wording.before_and_after(row)}"
        yield _Paragraph(_ANSWER + 3 * place, f"{verb} in {wording.plain(row['version'])}: {what}")


def _mistake(row: Row, subject: Subject) -> str:
    sentences = [
        [*wording.mistake(row, subject), f", in {wording.reach(row, subject)}."],
        wording.what_worked(row, subject),
        wording.not_seen(row, subject),
    ]
    return " ".join(map(_text, filter(None, sentences)))


def _who(section: Answers) -> str:
    counts = [
        f"{wording.who(name, section['agents'])} {count:,}"
        for name, count in list(section["by_who"].items())[:4]
    ]
    more = len(section["by_who"]) - len(counts)
    return f"Who: {', '.join(counts)}{f' and {more:,} more' if more else ''}."


def _failures(section: Answers, subject: Subject) -> str | None:
    """The command at which agents failed most often, beside people's rate."""
    for row in section[f"{subject.name_key}s"]:
        if row["agents"] and row["agents"]["failed"]:
            rates = (
                f"{side} {wording.rate(row[side]['failed'], row[side]['count'])}"
                for side in ("agents", "people")
                if row[side]
            )
            return f"Most failures: {_name(row, subject)}, for {' and '.join(rates)}."
    return None


def _stuck(section: Answers, subject: Subject) -> str | None:
    """The worst case of each way in which agents get stuck."""
    found = [
        f"{_name(row, subject)} failed repeatedly in "
        + wording.counted(row["conversations"], "conversation")
        for row in section["repeats"][:1]
    ]
    for key, verb in (("prompts", "met a prompt"), ("unfinished", "never finished")):
        if rows := [row for row in section["stalls"] if row[key]]:
            row = max(rows, key=itemgetter(key))
            counts = f"{row[key]:,} of {wording.counted(row['total'], subject.unit)}"
            found.append(f"{_name(row, subject)} {verb} in {counts}")
    return f"Stuck: {'; '.join(found)}." if found else None


def _name(row: Row, subject: Subject) -> str:
    return _text([wording.command(row[subject.name_key], subject)])


def _text(sentence: Sentence) -> str:
    return "".join(f"`{part}`" if isinstance(part, Code) else part for part in sentence)


def _wrapped(text: str) -> list[str]:
    text = _KEPT_WHOLE.sub(lambda found: found[0].replace(" ", _FIXED_SPACE), text)
    widened = "".join(
        each + _SECOND_COLUMN * (unicodedata.east_asian_width(each) in ("W", "F")) for each in text
    )
    lines = textwrap.wrap(
        widened,
        _COLUMNS,
        subsequent_indent="  ",
        break_on_hyphens=False,
        max_lines=_MOST_LINES_IN_A_PARAGRAPH,
        placeholder=" ...",
    )
    return [line.replace(_SECOND_COLUMN, "").replace(_FIXED_SPACE, " ") for line in lines] or [""]
