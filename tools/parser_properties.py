"""Properties that each parser must have for any input. The fuzzer and the tests run them."""

import re

import agent_telemetry as at
from agent_telemetry import http
from agent_telemetry._detection import state
from agent_telemetry._detection.decision.ancestors import arguments_matter
from agent_telemetry._detection.machine.installed import manifest_version
from agent_telemetry._detection.machine.proc import as_text, parse_cmdline, parse_stat
from agent_telemetry._detection.machine.psutil_tree import clean_arguments
from agent_telemetry._guard import guard
from agent_telemetry._text import parse_version

VERSION = re.compile(r"[0-9]{1,5}(\.[0-9]{1,5}){0,2}")
NAMES = {None, "other", *at.known_agents()}
OPERATORS = {"ci", "agent", "interactive", "automated_unattributed", "uninstrumented"}


def _is_bounded(found: at.Detection) -> bool:
    """Whether a detection holds only known values, and caused no internal error."""
    return (
        {found.agent, *found.stack, *(claim.agent for claim in found.claims)} <= NAMES
        and found.mode in (None, "agent", "harness")
        and (found.version is None or bool(VERSION.fullmatch(found.version)))
        and (not found.stack or found.stack[-1] == found.agent)
        and not guard.faults
    )


def declaration(data: bytes) -> None:
    variables = ("AI_AGENT", "AGENT", "AGENT_TELEMETRY_AGENT", "FLY_INVOKED_BY", "CI", "CLAUDECODE")
    environ = dict(zip(variables, as_text(data).split("\0"), strict=False))
    assert _is_bounded(at.detect(environ, tty=len(data) % 2 == 0))
    named = at.detect(environ | {"AGENT_TELEMETRY_DECLARED_NAMES": "1"}).agent
    assert named is None or re.fullmatch("[a-z0-9][a-z0-9-]{0,63}", named)


def version(data: bytes) -> None:
    for found in (parse_version(as_text(data)), manifest_version(data)):
        assert found is None or (VERSION.fullmatch(found) and parse_version(found) == found)


def proc_record(data: bytes) -> None:
    _, parent = parse_stat(data)
    assert parent is None or parent >= 0
    # The kernel puts any name between the brackets, and it must come back whole.
    assert parse_stat(b"7 (" + data + b") S 42 7 7 0") == (as_text(data), 42)
    name, exe, *argv = [*parse_cmdline(data), "", ""]
    process = at.Process(name, exe, clean_arguments(argv), 7)
    arguments_matter(process, state.registry)
    assert _is_bounded(at.detect({}, ancestors=[process]))


def user_agent(data: bytes) -> None:
    names = ("User-Agent", "Fly-Client-Interactive", "Fly-Client-Agent", "Fly-Client-CI")
    for text in (data.decode("latin-1"), as_text(data)):
        headers = dict(zip(names, text.split("\0"), strict=False))
        caller = http.identify_caller(headers)
        assert caller.agent in NAMES
        assert caller.operator in OPERATORS
        assert http.classify_request(headers).operator in OPERATORS
        http.classify_user_agent(text)
        strict = http.parse_invoking_agent(text)
        assert strict is None or _is_bounded(strict)


PROPERTIES = {check.__name__: check for check in (declaration, version, proc_record, user_agent)}
WORDS = [
    *(
        "claude-code",
        "codex",
        "amp",
        "goose",
        "v0",
        "_2-1-358",
        "_agent",
        "harness",
        "@",
        "/",
        "\0",
    ),
    *("true", "none", "v1.2.3", "-beta", '{"version": "', '"}', "\\", ") S 1", "node", "python3"),
    *("/node_modules/", "@openai/", "/bin/", "-m", "-p", "exec", "--", "AI-Agent/", "agent=", " "),
    *("(interactive=", "Claude-User", "GeminiCLI-", "cursor-", "\u212a", "\u0663", ";", ")"),
]
