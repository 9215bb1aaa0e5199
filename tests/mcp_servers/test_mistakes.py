"""`mistakes=True`, on every kind of server. This file runs on mcp 1.2 too."""

import gc
import json
import logging
import weakref

import pytest
from mcp_mistakes import (
    HIGH_LEVEL,
    RELEASE,
    SDK2,
    answers,
    build,
    high_level,
    low_level,
    needs_fastmcp,
    sdk,
    verdict,
    watched,
)
from pydantic import Field

from agent_telemetry._runs import names
from agent_telemetry.mcp import _mistakes, instrument
from agent_telemetry.testing import override

# This file is the server's source, so it must not hold the canary as one word.
CANARY = "zq" + "canary"
each_high_level = pytest.mark.parametrize("kind", HIGH_LEVEL)

# Each call, with its verdict. `*` stands for what differs between the SDKs.
CALLS = [
    ("search", {"query": "a"}, "ok none none none"),
    ("search", {"query": "a", "count": "5"}, "ok none none none"),
    ("search", {"query": "a", "limit": 5}, "* unknown_argument limit *"),
    ("search", {"query": "a", "maxResults": 5}, "* unknown_argument maxResults *"),
    ("search", {"text": "a"}, "error unknown_argument text ValidationError"),
    ("search", {}, "error missing_argument query ValidationError"),
    ("search", {"query": "a", "count": "many"}, "error bad_value count ValidationError"),
    ("shelve", {}, "error missing_argument isbn ValidationError"),
    ("shelve", {"isbn": 1, "page": {}}, "error bad_value page ValidationError"),
    ("aliased", {"path": "a"}, "ok none none none"),
    ("aliased", {"file": "a", "fails": True}, "error none none KeyError"),
    ("with_context", {"query": "a"}, "ok none none none"),
    ("with_context", {}, "error missing_argument query ValidationError"),
    ("crashes", {}, "error none none KeyError"),
    ("validates", {"query": "a"}, "error none none ValidationError"),
    ("delegates", {"count": "many"}, "error none none ValidationError"),
    ("delegates", {"count": "many", "tool": "absent"}, "error none none *"),
    ("search", {"query": CANARY, "count": CANARY}, "error bad_value count ValidationError"),
    ("search", {"query": "a", CANARY: 1}, "* unknown_argument other *"),
    ("search", {"query": "a", f"max_{CANARY}": 1, "limit": 1}, "* unknown_argument limit *"),
    ("search", {"query": "a", "labels": {CANARY: "x"}}, "error bad_value labels ValidationError"),
    ("crashes", {"query": CANARY}, "error none none KeyError"),
]


@pytest.fixture(autouse=True)
def _no_logs():
    """The SDKs draw each traceback with rich, which takes most of a second."""
    logging.disable(logging.CRITICAL)
    yield
    logging.disable(logging.NOTSET)


def verdicts(server, *calls, **options):
    events = []
    answers(watched(server, events), *calls, **options)
    assert CANARY not in json.dumps(events)
    return [verdict(event) for event in events]


@each_high_level
def test_each_call_gets_its_verdict_and_the_same_answer(kind):
    events, calls = [], [call[:2] for call in CALLS]
    assert answers(build(kind, events), *calls) == answers(build(kind), *calls)
    assert CANARY not in json.dumps(events)
    for event, (*call, expected) in zip(events, CALLS, strict=True):
        pairs = zip(expected.split(), verdict(event).split(), strict=True)
        assert all(wanted in ("*", got) for wanted, got in pairs), (call, verdict(event))


def test_a_dropped_argument_is_a_mistake_in_a_call_that_succeeds():
    call = ("search", {"query": "a", "limit": 5})
    assert verdicts(build("official"), call) == ["ok unknown_argument limit none"]


@each_high_level
def test_an_alias_is_no_mistake(kind):
    events = []
    answers(build(kind, events), ("aliased", {"file": "a"}))
    # A parent has only the mounted tool's schema, which shows one alias.
    assert events[0]["tool_mistake"] == ("unknown" if kind == "mounted" else "none")


