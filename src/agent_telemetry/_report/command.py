"""Makes one report: reads the events, answers the questions, and writes the chosen format."""

import json
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from .._spool.spool import Spool
from .answers import Answers, answer
from .database import open_database
from .errors import ReportError
from .files import Source, list_sources
from .progress import progress_of
from .reading import read_events
from .terminal import summary

_FORMAT_OF_ENDING = {".json": "json", ".txt": "text"}


def make_report(options: Namespace, terminal: TextIO | None) -> str:
    """Do what the command's options ask, and return the text for stdout."""
    output = Path(options.output).expanduser() if options.output else None
    with TemporaryDirectory(prefix="agent-telemetry-report-") as folder:
        sources = list_sources(options.files)
        if options.spool:
            sources.append(_spool_source(options.spool, options.spool_directory, Path(folder)))
        _check_output(output, sources)
        with open_database(folder) as database, progress_of(database, sources, terminal) as show:
            reading = read_events(database, sources, show)
            answers = answer(database, reading, since=options.since, program=options.program)
    if output is None:
        return _render(answers, options.format or "text")
    text = _render(answers, options.format or _FORMAT_OF_ENDING.get(output.suffix, "html"))
    try:
        output.write_text(text + "\n", "utf-8")
    except OSError as error:
        raise ReportError(f"{output} cannot be written: {error.strerror}.") from error
    return summary(answers, f"Wrote {output}.")


def _render(answers: Answers, form: str) -> str:
    if form == "json":
        return json.dumps(answers, indent=2)
    if form == "html":
        from .page import page  # Loaded only for a page, since the charts' library is slow to load.

        return page(answers)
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
    path = folder / f"{name}'s spool"
    path.write_text("".join(json.dumps(event) + "\n" for event in events), "utf-8")
    return Source(name, [path], is_one_file=True)


def _check_output(output: Path | None, sources: list[Source]) -> None:
    """Refuse, before a long read, an output that would destroy events or cannot be written."""
    if output is None:
        return
    if not output.parent.is_dir():
        raise ReportError(f"{output} cannot be written: its folder does not exist.")
    if output.exists() and any(output.samefile(path) for each in sources for path in each.files):
        raise ReportError(f"{output} is one of the files to read. Choose another for -o.")
