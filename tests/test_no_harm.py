"""The promises of docs/safety.md."""

import ast
import logging
import os
import re
import shutil
import sys
import threading
import traceback
import zipapp
from pathlib import Path

import pytest
from support import (
    CLAUDE,
    WITH_TIMED_TREE,
    copy_package,
    namespace,
    needs_fork,
    needs_linux,
    not_on_windows,
    python,
    run,
)

import agent_telemetry as at
from agent_telemetry._detection import state
from agent_telemetry._guard import guard
from agent_telemetry._labels import log_keys
from agent_telemetry.structlog import AgentProcessor
from agent_telemetry.testing import override

# Forced, so that the answer is the same whatever the real ancestors are.
FORCED = WITH_TIMED_TREE | {"AGENT_TELEMETRY_AGENT": "v0"}
ANSWER = """
import agent_telemetry as at
from agent_telemetry._guard import guard
if (at.current().agent, guard.faults) != ("v0", []):
    raise SystemExit(3)
"""
THROUGH_PSUTIL = "import os, sys; sys.platform = 'darwin'"
LONGEST_VALUE = 32_000 if sys.platform == "win32" else 100_000  # Near what a variable can hold.
LOG_SET_UP = """
import logging, sys
logging.basicConfig(format="%(message)s %(ai_agent_name)s", stream=sys.stdout)
def add_ours():
    import agent_telemetry
    logging.root.addFilter(agent_telemetry.AgentFilter())
log = logging.getLogger("app").warning
"""


@pytest.mark.parametrize("flags", [["-I"], ["-OO"], ["-W", "error", "-X", "dev", "-bb"]])
def test_interpreter_flags(flags):
    assert python(ANSWER, *flags, env=FORCED) == ""


@pytest.mark.parametrize(
    "before",
    [
        "import os; os.closerange(0, 3)",
        "import sys; sys.stdin = sys.stdout = sys.stderr = None",
        "import sys; sys.stdout.close(); del sys.stdin",
        pytest.param(
            "import os, tempfile; os.chdir(folder := tempfile.mkdtemp()); os.rmdir(folder)",
            marks=not_on_windows("Windows does not delete a working folder"),
        ),
        f"{THROUGH_PSUTIL}; sys.modules['psutil'] = None",
    ],
    ids=["closed streams", "no streams", "closed files", "deleted folder", "psutil missing"],
)
def test_odd_hosts(before):
    assert python(before + ANSWER, env=FORCED) == ""


