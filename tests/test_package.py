"""The public names, the built wheel, and the examples."""

import ast
import graphlib
import importlib
import inspect
import json
import os
import pkgutil
import re
import sys
import typing
import venv
from pathlib import Path

import pytest
from support import CLAUDE, CLAUDE_FIELDS, ROOT, not_on_windows, run

import agent_telemetry as at
from agent_telemetry import http

OUTPUT = "prefix='ai_agent_', fields=None, detection=None"
RESOURCE = "prefix='ai_agent.', fields=None, detection=None"
MIDDLEWARE = "(app, *, counter=None, header_prefix='Fly')"
CALLER = "agent operator version conversation"
# A change to this table is one that users see, so it needs a line in the changelog.
PUBLIC = {
    "": {
        "AgentFilter": f"(*, {OUTPUT}, caller=False, conversation=False, patch_logging=True)",
        "Capabilities": "context_files skill_dirs",
        "Claim": "agent confidence source signal",
        "Detection": "agent vendor version mode headless confidence source signal operator stack "
        "claims corroborated ambiguous ci ci_provider interactive parent do_not_track "
        "surface sandboxed network_blocked",
        "Process": "name exe argv pid",
        "Spool": "(name, *, url=None, version=None, headers=None, format='otlp', enabled=True, "
        "directory=None, wait=2)",
        "capabilities": "(name=None)",
        "conversation_id": "()",
        "current": "()",
        "detect": "(environ=None, *, ancestors=None, tty=None, stderr_tty=None, "
        "minimum_confidence='medium')",
        "is_agent": "(name=None)",
        "is_agentic": "()",
        "known_agents": "()",
        "log_fields": f"(*, {OUTPUT})",
        "register": "(name, *, vendor=None, env=(), programs=(), version_env=None)",
        "track_run": "(name, *, emit, commands=(), prefix='ai_agent_', fields=None, "
        "details=False, mistakes=False)",
    },
    ".logging": {
        "AgentFilter": f"(*, {OUTPUT}, caller=False, conversation=False, patch_logging=True)"
    },
    ".structlog": {"AgentProcessor": f"(*, {OUTPUT}, caller=False, conversation=False)"},
    ".otel": {
        "AgentResourceDetector": f"(*, {RESOURCE})",
        "CallerSpanProcessor": "()",
        "agent_resource": f"(attributes=None, *, {RESOURCE})",
        "parent_trace_context": "()",
        "trace_run": "(name, *, commands=(), tracer_provider=None, details=False, mistakes=False)",
    },
    ".mcp": {
        "Caller": CALLER,
        "current_caller": "()",
        "instrument": "(server, *, emit=None, mistakes=False, header_prefix='Fly')",
    },
    ".testing": {"override": "(**fields)"},
    ".http": {
        "Caller": CALLER,
        "ServedRequest": "method template path status caller classification seconds",
        "bind_caller": "(caller)",
        "caller_headers": "(caller=None, *, header_prefix='Fly')",
        "classify_request": "(headers, *, header_prefix='Fly')",
        "classify_user_agent": "(user_agent)",
        "client_headers": "(detection=None, *, header_prefix='Fly', conversation=False)",
        "current_caller": "()",
        "identify_caller": "(headers, *, header_prefix='Fly')",
        "instrument": "(client, *, hosts, header_prefix='Fly', style='ai-agent', "
        "forward=False, conversation=False)",
        "parse_invoking_agent": "(user_agent, *, expected_product=None)",
        "tracked_route": "(method, template, path, prefixes)",
        "user_agent": "(base, detection=None, *, style='ai-agent')",
    },
    ".http.asgi": {"CallerMiddleware": MIDDLEWARE},
    ".http.wsgi": {"CallerMiddleware": MIDDLEWARE},
    ".http.django": {"CallerMiddleware": "(get_response)"},
    ".http.otel": {"RequestMetrics": "(prefixes, *, meter_provider=None)"},
    ".http.prometheus": {
        "RequestCounter": "(service, prefixes, *, style='ai-agent', registry=REGISTRY)"
    },
}


def shape(thing):
    if hasattr(thing, "_fields"):
        return " ".join(thing._fields)
    parameters = [
        p.replace(annotation=p.empty) for p in inspect.signature(thing).parameters.values()
    ]
    return re.sub("<.*CollectorRegistry.*>", "REGISTRY", str(inspect.Signature(parameters)))


@pytest.mark.parametrize("suffix", PUBLIC)
def test_public_names_and_signatures(suffix):
    module = importlib.import_module(f"agent_telemetry{suffix}")
    assert {name: shape(getattr(module, name)) for name in module.__all__} == PUBLIC[suffix]


def test_every_public_module_is_pinned():
    modules = {each.name for each in pkgutil.iter_modules(at.__path__, ".")}
    modules |= {each.name for each in pkgutil.iter_modules(http.__path__, ".http.")}
    public = {name for name in modules if "._" not in name} - {".auto", ".typing"}
    assert public == set(PUBLIC) - {""}, "pin the module's names in PUBLIC"


@pytest.mark.parametrize("suffix", PUBLIC)
def test_every_public_type_hint_resolves(suffix):
    module = importlib.import_module(f"agent_telemetry{suffix}")
    for thing in (getattr(module, name) for name in module.__all__):
        methods = inspect.getmembers(thing, inspect.isfunction) if inspect.isclass(thing) else []
        ours = [f for name, f in methods if f.__module__.startswith("agent_telemetry")]
        hints = [typing.get_type_hints(each) for each in (thing, *ours)]
        assert any(hints)
        if hasattr(thing, "_fields"):
            assert list(typing.get_type_hints(thing)) == list(thing._fields)


