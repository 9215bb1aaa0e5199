"""The command's arguments and exit status."""

from __future__ import annotations

import argparse
import difflib
import json
import sys
from collections.abc import Sequence

from .. import _state
from .._detection import OTHER, RANK, Detection
from .._detection.machine import examine, read_facts
from . import render
from .snapshot import WARNING, snapshot

# These feed other programs, which need them with or without an agent.
_FEEDS = {"otel": render.otel_attributes, "headers": render.headers}


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    if args.command == "agents":
        other_options = args.check is not None or args.explain or args.snapshot
        if other_options or args.minimum_confidence or args.format in _FEEDS:
            parser.error("agents takes only --format text or --format json")
        agents = sorted(_state.registry.agents.values(), key=lambda agent: agent.name)
        print(render.agents_json(agents) if args.format == "json" else render.agents_table(agents))
        return 0

    verdict = examine(_state.registry, args.minimum_confidence or "medium")
    found = verdict.detection
    if args.snapshot:
        print(json.dumps(snapshot(read_facts(_state.registry), found, _state.registry), indent=2))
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
    if spelling == "any":
        return bool(found)
    agent = _state.registry.find(spelling)
    name = agent.name if agent else spelling
    if agent is None and name not in (OTHER, *found.stack):
        nearest = difflib.get_close_matches(name.lower(), [*_state.registry.agents, "any"], 1, 0)
        parser.error(
            f"--check: no agent has that name. Did you mean {nearest[0]}? "
            "`agent-telemetry agents` lists them all"
        )
    return bool(found) and name in (found.agent, *found.stack)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="agent-telemetry",
        description="Say which AI coding agent, if any, runs this command.",
        epilog="Exit status: 0 when an agent is found, 1 when not, 2 for wrong usage.",
        allow_abbrev=False,
    )
    parser.add_argument("command", nargs="?", choices=["agents"], help="list the known agents")
    output = parser.add_mutually_exclusive_group()
    output.add_argument(
        "--format",
        choices=["text", "json", *_FEEDS],
        help="otel is a value for OTEL_RESOURCE_ATTRIBUTES, and headers is for `curl -H @-`",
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
    return parser
