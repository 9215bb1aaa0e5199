"""Runs the docs, under a simulated Claude Code.

Every Python block runs, and so does a shell block that a `text` block follows. That `text` block
is the expected output, where `...` matches anything. A block that starts with `# name.ext` is
also saved under that name, for the later blocks of its page. If the next block is a shell block
that runs that file, it runs only there, with its arguments.

A block that asks who is running it also runs for a person at a terminal.

Telemetry stays on, and goes to a server of the test's. A block fails if it causes a
DeprecationWarning, or turns to a host other than loopback.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import agents_table
import pytest
from support import CLAUDE, ROOT, TESTS, at_a_terminal, clean_env, not_on_windows, run

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)
# The backends that the docs send to. A test puts a server of its own in their place.
BACKEND = re.compile(r"http://localhost:4318|https://clickhouse\.example\.com")
STRICT = {
    "PYTHONWARNINGS": "error::DeprecationWarning",
    "PYTHONPATH": os.pathsep.join([str(TESTS / "loopback_only"), clean_env()["PYTHONPATH"]]),
}
# The tests' own environment is a release behind, to match OpenTelemetry's instrumentations.
NEWEST_OTEL = ROOT / ".venv-otel-newest/bin/python"
# A block that holds one of these texts runs in another environment. The Makefile says why.
OTHER_PYTHONS = {
    "opentelemetry.sdk.logs": NEWEST_OTEL,
    "import logfire": ROOT / ".venv-otel-newest/logfire/bin/python",
}


def needs(python):
    is_missing = sys.platform == "win32" or not python.exists()
    return pytest.mark.skipif(is_missing, reason="`make test` makes this environment")


def other_python(code):
    return next((python for text, python in OTHER_PYTHONS.items() if text in code), None)


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


def uses_another_library(code):
    imported = set(re.findall(r"^(?:from|import) (\w+)", code, re.MULTILINE))
    others = imported - sys.stdlib_module_names - {"agent_telemetry"}
    return bool(others) or "opentelemetry-instrument " in code


def branches_on_a_terminal(page, index):
    return re.search(r"is_agent\(|isatty|click\.prompt|--check ", blocks(page)[index][1])


def runnable(page):
    found = [*blocks(page), ("", "", "")]
    for index, (language, code, output) in enumerate(found[:-1]):
        named = re.match(r"# (\w+\.py)\n", code)
        _, next_code, next_output = found[index + 1]
        is_run_next = named and next_output and f"python {named[1]} " in next_code
        if language == "sh" and output:
            marks = [not_on_windows("the block is for a POSIX shell")]
        elif language == "python" and (output or not is_run_next):
            marks = [needs(python)] if (python := other_python(code)) else []
        else:
            continue
        if page.name != "README.md" and uses_another_library(code):
            marks.append(pytest.mark.other_library)
        yield pytest.param(page, index, id=f"{page.stem}-{index}", marks=marks)


RUNNABLE = [block for page in PAGES for block in runnable(page)]
FOR_A_PERSON = [block for block in RUNNABLE if branches_on_a_terminal(*block.values)]


class AcceptsAnything(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


@pytest.fixture(scope="module")
def backend():
    with ThreadingHTTPServer(("127.0.0.1", 0), AcceptsAnything) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def env(tmp_path):
    home = tmp_path / "home"
    home.mkdir(0o700)
    yield STRICT | {"HOME": str(home), "LOCALAPPDATA": str(home)}
    shutil.rmtree(home, ignore_errors=True)  # A sender ends when its folder has gone.


def sending_to(backend, code):
    """Points the code at the test's backend, and checks that every URL in it is on loopback.

    The check is needed because a sender runs without the audit hook that blocks other hosts.
    """
    code = BACKEND.sub(backend, code)
    assert set(re.findall(r"https?://(?:\w+@)?([\w.-]+)", code)) <= {"127.0.0.1"}
    return code


def prepare(page, index, tmp_path, backend):
    """Writes the files that a block needs, and returns its command and its expected output."""
    for _, code, _ in blocks(page)[: index + 1]:
        if named := re.match(r"# (\w+\.\w+)\n", code):
            (tmp_path / named[1]).write_text(sending_to(backend, code), "utf-8")
    language, code, expected = blocks(page)[index]
    code = sending_to(backend, code)
    if '"fork"' in code and not hasattr(os, "fork"):
        pytest.skip("Windows has no fork")
    if "from gunicorn" in code and sys.platform == "win32":
        pytest.skip("gunicorn does not run on Windows")
    if language == "sh":
        command = ["sh", "-ec", code]
    else:
        (tmp_path / "block.py").write_text(code, "utf-8")
        command = [other_python(code) or sys.executable, "block.py"]
    return command, expected


@not_on_windows("it needs a pseudo-terminal")
@pytest.mark.parametrize(("page", "index"), FOR_A_PERSON)
def test_block_for_a_person(page, index, tmp_path, backend, env):
    command, _ = prepare(page, index, tmp_path, backend)
    typed = b"\n" if "click.prompt" in blocks(page)[index][1] else b"\x04"  # Enter, or Ctrl-D.
    assert "Traceback" not in at_a_terminal(*command, cwd=tmp_path, env=env, typed=typed)


@pytest.mark.parametrize(("page", "index"), RUNNABLE)
def test_block(page, index, tmp_path, backend, env):
    command, expected = prepare(page, index, tmp_path, backend)
    output = run(*command, cwd=tmp_path, env=CLAUDE | env, stderr=subprocess.STDOUT).stdout
    expected = expected.replace("\n...\n", "\n...")  # Such a line can also stand for no line.
    assert doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS), output


@needs(NEWEST_OTEL)
def test_nothing_imports_what_the_newest_opentelemetry_deprecates():
    files = [*PAGES, *ROOT.glob("docs/guides/*.md"), *ROOT.glob("examples/**/*.py")]
    api_or_sdk = re.compile(r"^from opentelemetry(?!\.exporter|\.instrumentation).*", re.MULTILINE)
    imports = {line for file in files for line in api_or_sdk.findall(file.read_text("utf-8"))}
    assert imports
    run(NEWEST_OTEL, "-c", "\n".join(sorted(imports)), env=STRICT)


def test_the_table_of_agents_is_current():
    page = (ROOT / "docs/agents.md").read_text("utf-8")
    assert page == agents_table.page(), "run `make agents-page`"


def test_links_lead_somewhere():
    """Checks the README, since `make docs` checks the links of all the other pages."""
    for target in re.findall(r"\]\((?!http)([^)#]+)", (ROOT / "README.md").read_text("utf-8")):
        assert (ROOT / target).exists(), target
