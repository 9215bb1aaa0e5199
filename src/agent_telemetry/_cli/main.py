"""Parses the command's arguments, runs the command, and chooses its exit status."""

from __future__ import annotations

import argparse
import difflib
import errno
import io
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import TextIO

from .._detection import state
from .._records import OTHER, RANK, Detection
from . import render
from .snapshot import WARNING, package_version, snapshot

# These formats feed other programs, so they exit 0 with or without an agent.
_FEEDS = {"otel": render.otel_attributes, "headers": render.headers, "env": render.env_lines}

_CANNOT_WRITE = 74  # EX_IOERR in sysexits.h.
_CLOSED_PIPE = 141  # What a shell reports for a command that SIGPIPE ended.
_CLOSED_PIPE_ERRORS = (errno.EPIPE, errno.EINVAL)  # Windows gives EINVAL.


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, write its output, and return the exit status."""
    arguments, terminal = list(sys.argv[1:] if argv is None else argv), sys.stderr
    # The output is gathered first, because argparse hides a failed write, and because both it and
    # `print` fall back on the other stream when one is closed.
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        try:
            is_report = arguments[:1] == ["report"]
            status = _report(arguments[1:], terminal) if is_report else _run(arguments)
        except SystemExit as stop:
            status = int(stop.code or 0)
    message = errors.getvalue()
    failure = _write(output.getvalue(), sys.stdout)
    if failure and failure.errno in _CLOSED_PIPE_ERRORS:
        return _CLOSED_PIPE
    if failure:
        status = _CANNOT_WRITE
        message = f"agent-telemetry: cannot write the output: {failure.strerror}"
    _write(message, sys.stderr)
    return status


def _write(text: str, stream: TextIO | None) -> OSError | None:
    """Write the text to the stream, and return the error if the write failed.

    The stream is None if it was already closed when Python started.
    """
    if text and stream is not None:
        try:
            # An unbuffered stream ignores a partial write. `print` writes the last newline
            # separately, which then fails.
            print(text.removesuffix("\n"), file=stream, flush=True)
        except OSError as failure:
            with suppress(OSError):
                stream.close()  # Or Python would try again at exit, and complain.
            return failure
    return None


def _report(argv: Sequence[str], terminal: TextIO | None) -> int:
    from .report import run_report  # Loaded on first use, since no other command needs it.

    return run_report(argv, terminal)


def _run(argv: Sequence[str]) -> int:
    """Do what the arguments ask, print the result, and return the exit status."""
    parser = _parser()
    args = parser.parse_args(argv)
    if args.version:
        print(parser.prog, package_version() or "unknown")
        return 0
    if args.command == "report":
        parser.error("report must come first, as in: agent-telemetry report events.jsonl")
    if args.command == "agents":
        other_options = args.check is not None or args.explain or args.snapshot
        if other_options or args.minimum_confidence or args.format in _FEEDS:
            parser.error("agents takes only --format text or --format json")
        agents = sorted(state.registry.agents.values(), key=lambda agent: agent.name)
        print(render.agents_json(agents) if args.format == "json" else render.agents_table(agents))
        return 0

    verdict = state.examine(state.registry, args.minimum_confidence or "medium")
    found = verdict.detection
    if args.snapshot:
        print(json.dumps(snapshot(verdict.evidence.readings, found, state.registry), indent=2))
        print(WARNING, file=sys.stderr)
        return 0
    if args.check is not None:
        return 0 if _check(args.check, found, parser) else 1
    if args.format in _FEEDS:
        if text := _FEEDS[args.format](found):
            print(text)
        return 0
    if args.explain:
        print(render.explanation(verdict))
    else:
        print(render.detection_json(found) if args.format == "json" else render.line(found))
    return 0 if found else 1


def _check(spelling: str, found: Detection, parser: argparse.ArgumentParser) -> bool:
    """Answer `--check`: whether the named agent, or `any` agent, was found.

    An unknown name is a usage error, whose message suggests the nearest known name.
    """
    if spelling == "any":
        return bool(found)
    agent = state.registry.find(spelling)
    name = agent.name if agent else spelling
    if agent is None and name not in (OTHER, *found.stack):
        nearest = difflib.get_close_matches(name.lower(), [*state.registry.agents, "any"], 1, 0)
        parser.error(
            f"--check: no agent has that name. Did you mean {nearest[0]}? "
            "`agent-telemetry agents` lists them all"
        )
    return bool(found) and name in (found.agent, *found.stack)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="agent-telemetry",
        description="Say which AI coding agent, if any, runs this command.",
        epilog=(
            "Exit status: 0 when an agent is found, 1 when not, 2 for wrong usage, "
            f"{_CANNOT_WRITE} when the output cannot be written, {_CLOSED_PIPE} on a closed pipe."
        ),
        allow_abbrev=False,
    )
    parser.add_argument(
        "command",
        nargs="?",
        choices=["agents", "report"],
        help="list the known agents, or say from events what to fix (see `report --help`)",
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument(
        "--format",
        choices=["text", "json", *_FEEDS],
        help=(
            "otel is a value for OTEL_RESOURCE_ATTRIBUTES, headers is for `curl -H @-`, "
            "and env carries the answer into a container or over ssh"
        ),
    )
    output.add_argument(
        "--check", metavar="NAME", help="print nothing; exit 0 under that agent, or under `any`"
    )
    output.add_argument("--explain", action="store_true", help="show every claim and its fate")
    output.add_argument("--snapshot", action="store_true", help="print a case for a bug report")
    parser.add_argument(
        "--minimum-confidence",
        choices=list(RANK),
        help="count an answer below this as no agent (default: medium)",
    )
    parser.add_argument("--version", action="store_true", help="print this package's version")
    return parser
