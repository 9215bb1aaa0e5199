"""fastmcp servers that are mounted in others, directly or through a proxy."""

import asyncio
import contextlib
import dataclasses
import itertools
import sys

import anyio
import pytest
import uvicorn
from mcp import types
from support import CLAUDE, PATIENCE, clean_env, free_port

from agent_telemetry.http import current_caller
from agent_telemetry.mcp import instrument

fastmcp = pytest.importorskip("fastmcp")

LEVELS = ("parent", "middle", "child")
CHOICES = [names for size in (1, 2, 3) for names in itertools.combinations(LEVELS, size)]

each_choice = pytest.mark.parametrize("chosen", CHOICES, ids="+".join)


def who() -> str:
    return "unbound" if current_caller() is None else current_caller().agent or "none"


def make_child():
    child = fastmcp.FastMCP("child")
    child.tool(who)
    child.prompt(who)
    child.resource("shop://who")(who)

    @child.tool
    def fails() -> str:
        raise ValueError("no")

    @child.tool
    async def asks_another() -> str:
        return (await child.call_tool("who")).content[0].text

    return child


def family(sinks, namespace=None, mounted_first=True):
    """Mount a child in a middle server in a parent, and instrument those that `sinks` names."""
    servers = {name: fastmcp.FastMCP(name) for name in LEVELS[:2]} | {"child": make_child()}

    def mount():
        servers["middle"].mount(servers["child"], namespace)
        servers["parent"].mount(servers["middle"], namespace)

    def instrument_twice():
        for name in [*sinks, *sinks]:
            instrument(servers[name], emit=sinks[name])

    for step in (mount, instrument_twice) if mounted_first else (instrument_twice, mount):
        step()
    return servers


def client_of(server, name="codex-mcp-client"):
    return fastmcp.Client(server, client_info=types.Implementation(name=name, version="1.2.3"))


async def answers(server, *tools, name="codex-mcp-client"):
    async with client_of(server, name) as client:
        await client.list_tools()
        results = [await client.call_tool(tool, raise_on_error=False) for tool in tools]
    return ["failed" if result.is_error else result.content[0].text for result in results]


def calls(events):
    return [(e["tool_name"], e["tool_outcome"], e["ai_agent_caller_name"]) for e in events]


@each_choice
@pytest.mark.parametrize(("namespace", "mounted_first"), [(None, True), ("n", False)])
def test_each_call_gives_one_event_from_the_outermost(chosen, namespace, mounted_first):
    events = []
    sinks = {name: events.append for name in chosen}  # noqa: C420 (each is a new object)
    servers = family(sinks, namespace, mounted_first)
    prefixes = dict(zip(LEVELS, ["n_n_", "n_", ""] if namespace else [""] * 3, strict=True))
    outcomes = {"who": "ok", "fails": "error", "asks_another": "ok"}
    tools = [prefixes["parent"] + tool for tool in outcomes]
    assert asyncio.run(answers(servers["parent"], *tools)) == ["codex", "failed", "codex"]
    prefix = prefixes[chosen[0]]
    assert calls(events) == [(prefix + tool, end, "codex") for tool, end in outcomes.items()]


@each_choice
def test_resources_and_prompts_have_the_caller_and_give_no_event(chosen):
    async def visit(server):
        async with client_of(server) as client:
            resource, prompt = (
                await client.read_resource("shop://who"),
                await client.get_prompt("who"),
            )
        return resource[0].text, prompt.messages[0].content.text

    events = []
    parent = family(dict.fromkeys(chosen, events.append))["parent"]
    assert (asyncio.run(visit(parent)), events) == (("codex", "codex"), [])


def test_a_parent_knows_a_mounted_tool_before_any_listing():
    async def visit(*tools):
        async with client_of(parent) as client:
            for tool in tools:  # A call that fails, since the client lists the tools after others.
                await client.call_tool_mcp(tool, {})

    events = []
    parent = family({"parent": events.append}, "n")["parent"]
    parent.mount(make_child(), "m", tool_names={"fails": "breaks"})
    asyncio.run(visit("n_n_fails", "m_breaks", "n_fails", "fails", "n_n_CANARY"))
    assert [event["tool_name"] for event in events] == ["n_n_fails", "m_breaks", *["other"] * 3]


def test_each_sink_gets_the_call_once_though_they_are_equal():
    @dataclasses.dataclass
    class Collector:
        events: list = dataclasses.field(default_factory=list)

        def __call__(self, event):
            self.events.append(event)

    first, second = Collector(), Collector()
    parent = family({"parent": first, "middle": second, "child": first})["parent"]
    asyncio.run(answers(parent, "asks_another"))
    assert calls(first.events) == calls(second.events) == [("asks_another", "ok", "codex")]