@pytest.mark.parametrize("kind", HIGH_LEVEL[:3])
def test_an_unknown_tool_is_named_only_in_known_words(kind):
    events = []
    answers(build(kind, events), ("list_files", {}), (CANARY, {}), ("get_isbn", {}))
    assert {(each["tool_name"], each["tool_mistake"]) for each in events} == {
        ("other", "unknown_tool")
    }
    # Until a client lists the tools, a parent does not know the words of a mounted tool.
    own_word = "other" if kind == "mounted" else "get_isbn"
    assert [each["tool_mistake_name"] for each in events] == ["list_files", "other", own_word]


@pytest.mark.parametrize("kind", HIGH_LEVEL[:2])
def test_an_argument_that_is_named_from_a_users_data_stays_private(kind):
    server = high_level(kind)

    @server.tool()
    def add_row(column: int = Field(alias=CANARY)) -> str:
        return "added"

    calls = [("add_row", sent) for sent in ({}, {CANARY: "x"}, {CANARY: 1, f"{CANARY}s": 1})]
    assert [each.split()[1:3] for each in verdicts(server, *calls)] == [
        ["missing_argument", "other"],
        ["bad_value", "other"],
        ["unknown_argument", "other"],
    ]


@pytest.mark.filterwarnings("ignore:Tool .anything.")
def test_the_official_sdk_passes_no_extra_argument_to_kwargs():
    server, received = high_level("official"), []

    @server.tool()
    def anything(**options) -> str:
        received.extend(options)
        return "done"

    [found] = verdicts(server, ("anything", {"options": "a", "limit": 1}))
    assert (found, received) == ("ok unknown_argument limit none", ["options"])


QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
SCHEMAS = {
    "plain": QUERY,
    "open": {**QUERY, "additionalProperties": True},
    "typed": {**QUERY, "additionalProperties": {"type": "integer"}},
    "composed": {**QUERY, "allOf": [{"properties": {"limit": {}}}]},
    "bare": {"type": "object"},
    "private": {"type": "object", "properties": {CANARY: {}}, "required": [CANARY]},
}
SEES_LOW_LEVEL_ERRORS = RELEASE >= (1, 10)


def test_a_low_level_server_is_judged_by_its_listing():
    extra = {"query": "a", "limit": 1}
    expected = [
        ("plain", {"query": "a"}, "ok none none"),
        ("plain", extra, "ok unknown_argument limit"),
        ("plain", {"query": "a", CANARY: 1}, "ok unknown_argument other"),
        ("plain", {}, "error missing_argument query"),
        ("private", {}, "error missing_argument other"),
        ("open", extra, "ok none none"),
        ("typed", extra, "ok none none"),
        ("composed", extra, "ok unknown none"),
        ("bare", extra, "ok unknown none"),
        ("bare", {}, "error unknown none"),
        ("list_files", {}, "error unknown_tool list_files"),
        (CANARY, {}, "error unknown_tool other"),
    ]
    calls = [each[:2] for each in expected]
    found = verdicts(low_level(SCHEMAS), *calls, lists=True)
    assert [each.rpartition(" ")[0] for each in found] == [each[2] for each in expected]
    assert found[-1].split()[-1] == ("KeyError" if SEES_LOW_LEVEL_ERRORS else "unknown")
    assert answers(watched(low_level(SCHEMAS), []), *calls) == answers(low_level(SCHEMAS), *calls)


def test_only_a_validating_sdk_knows_a_low_level_schema_before_a_listing():
    [found] = verdicts(low_level(SCHEMAS), ("plain", {"query": 5}))
    validates = SEES_LOW_LEVEL_ERRORS and not SDK2
    assert found == (
        "error bad_value query ValidationError" if validates else "ok unknown none none"
    )