@pytest.mark.parametrize(
    "value",
    ["\udcff\udcfe", "9" * LONGEST_VALUE, "_/@" * (LONGEST_VALUE // 3)],
    ids=["undecodable", "digits", "separators"],
)
def test_odd_values(value):
    names = ["AI_AGENT", "AGENT", "CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_EXECPATH", "PS1"]
    assert python(ANSWER, env=FORCED | dict.fromkeys(names, value)) == ""


def test_ten_thousand_variables():
    assert python(ANSWER, env=FORCED | {f"V{index}": "x" for index in range(10_000)}) == ""


def test_a_psutil_that_warns_and_raises_loses_only_the_tree(tmp_path):
    (tmp_path / "psutil.py").write_text("import warnings; warnings.warn('old'); raise RuntimeError")
    assert python(THROUGH_PSUTIL + ANSWER, env=FORCED | {"PYTHONPATH": str(tmp_path)}) == ""


@needs_linux("hides /proc in a mount namespace")
def test_no_proc():
    script = 'mount -t tmpfs none /proc && exec "$0" -c "$1"'
    done = run(*namespace("--mount"), "sh", "-c", script, sys.executable, ANSWER, env=FORCED)
    assert done.stdout == done.stderr == ""


@needs_linux("names a program with bytes that only Linux allows")
def test_three_hundred_oddly_named_ancestors(tmp_path):
    shell = shutil.copy("/bin/sh", tmp_path / "\udce2\udc82) 1 (\n")
    (tmp_path / "down").write_text(
        'if [ $1 -gt 0 ]; then "$SH" "$0" $(($1 - 1)); else "$PY" -c "$CODE"; fi; exit $?'
    )
    count = "print(1 <= len(at._detection.state.read_ancestors(lambda _: True)) <= 128)"
    env = FORCED | {"SH": str(shell), "PY": sys.executable, "CODE": ANSWER + count}
    done = run(shell, tmp_path / "down", "300", env=env)
    assert (done.stdout, done.stderr) == ("True\n", "")


def test_a_zipapp_with_no_other_package(tmp_path):
    copy_package(tmp_path / "app")
    uses = "at.AgentFilter(), at.detect({}), at.log_fields(); print('pyz' in at.__file__)"
    (tmp_path / "app" / "__main__.py").write_text(ANSWER + uses)
    zipapp.create_archive(tmp_path / "app")
    done = run(sys.executable, "-S", tmp_path / "app.pyz", env=FORCED)
    assert (done.stdout, done.stderr) == ("True\n", "")


@needs_linux("lists what is opened in /proc")
def test_the_import_only_reads():
    code = """
        import os, sys, _thread
        events = []
        sys.addaudithook(lambda *event: events.append(event))
        import agent_telemetry
        opened = [args for name, args in events if name == "open"]
        print({name.partition(".")[0] for name, _ in events} & {"socket", "subprocess", "_thread"})
        print({name for name, _ in events if name.startswith("os.")} - {"os.listdir", "os.scandir"})
        print([flags for _, _, flags in opened if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)])
        print({os.path.basename(p) for p, *_ in opened if p.startswith("/proc")} - {"cmdline"})
    """
    assert python(code, "-B", env=FORCED).splitlines() == ["set()", "set()", "[]", "{'stat'}"]


@needs_linux("other systems load psutil")
def test_the_import_loads_no_module_but_our_own():
    code = f"""
        import os, sys, time
        sys.path.append({str(Path(at.__file__).parent.parent)!r})
        before = set(sys.modules)
        import agent_telemetry
        import agent_telemetry._detection.machine.installed
        import agent_telemetry._detection.decision.ordering
        print({{name.partition(".")[0] for name in set(sys.modules) - before}})
    """
    assert python(code, "-S", env=FORCED) == "{'agent_telemetry'}"


def test_a_run_with_no_agent_does_not_load_the_steps_that_weigh_one():
    code = """
        import sys, agent_telemetry
        steps = ("rules", "ordering", "details")
        folder = "agent_telemetry._detection.decision"
        print(*(step for step in steps if f"{folder}.{step}" in sys.modules))
    """
    assert (python(code), python(code, env=FORCED)) == ("", "rules details")


def test_the_log_outputs_load_no_costly_module_but_logging():
    code = f"""
        import logging, sys
        sys.path.append({str(Path(at.__file__).parent.parent)!r})
        before = set(sys.modules)
        from agent_telemetry import AgentFilter, log_fields, structlog
        AgentFilter(), log_fields(), structlog.AgentProcessor()
        print({{name.partition(".")[0] for name in set(sys.modules) - before}})
    """
    assert python(code, "-S") == "{'agent_telemetry'}"


def test_logging_across_threads():
    seen, logger = [], logging.Logger("threads")
    logger.addFilter(lambda r: seen.append((r.ai_agent_name, r.ai_agent_version)))
    logging.root.addFilter(at.AgentFilter())

    def log():
        for _ in range(500):
            logger.info("line")

    threads = [threading.Thread(target=log) for _ in range(8)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        with override(agent="codex", version="1"):
            logger.info("line")
    assert len(seen) >= 4000
    assert set(seen) <= {("claude-code", "2.1.358"), ("codex", "1")}


@needs_fork
def test_a_fork_in_mid_log():
    code = """
import os, threading
add_ours()
inside, resume, factory = threading.Event(), threading.Event(), logging.getLogRecordFactory()
def pausing(*args):
    if threading.current_thread() is not threading.main_thread():
        inside.set(); resume.wait()
    return factory(*args)
logging.setLogRecordFactory(pausing)
threading.Thread(target=log, args=["thread"]).start()
inside.wait()
if os.fork() == 0:
    log("child"); os._exit(0)
os.wait(); resume.set()
"""
    lines = python(LOG_SET_UP + code, "-Wignore::DeprecationWarning", env=CLAUDE).splitlines()
    assert lines == ["child claude-code", "thread claude-code"]


def test_reloading_keeps_one_wrapper():
    code = """
import importlib
add_ours()
wrapper = logging.Logger.makeRecord
for name in "agent_telemetry", "agent_telemetry.logging":
    importlib.reload(sys.modules[name]); log("reloaded")
for name in [name for name in sys.modules if name.startswith("agent_telemetry")]:
    del sys.modules[name]
add_ours()
from agent_telemetry.testing import override
with override(agent="codex"):
    log("imported again")
print(logging.Logger.makeRecord is wrapper)
"""
    lines = python(LOG_SET_UP + code, env=CLAUDE).splitlines()
    assert lines == [*["reloaded claude-code"] * 2, "imported again codex", "True"]


def test_logging_at_shutdown():
    code = """
import atexit
add_ours()
class Last:
    def __del__(self, log=log):
        log("finalizer")
last = Last()
atexit.register(log, "atexit")
"""
    assert python(LOG_SET_UP + code, env=CLAUDE) == "atexit claude-code\nfinalizer claude-code"


@pytest.mark.parametrize("order", ["add_ours(); add_theirs()", "add_theirs(); add_ours()"])
def test_beside_sentry_and_opentelemetry(order):
    code = f"""
import sentry_sdk
from opentelemetry.instrumentation.logging import LoggingInstrumentor
def show(crumb, hint):
    print("sentry", crumb["data"]["ai_agent_name"], "otelSpanID" in crumb["data"])
def add_theirs():
    from sentry_sdk.integrations.logging import LoggingIntegration
    sentry_sdk.init(before_breadcrumb=show, integrations=[LoggingIntegration()],
                    auto_enabling_integrations=False)
    LoggingInstrumentor().instrument(inject_trace_context=True)
{order}
log("both")
LoggingInstrumentor().uninstrument()
log("one")
"""
    assert python(LOG_SET_UP + code, env=CLAUDE).splitlines() == [
        "both claude-code",
        "sentry claude-code True",
        "one claude-code",
        "sentry claude-code False",
    ]


@needs_linux("ddtrace runs only in a network namespace")
@pytest.mark.parametrize("order", ["add_ours(); patch()", "patch(); add_ours()"])
def test_ddtrace_removes_its_own_patch_and_leaves_ours(order):
    code = f"""
from ddtrace.contrib.internal.logging.patch import patch, unpatch
def show():
    record = logging.root.makeRecord("app", 20, "", 0, "", (), None)
    print(record.ai_agent_name, hasattr(record, "dd.trace_id"))
{order}
show(); unpatch(); show(); patch(); show(); unpatch(); show()
"""
    switches = ("TRACE", "INSTRUMENTATION_TELEMETRY", "REMOTE_CONFIGURATION", "CRASHTRACKING")
    env = CLAUDE | {f"DD_{switch}_ENABLED": "false" for switch in switches}
    done = run(*namespace("--net"), sys.executable, "-c", LOG_SET_UP + code, env=env)
    assert done.stdout.splitlines() == ["claude-code True", "claude-code False"] * 2


def test_a_variable_that_another_thread_deletes_loses_nothing_else():
    code = """
        import os, agent_telemetry as at
        decode = os.environ.decodekey
        def deleting(key):  # It stands for a thread that runs between the listing and the read.
            os.environ.pop("PASSING", None)
            return decode(key)
        os.environ.decodekey = deleting
        print(at.detect().agent)
    """
    assert python(code, env=CLAUDE | {"PASSING": "1"}) == "claude-code"


def test_the_guard_keeps_a_fault_from_the_host_and_records_no_value(monkeypatch):
    def broken(*_):
        raise RuntimeError("CANARY")

    logging.root.addFilter(agent_filter := at.AgentFilter())
    monkeypatch.setattr(log_keys, "log_values", broken)
    monkeypatch.setattr(state, "resolve", broken)
    with override(agent="codex"):
        record = logging.root.makeRecord("app", 20, "", 0, "hello", (), None)
        assert agent_filter.filter(record)
        assert AgentProcessor()(None, "info", {"event": "hello"}) == {"event": "hello"}
        assert at.detect() == at.Detection()
    assert [fault.partition(",")[0] for fault in guard.faults] == ["RuntimeError in broken"] * 4
    guard.faults.clear()


@pytest.mark.parametrize("ending", [KeyboardInterrupt, SystemExit])
def test_an_ending_passes_the_guard_without_our_locals(monkeypatch, ending):
    def interrupted(*_):
        raise ending

    monkeypatch.setattr(
        "agent_telemetry._detection.decision.resolve.tree_clues", lambda *_, **__: interrupted()
    )
    monkeypatch.setattr(os, "environ", {"SECRET": "CANARY", "AGENT_TELEMETRY_PROCESS_TREE": "0"})
    with pytest.raises(ending) as caught:
        at.detect()
    frames = [frame.f_locals for frame, _ in traceback.walk_tb(caught.tb.tb_next)]
    assert len(frames) > 3
    assert "CANARY" not in repr(frames)


def test_whatever_catches_more_than_exception_raises_it_again():
    swallowing = [
        path.name
        for path in Path(at.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ExceptHandler)
        and (node.type is None or re.search("Base|Exit|Interrupt|Cancel", ast.unparse(node.type)))
        and ast.unparse(node.body[-1]) != "raise"
        and "throw" not in ast.unparse(node.body[-1])  # That raises it in the host's generator.
    ]
    # Both are our own command, which turns argparse's exit or Ctrl-C into its status.
    assert sorted(swallowing) == ["main.py", "report.py"]