def test_a_parent_without_a_sink_leaves_the_event_to_the_child():
    events = []
    asyncio.run(answers(family({"parent": None, "child": events.append})["parent"], "who"))
    assert calls(events) == [("who", "ok", "codex")]


def test_a_mounted_server_still_serves_its_own_clients_and_its_host():
    events = []
    child = family({"child": events.append})["child"]
    assert asyncio.run(child.call_tool("who")).content[0].text == "unbound"
    assert asyncio.run(answers(child, "asks_another")) == ["codex"]
    assert calls(events) == [("asks_another", "ok", "codex")]


@pytest.mark.parametrize("chosen", [["child"], LEVELS], ids="+".join)
def test_a_cancelled_call(chosen):
    events, began = [], asyncio.Event()
    servers = family(dict.fromkeys(chosen, events.append))

    @servers["child"].tool
    async def waits() -> None:
        began.set()
        await anyio.sleep_forever()

    async def visit():
        async with client_of(servers["parent"]) as client:
            await client.list_tools()
            with anyio.fail_after(PATIENCE):
                task = asyncio.create_task(client.call_tool("waits"))
                await began.wait()
                task.cancel()
                while not events:
                    await anyio.sleep(0.01)

    asyncio.run(visit())
    assert calls(events) == [("waits", "cancelled", "codex")]


def test_a_round_that_asks_for_more_input_gives_no_event():
    events, rounds = [], []
    servers = family({"child": events.append})

    @servers["child"].tool
    def asks_first():
        rounds.append(who())
        return "done" if rounds[1:] else types.InputRequiredResult(request_state="asked")

    assert asyncio.run(answers(servers["parent"], "asks_first")) == ["done"]
    assert (rounds, calls(events)) == (["codex"] * 2, [("asks_first", "ok", "codex")])


def test_the_client_sees_the_same_with_and_without_us():
    async def visit(sinks):
        async with client_of(family(sinks, "n")["parent"]) as client:
            lists = (client.list_tools, client.list_prompts, client.list_resources)
            seen = [await each() for each in lists]
            return repr(seen + [await client.call_tool_mcp(t, {}) for t in ("n_n_fails", "no")])

    assert asyncio.run(visit(dict.fromkeys(LEVELS, [].append))) == asyncio.run(visit({}))


@contextlib.asynccontextmanager
async def in_memory(server):
    yield server


@contextlib.asynccontextmanager
async def over_http(server):
    port = free_port()
    host = uvicorn.Server(uvicorn.Config(server.http_app(), port=port, log_config=None))
    task = asyncio.create_task(host.serve())
    with anyio.fail_after(PATIENCE):
        while not host.started:
            await anyio.sleep(0.01)
    try:
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        host.should_exit = True
        await task


def test_on_stdio_this_processs_agent_is_the_caller(tmp_path):
    code = """if True:
        import fastmcp
        from agent_telemetry.http import current_caller
        from agent_telemetry.mcp import instrument
        parent, child = fastmcp.FastMCP("parent"), instrument(fastmcp.FastMCP("child"))
        child.tool(lambda: current_caller().agent, name="who")
        parent.mount(child)
        parent.run(show_banner=False)
    """
    transport = fastmcp.client.StdioTransport(
        sys.executable, ["-c", code], clean_env(CLAUDE), keep_alive=False, log_file=tmp_path / "log"
    )
    assert asyncio.run(answers(transport, "who", name="mcp")) == ["claude-code"]


def test_over_http_this_processs_agent_is_not_the_caller():
    async def visit():
        async with over_http(family({"child": None})["parent"]) as url:
            return [await answers(url, "who", name=name) for name in ("codex", "mcp")]

    assert asyncio.run(visit()) == [["codex"], ["none"]]


@pytest.mark.parametrize("transport", [in_memory, over_http])
@pytest.mark.parametrize("behind", ["child", "parent"])
@pytest.mark.parametrize("front_is_instrumented", [False, True])
def test_a_proxy_is_not_taken_for_this_processs_agent(transport, behind, front_is_instrumented):
    events, front_events, front = [], [], fastmcp.FastMCP("front")
    front.mount(fastmcp.server.create_proxy(family({"child": events.append})[behind]))
    if front_is_instrumented:
        instrument(front, emit=front_events.append)

    async def visit():
        async with transport(front) as address:
            return await answers(address, "who")

    assert asyncio.run(visit()) == ["none"]
    assert calls(events) == [("who", "ok", "none")]
    assert calls(front_events) == [("who", "ok", "codex")] * front_is_instrumented
