"""Makes one report: reads the events, answers the questions, and writes the chosen format."""

import json
import os
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from .._spool.spool import Spool
from .answers import Answers, answer
from .database import Database, open_database
from .errors import ReportError
from .files import Source, list_sources
from .progress import progress_of
from .reading import Reading, read_events
from .terminal import summary

_FORMAT_OF_ENDING = {".html": "html", ".htm": "html", ".json": "json", ".txt": "text"}


def make_report(options: Namespace, terminal: TextIO | None) -> str:
    """Do what the command's options ask, and return the text for stdout."""
    output = Path(os.path.expanduser(options.output)) if options.output else None
    answers = _answers(options, output, terminal)
    if output is None:
        return _render(answers, options.format or "text")
    text = _render(answers, options.format or _FORMAT_OF_ENDING.get(output.suffix.lower(), "html"))
    try:
        output.write_text(text + "\n", "utf-8")
    except OSError as error:
        raise ReportError(f"{output} cannot be written: {error.strerror}.") from error
    return summary(answers, f"Wrote {output}.")


def _answers(options: Namespace, output: Path | None, terminal: TextIO | None) -> Answers:
    with TemporaryDirectory(prefix="agent-telemetry-report-") as folder:
        scratch = Path(folder)
        sources = list_sources(options.files, scratch)
        if options.spool:
            sources.append(_spool_source(options.spool, options.spool_directory, scratch))
        if output:
            _check_output(output, sources)
        with open_database(folder) as database, progress_of(database, sources, terminal) as show:

            def work() -> Answers:
                reading = read_events(database, sources, show, scratch)
                if output and any(_is_among(output, source.files) for source in sources):
                    reading = _without_earlier_report(reading, output)
                return answer(database, reading, since=options.since, program=options.program)

            return _until_ctrl_c(work, database)


def _until_ctrl_c(work: Callable[[], Answers], database: Database) -> Answers:
    """Do the work in a thread, since DuckDB may be slow to notice Ctrl-C within a query."""
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(work)
        try:
            while wait([job], 0.1).not_done:  # On Windows, Ctrl-C does not end an endless wait.
                pass
        finally:
            while wait([job], 0.001).not_done:
                database.interrupt()
        return job.result()


def _render(answers: Answers, form: str) -> str:
    if form == "json":
        return json.dumps(answers, indent=2)
    if form == "html":
        from .page import page  # Loaded only for a page, since the charts' library is slow to load.

        # In ASCII, the page is right whatever encoding stdout has.
        return page(answers).encode("ascii", "xmlcharrefreplace").decode()
    return summary(answers, "For every answer, with charts, add -o report.html.")


def _spool_source(name: str, directory: str | None, folder: Path) -> Source:
    """A file that holds the events which a Spool has stored. The spool is left as it is."""
    try:
        events = Spool(name, enabled=False, directory=directory).pending()
    except ValueError as error:
        raise ReportError(f"--spool: {error}.") from error
    if not events:
        raise ReportError(
            f"--spool: this machine has no stored event of {name}. "
            "A Spool with a url deletes each event once it is delivered."
        )
    path = folder / "spool"
    path.write_text("".join(json.dumps(event) + "\n" for event in events), "utf-8")
    return Source(f"--spool {name}", [path], is_one_file=True)


def _check_output(output: Path, sources: list[Source]) -> None:
    """Refuse, before a long read, an output that would destroy events or cannot be written."""
    if not os.path.isdir(output.parent):
        raise ReportError(f"{output} cannot be written: its folder does not exist.")
    if os.path.isdir(output):
        raise ReportError(f"{output} is a folder. Give -o a file, such as report.html.")
    may_be_a_report = output.suffix.lower() in _FORMAT_OF_ENDING
    for source in sources:
        if _is_among(output, source.files) and (source.is_one_file or not may_be_a_report):
            raise _would_overwrite(output)


def _without_earlier_report(reading: Reading, output: Path) -> Reading:
    """Pass over an output that lies among the files read, unless that output holds events."""
    others = [each for each in reading.files_without_events if not output.samefile(each)]
    if others == reading.files_without_events:
        raise _would_overwrite(output)
    return reading._replace(files_without_events=others)


def _is_among(output: Path, files: list[Path]) -> bool:
    return os.path.exists(output) and any(map(output.samefile, files))


def _would_overwrite(output: Path) -> ReportError:
    return ReportError(f"{output} is one of the files to read. Choose another for -o.")