@needs_fastmcp
def test_an_argument_that_the_hosts_middleware_takes_is_no_mistake():
    class TakeReason(sdk("fastmcp").server.middleware.Middleware):
        async def on_call_tool(self, context, call_next):
            del context.message.arguments["reason"]
            return await call_next(context)

    server = high_level("fastmcp")
    server.add_middleware(TakeReason())
    calls = [("search", {"query": "a", "reason": "b"}), ("search", {"query": "a"})]
    assert verdicts(server, *calls) == ["ok none none none", "error unknown none KeyError"]


@needs_fastmcp
def test_a_parent_and_its_child_each_report_the_mistake():
    in_child, parent = [], sdk("fastmcp").FastMCP("parent")
    parent.mount(watched(high_level("fastmcp"), in_child), namespace="books")
    in_parent = verdicts(parent, ("books_search", {"query": "a", "limit": 1}))
    expected = ["error unknown_argument limit ValidationError"]
    assert (in_parent, list(map(verdict, in_child))) == (expected, expected)


@needs_fastmcp
def test_a_proxy_does_not_vouch_for_a_failed_call():
    proxy = sdk("fastmcp").server.create_proxy(high_level("fastmcp"))
    calls = [("search", sent) for sent in ({"query": "a"}, {"query": "a", "count": "many"}, {})]
    found = [each.split()[1] for each in verdicts(proxy, *calls)]
    assert found == ["none", "unknown", "missing_argument"]


@needs_fastmcp
def test_a_transformed_tool_is_judged_by_its_new_names():
    # With fastmcp 4.1, which Python 3.10 gets, the old name's mistake is only `unknown`.
    pytest.importorskip("fastmcp", minversion="4.2")
    from fastmcp.server.transforms import ToolTransform
    from fastmcp.tools.tool_transform import ArgTransformConfig, ToolTransformConfig

    server = high_level("fastmcp")
    renamed = ToolTransformConfig(name="find", arguments={"query": ArgTransformConfig(name="text")})
    server.add_transform(ToolTransform({"search": renamed}))
    calls = [("find", sent) for sent in ({"text": "a"}, {"query": "a"}, {})]
    assert [each.split()[1:3] for each in verdicts(server, *calls)] == [
        ["none", "none"],
        ["unknown_argument", "query"],
        ["missing_argument", "text"],
    ]


def test_the_keys_come_only_with_the_option():
    events, call = [], ("search", {"query": "a"})
    server = instrument(build("official"), emit=events.append)
    answers(server, call)
    with override(agent=None):
        for options in ({"mistakes": True}, {"mistakes": True}, {}):
            instrument(server, **options)
        answers(server, call)
    before, after = events
    assert {key: after[key] for key in after.keys() - before.keys()} == {
        "tool_mistake": "none",
        "tool_mistake_name": "none",
        "tool_error": "none",
        "ai_agent_caller_version": "none",
        "ai_agent_caller_conversation": "none",
    }


def test_mistakes_need_somewhere_to_go():
    with pytest.raises(ValueError, match="mistakes=True needs emit"):
        instrument(build("official"), mistakes=True)


@each_high_level
def test_a_call_without_a_mistake_reads_no_source_and_no_words(kind, monkeypatch):
    reads, events = [], []
    monkeypatch.setattr(names, "_is_listed", reads.append)
    monkeypatch.setattr(names.ProgramNames, "_read_sources", lambda self: reads.append(self) or ())
    answers(build(kind, events), ("shelve", {"isbn": 1}), ("crashes", {}))
    assert (len(events), reads) == (2, [])


def test_the_cache_of_names_is_dropped_now_and_then(monkeypatch):
    monkeypatch.setattr(_mistakes, "_MISTAKES_PER_CACHE", 2)
    events = []
    server = watched(low_level(SCHEMAS), events)
    first = weakref.ref(server._agent_telemetry_observer.mistakes._program)
    answers(server, *[("plain", {})] * 3, lists=True)
    gc.collect()
    assert (first(), [each["tool_mistake_name"] for each in events]) == (None, ["query"] * 3)
