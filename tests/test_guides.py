"""Each guide, from its first block to its answer, under an agent and for a person at a terminal."""

import doctest
import re
import sys

import pytest
from support import (
    CLAUDE,
    ROOT,
    at_a_terminal,
    connections_to_workers,
    fetch,
    free_port,
    needs_linux,
    not_on_windows,
    run,
    serve_example_api,
    serve_workers,
)
from test_docs import STRICT, blocks

pytestmark = not_on_windows("the guides are for a POSIX shell")


@pytest.mark.parametrize("reader", ["an agent", "a person"])
@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/guides/*.md")), ids=lambda page: page.stem)
def test_a_guide_reaches_its_answer(page, reader, tmp_path):
    env, answers = STRICT | {"HOME": str(tmp_path)}, 0
    for language, code, expected in blocks(page):
        if language == "python":
            (tmp_path / re.match(r"# (\w+\.py)\n", code)[1]).write_text(code, "utf-8")
            continue
        command = ["sh", "-c", code.replace("8000", str(free_port()))]
        if reader == "an agent":
            output = run(*command, cwd=tmp_path, env=env | CLAUDE).stdout
        else:
            output = at_a_terminal(*command, cwd=tmp_path, env=env)
        if expected:
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(expected.strip(), output.strip(), flags), (
                output
            )
            answers += 1
    assert answers


def test_the_adapted_cli_prompts_and_spins_only_for_a_person(tmp_path):
    (_, code, _), *_ = blocks(ROOT / "docs/guides/adapt.md")
    (tmp_path / "deploy.py").write_text(code, "utf-8")
    command = [sys.executable, tmp_path / "deploy.py"]

    for_a_person = at_a_terminal(*command, env={"TERM": "xterm"}, typed=b"us\n")
    assert re.search("Region: .*Deploying.*deployed to us", for_a_person, re.DOTALL)

    agent = {"TERM": "xterm", "AGENT_TELEMETRY_AGENT": "codex"}
    assert "pass --region" in at_a_terminal(*command, env=agent, status=2)
    assert at_a_terminal(*command, "--region=us", env=agent) == "deployed to us\r\n"

    piped = at_a_terminal("sh", "-c", '"$@" --region=us >out', "sh", *command, cwd=tmp_path)
    assert "deployed" not in piped
    assert (tmp_path / "out").read_text() == "deployed to us\n"


def check_that_each_worker_reports_all_requests(server, path, metrics_path):
    with connections_to_workers(server, 2) as workers:
        for worker, times in zip(workers, (3, 4), strict=True):
            for _ in range(times):
                fetch(worker, path, {"User-Agent": "a/1 AI-Agent/codex"})
            fetch(worker, "/not-counted")  # By its answer, the last request has been counted.
        for worker in workers:
            metrics = fetch(worker, metrics_path)
            assert re.findall(r"^ai_agent_requests_total.* (.*)", metrics, re.MULTILINE) == ["7.0"]


@needs_linux("it asks the system which worker holds a connection")
def test_the_guides_api_counts_the_requests_of_two_workers(tmp_path):
    (_, code, _), *_ = blocks(ROOT / "docs/guides/servers.md")
    (tmp_path / "api.py").write_text(code, "utf-8")
    with serve_workers(tmp_path, "api:app", 2) as server:
        check_that_each_worker_reports_all_requests(server, "/v1/notes", "/metrics/")


@needs_linux("it asks the system which worker holds a connection")
def test_the_example_api_counts_the_requests_of_two_workers():
    with serve_example_api(workers=2) as server:
        check_that_each_worker_reports_all_requests(server, "/v1/apps/shop", "/metrics")
