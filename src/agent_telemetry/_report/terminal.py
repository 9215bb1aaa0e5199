"""The summary for a terminal, which fits on one screen."""

import shutil
import textwrap

from . import wording
from .answers import Answers
from .wording import Code, Sentence, Subject

_LINES = 23  # A small terminal's, less one for the prompt.


def summary(answers: Answers, last_line: str) -> str:
    """The headline figures, with as many findings of each kind as fit."""
    width = min(shutil.get_terminal_size().columns, 100)
    for most in (5, 4, 3, 2, 1, 0):
        lines = [
            line
            for paragraph in [*_paragraphs(answers, most), last_line]
            for line in textwrap.wrap(
                paragraph, width, subsequent_indent="     ", break_on_hyphens=False
            )
            or [""]
        ]
        if len(lines) <= _LINES:
            break
    return "\n".join(lines)


def _paragraphs(answers: Answers, most: int) -> list[str]:
    program = wording.plain(answers["program"] or "Events")
    lines = [f"{program}: {wording.period(answers)}"]
    for subject in wording.SUBJECTS:
        if answers[subject.key]["total"]:
            lines += ["", *_section(answers[subject.key], subject, most)]
    return [*lines, "", *wording.warnings(answers)]


def _section(section: Answers, subject: Subject, most: int) -> list[str]:
    total, unit = section["total"], "tool call" if subject.unit == "call" else subject.unit
    busiest = list(section["by_who"].items())[: most + 3]
    who = ", ".join(f"{wording.who(name, section['agents'])} {count:,}" for name, count in busiest)
    by_agents = wording.rate(section["by_agents"], total)
    lines = [f"{wording.counted(total, unit)}. By agents: {by_agents}.", f"Who: {who}."]
    lines.append("Fix first:" if section["mistakes"] else wording.why_no_mistakes(section, subject))
    for rank, row in enumerate(section["mistakes"][: max(most, 1)], 1):
        sentences = [
            [*wording.mistake(row, subject), f", in {wording.reach(row, subject)}."],
            wording.what_worked(row, subject),
            wording.not_seen(row, subject),
        ]
        lines.append(f"  {rank}. {' '.join(map(_text, filter(None, sentences)))}")
    failing = [
        row for row in section[f"{subject.name_key}s"] if row["agents"] and row["agents"]["failed"]
    ]
    if failing and not section["mistakes"]:
        lines.append("Agents fail most at:")
        for row in failing[: max(most, 1)]:
            name = _text([wording.command(row[subject.name_key], subject)])
            lines.append(
                f"  {name}: {wording.rate(row['agents']['failed'], row['agents']['count'])}"
            )
    for row in section["changes"][: most // 2]:
        verb = "Mended" if row["change"] == "mended" else "Broken"
        lines.append(
            f"{verb} in {wording.plain(row['version'])}: {_text(wording.change(row, subject))}"
        )
    return lines


def _text(sentence: Sentence) -> str:
    return "".join(f"`{part}`" if isinstance(part, Code) else part for part in sentence)
