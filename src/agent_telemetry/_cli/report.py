"""The options of `agent-telemetry report`. The report's own libraries load only to make one."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from importlib.util import find_spec
from typing import TextIO

_LIBRARIES = ("duckdb", "jinja2", "altair", "vl_convert", "packaging", "tqdm")
_SPAN_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
_INTERRUPTED = 130  # What a shell reports for a command that Ctrl-C ended.


def run_report(argv: Sequence[str], terminal: TextIO | None) -> int:
    """Make the report that the arguments ask for, and return the exit status.

    `terminal` is the real stderr, on which a long read shows its progress.
    """
    parser = _parser()
    options = parser.parse_intermixed_args(argv)
    if not (options.files or options.spool):
        parser.error("give files of events, or --spool with your program's name")
    if missing := [name for name in _LIBRARIES if not find_spec(name)]:
        print(
            f"{parser.prog}: {missing[0]} is missing. Install agent-telemetry with its extra, "
            'as in: pip install "/path/to/agent-telemetry[report]"',
            file=sys.stderr,
        )
        return 1
    from .._report.errors import ReportError

    try:
        from .._report.command import make_report

        text = make_report(options, terminal)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except ReportError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    # A character that the real stdout cannot encode becomes a question mark.
    encoding = sys.__stdout__.encoding if sys.__stdout__ else "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
    return 0


def _time_since(text: str) -> datetime:
    """The time in UTC that a date, or a span such as `30d`, stands for."""
    try:
        if span := re.fullmatch(r"(\d+)([hdw])", text):
            time = datetime.now(timezone.utc) - timedelta(**{_SPAN_UNITS[span[2]]: int(span[1])})
        else:
            time = datetime.fromisoformat(text.replace("Z", "+00:00"))
        return (time.astimezone(timezone.utc) if time.tzinfo else time).replace(tzinfo=None)
    except (ValueError, OverflowError):
        message = "give a date such as 2026-10-05, or a span such as 12h, 30d or 8w"
        raise argparse.ArgumentTypeError(message) from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="agent-telemetry report",
        description="Say what to fix for agents, from a CLI's runs and an MCP server's tool calls.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        metavar="FILE",
        help="JSON lines, CSV, TSV or Parquet; a folder or a glob; - for JSON lines on stdin",
    )
    add("--spool", metavar="NAME", help="read what this machine's Spool of that name has not sent")
    add("--spool-directory", metavar="DIR", help="that Spool's `directory`, if it has one")
    add("-o", "--output", metavar="FILE", help="write the page, or the chosen format, to this file")
    add("--format", choices=["text", "html", "json"], help="default: text, or html with -o")
    add("--since", type=_time_since, metavar="WHEN", help="a date in UTC, or a span such as 30d")
    add("--program", metavar="NAME", help="which program's runs (default: the one with the most)")
    return parser