@pytest.mark.parametrize("suffix", PUBLIC)
def test_the_source_of_every_public_name_can_be_shown(suffix):
    module = importlib.import_module(f"agent_telemetry{suffix}")
    for name in module.__all__:
        assert re.search(rf"(class|def) {name}\b", inspect.getsource(getattr(module, name)))


def test_no_imports_form_a_circle():
    source, imports = Path(at.__file__).parent.parent, {}
    for path in source.glob("agent_telemetry/**/*.py"):
        *package, name = path.relative_to(source).with_suffix("").parts
        imports[".".join([*package, name]).removesuffix(".__init__")] = {
            ".".join([*package[: len(package) - node.level + 1], node.module or alias.name])
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
            if isinstance(node, ast.ImportFrom) and node.level
            for alias in node.names
        }
    assert len(imports) > 50
    graphlib.TopologicalSorter(imports).prepare()  # Raises CycleError, which names the circle.


def test_field_keys_and_header_names():
    assert at.log_fields() == CLAUDE_FIELDS
    assert list(http.client_headers(at.detect(CLAUDE | {"CI": "1"}))) == [
        "Fly-Client-Interactive",
        "Fly-Client-Parent",
        "Fly-Client-Agent",
        "Fly-Client-Agent-Source",
        "Fly-Client-CI",
    ]


def test_a_type_checker_sees_the_api_and_its_misuse(tmp_path):
    lines = [
        "import agent_telemetry as at",
        "name: str | None = at.detect({}, ancestors=[at.Process(name='a')]).agent",
        "at.AgentFilter(prefix='a_')",
        "at.curent()",
        "at.current().agent = 'codex'",
        "at.Process(cmdline=())",
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    done = run(sys.executable, "-m", "mypy", "--strict", "use.py", cwd=tmp_path, status=1)
    assert re.findall(r"use.py:(\d): error", done.stdout) == ["4", "5", "6"]


def test_the_wheel_works_alone_and_names_a_missing_extra(tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    venv.create(tmp_path / "env", symlinks=os.name == "posix")
    bare = tmp_path / "env" / ("bin/python" if os.name == "posix" else "Scripts/python.exe")
    (wheel,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "pip", "--python", bare, "install", "--no-deps", "--no-index", wheel)
    assert list(tmp_path.glob("env/**/site-packages/agent_telemetry/py.typed"))
    for pattern in ("_report/queries/*.sql", "_report/templates/*"):
        installed = tmp_path.glob(f"env/**/site-packages/agent_telemetry/{pattern}")
        in_source = (ROOT / "src/agent_telemetry").glob(pattern)
        assert {path.name for path in installed} == {path.name for path in in_source} != set()
    error = run(bare.with_name("agent-telemetry"), "report", "events.jsonl", status=1).stderr
    assert "agent-telemetry[report]" in error
    assert (
        "claude-code" in run(bare.with_name("agent-telemetry"), "--format=otel", env=CLAUDE).stdout
    )
    run(bare, "-c", "import agent_telemetry.structlog, agent_telemetry.http.asgi")
    for module, extra in [("otel", "otel"), ("http.prometheus", "prometheus")]:
        error = run(bare, "-c", f"import agent_telemetry.{module}", status=1).stderr.splitlines()[
            -1
        ]
        assert re.match(rf"ImportError: .*agent-telemetry\[{extra}\]", error)


def test_the_lowest_versions_tested_are_the_lowest_allowed():
    allowed = re.findall(r'"([a-z\d-]+)>=([\d.]+)[";]', (ROOT / "pyproject.toml").read_text())
    tested = dict(re.findall(r"(.+)==(.+)", (ROOT / "requirements/lowest.txt").read_text()))
    assert {name: version.removesuffix(".0") for name, version in tested.items()} == {
        name: version for name, version in allowed if name not in ("hatchling", "python")
    }


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    """Its home, and its temporary and working folder."""
    return tmp_path_factory.mktemp("demo")


@pytest.fixture(scope="module")
def demo(demo_folder):
    env = {"PYTHONUTF8": "1", "HOME": str(demo_folder), "TMPDIR": str(demo_folder)}
    return run(sys.executable, ROOT / "examples/demo.py", env=env, cwd=demo_folder).stdout


def test_the_demo_runs_the_three_examples(demo):
    real, simulated, *_ = demo.split("\n\n")
    assert "agent=none" in real
    heading, *lines = simulated.splitlines()
    assert "simulated" in heading
    outputs = dict(line.split(None, 1) for line in lines)
    assert list(outputs) == ["logging", "structlog", "otel"]
    assert json.loads(outputs["structlog"]).items() >= CLAUDE_FIELDS.items()
    assert "agent=claude-code version=2.1.358 mode=agent confidence=high" in outputs["logging"]
    assert "'ai_agent.name': 'claude-code'" in outputs["otel"]


@not_on_windows("the demo's person needs a pseudo-terminal")
def test_the_demo_ends_with_the_report_on_simulated_runs(demo, demo_folder):
    text = " ".join(demo.split())
    assert "The callers are simulated" in text
    assert "43 runs" in text
    assert re.search(r"Fix 1: `deploy --yes`.* 5 conversations.* `--region`.* Fix 2", text)
    assert text.endswith(str(demo_folder / "demo-report.html"))
    page = (demo_folder / "demo-report.html").read_text("utf-8")
    assert all(words in page for words in ("<svg", "--yes", "db migrate", "prompt"))


@not_on_windows("the demo's person needs a pseudo-terminal")
def test_the_demo_leaves_only_the_page_and_no_process(demo, demo_folder):
    from backends.example_user import processes_at_home_in

    assert [path.name for path in demo_folder.iterdir()] == ["demo-report.html"]
    # One that has let go of its lock may need a moment more to exit. An idle one stays for 15 s.
    for process in processes_at_home_in(demo_folder):
        process.wait(10)
