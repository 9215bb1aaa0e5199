"""The entry point: what it loads, and that it never harms the program."""

import textwrap

import pytest
from auto_support import BASE, LAUNCH, ON, needs_exec
from support import CLAUDE, python, run

from _agent_telemetry_start import _is_set
from agent_telemetry._text import FALSE_WORDS, is_set

START = "import sys, _agent_telemetry_start as entry; entry.start()\n"


@pytest.mark.parametrize("value", [*FALSE_WORDS, " OFF ", "1", "yes"])
def test_the_variable_is_read_like_every_other_flag(value, monkeypatch):
    monkeypatch.setenv("FLAG", value)
    assert _is_set("FLAG") == is_set(value)


def test_no_framework_or_client_is_imported():
    names = {"starlette", "fastapi", "flask", "django", "mcp", "fastmcp", "httpx", "requests"}
    env = ON | {"AGENT_TELEMETRY_FORWARD_HOSTS": "billing.invalid", "AGENT_TELEMETRY_DEBUG": "1"}
    assert python(f"{START}print({names} & set(sys.modules))", env=env) == "set()"


def test_a_second_start_adds_nothing():
    code = """
        import logging
        def hooks(): return [*sys.meta_path, logging.Logger.makeRecord]
        before = hooks()
        entry.start()
        print(hooks() == before, logging.root.filters)
    """
    assert python(START + textwrap.dedent(code), env=ON) == "True []"


@pytest.mark.parametrize("order", [1, -1])
def test_with_auto_the_logs_name_both_the_agent_and_the_caller(order):
    code = """
        import logging, structlog
        from agent_telemetry.http import Caller, bind_caller
        log = structlog.wrap_logger(structlog.ReturnLogger(), [lambda *given: ([given[2]], {})])
        with bind_caller(Caller("codex", "agent")):
            for keys in (log.info("paid"), vars(logging.root.makeRecord("", 1, "", 1, "", (), ()))):
                print(keys["ai_agent_name"], keys["ai_agent_caller_name"])
    """
    start = "".join([START, "import agent_telemetry.auto\n"][::order])
    shown = python(start + textwrap.dedent(code), env=ON | CLAUDE)
    assert shown.splitlines() == ["claude-code codex"] * 2


@needs_exec
@pytest.mark.parametrize("debug", ["0", "1"])
def test_a_malformed_list_forwards_nothing_and_stops_nothing(debug):
    hosts = "billing.invalid,https://canary.invalid/"
    env = BASE | ON | {"AGENT_TELEMETRY_FORWARD_HOSTS": hosts, "AGENT_TELEMETRY_DEBUG": debug}
    code = """
        import logging, httpx
        from agent_telemetry.http import Caller, bind_caller
        transport = httpx.MockTransport(lambda sent: httpx.Response(200, headers=sent.headers))
        with bind_caller(Caller("codex", "agent")):
            sent = httpx.Client(transport=transport).get("http://billing.invalid").headers
            record = logging.root.makeRecord("", 1, "", 1, "", (), None)
        print("Fly-Client-Agent" in sent, record.ai_agent_caller_name)
    """
    done = run(*LAUNCH, "-c", textwrap.dedent(code), env=env)
    assert done.stdout.split() == ["False", "codex"]
    assert ("AGENT_TELEMETRY_FORWARD_HOSTS" in done.stderr) == bool(done.stderr) == (debug == "1")
    assert "canary" not in done.stderr


def test_a_package_that_cannot_load_does_not_stop_later_entry_points():
    code = f"import sys; sys.modules['wrapt'] = None\n{START}print('goes on')"
    assert python(code, env=ON) == "goes on"


def test_a_framework_that_has_changed_still_imports(tmp_path):
    (tmp_path / "flask").mkdir()
    (tmp_path / "flask" / "app.py").write_text("")
    (tmp_path / "flask" / "__init__.py").write_text("")
    env = ON | {"PYTHONPATH": str(tmp_path), "AGENT_TELEMETRY_DEBUG": "1"}
    done = run(LAUNCH[1], "-c", f"{START}import flask.app", env=env)
    assert done.stderr.startswith("agent-telemetry: patching flask.app.Flask.wsgi_app: Attribute")


def test_a_provider_that_the_program_makes_names_the_caller():
    code = """
        from opentelemetry.sdk.trace import TracerProvider
        from agent_telemetry.http import Caller, bind_caller
        with bind_caller(Caller("codex", "agent")):
            span = TracerProvider().get_tracer("shop").start_span("work")
        print(span.attributes["ai_agent.caller.name"])
    """
    assert python(START + textwrap.dedent(code), env=ON) == "codex"


def test_instrument_hooks_in_afresh_if_the_program_has_rearranged_its_server():
    pytest.importorskip("mcp_types", reason="mcp 1 has no middleware")
    code = """
        from mcp.server.lowlevel.server import Server
        from agent_telemetry.mcp import instrument
        def theirs(ctx, call_next): ...
        server = Server("shop")
        server.middleware.insert(0, theirs)
        print([getattr(each, "__name__", "span") for each in instrument(server).middleware])
    """
    code = START + textwrap.dedent(code)
    assert python(code, env=ON) == python(code)
