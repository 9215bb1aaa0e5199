"""The table, the Spool, the query and the export of docs/queries.md, in a real ClickHouse."""

import json
import re
import shutil
import sys

import pytest
import requests
from example_user import SHIPIT, consenting_user
from known_runs import (
    ANSWERS,
    ANSWERS_OF_0_3_0,
    RUNS,
    answers_in,
    as_0_3_0_recorded,
    blocks,
    play,
    report_on,
    saved,
)
from support import TESTS, python, run, serve

TABLE, RANKING = blocks("sql", section="ClickHouse")
(RECIPE,) = blocks("python", section="ClickHouse")
(EXPORT,) = blocks("sh", section="ClickHouse")
DOCUMENTED_URL = "https://clickhouse.example.com"

# The server is not in UTC, so a time that is exported in the server's zone fails a test.
CONFIG = """
<yandex>
  <listen_host>127.0.0.1</listen_host>
  <timezone>Asia/Tokyo</timezone>
  <path>./</path>
  <mark_cache_size>10000000</mark_cache_size>
  <logger><console>1</console><level>warning</level></logger>
  <users_config>config.xml</users_config>
  <profiles><default/></profiles>
  <quotas><default/></quotas>
  <users><default>
    <password/><profile>default</profile><quota>default</quota>
    <networks><ip>127.0.0.1</ip></networks>
  </default></users>
</yandex>
"""


class ClickHouse:
    """A running server, and the ways in which the docs use it."""

    def __init__(self, url):
        self.url = url
        self.recipe = RECIPE.replace(DOCUMENTED_URL, url)
        self.insert_url = python(f"{self.recipe}print(spool._settings.url)")

    def ask(self, query):
        answer = requests.post(self.url, query)
        assert answer.ok, answer.text
        return [tuple(line.split("\t")) for line in answer.text.splitlines()]

    def insert(self, events):
        answer = requests.post(self.insert_url, "\n".join(map(json.dumps, events)))
        assert answer.ok, answer.text

    def export(self, folder):
        """Runs the docs' `curl`, and gives the file that the docs then open in the report."""
        download, arguments = EXPORT.replace(DOCUMENTED_URL, self.url).split("agent-telemetry")
        run("sh", "-ec", download, cwd=folder)
        return folder / arguments.split()[1]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    program = shutil.which("clickhouse-server")
    assert program, "clickhouse-server is not on PATH. .ci/run shows how to install it."
    config = tmp_path_factory.mktemp("clickhouse") / "config.xml"
    config.write_text(CONFIG)
    with serve(program, f"--config-file={config}", "--", "--http_port={port}") as running:
        yield ClickHouse(running.url)


@pytest.fixture
def clickhouse(server):
    """The server, with an empty table."""
    server.ask(TABLE)
    server.ask("SYSTEM STOP MERGES")  # Or ClickHouse might drop the repeats before a query can.
    yield server
    server.ask("DROP TABLE events")


@pytest.fixture(scope="module")
def unsent(server, tmp_path_factory):
    """A home whose spool holds the known runs, since there was no table when they ran."""
    with consenting_user(server.insert_url, "ndjson") as env:
        play(SHIPIT, env)
        return shutil.copytree(env["HOME"], tmp_path_factory.mktemp("unsent") / "home")


@pytest.fixture(scope="module")
def known_events(server, unsent):
    code = f"{server.recipe}import json; print(json.dumps(spool.pending()))"
    return json.loads(python(code, env={"HOME": str(unsent)}))


def test_the_table_has_every_key_that_the_report_reads():
    readers = pytest.importorskip("agent_telemetry._report.readers")
    columns = re.findall(r"\b([a-z_]+) [A-Z][a-z]", TABLE)
    assert sorted(columns) == sorted(readers.KEYS)


@pytest.mark.backends
def test_a_spools_runs_give_the_known_answers_despite_repeats(
    unsent, known_events, clickhouse, tmp_path
):
    # Each event is sent from two homes, as if the answer to its first delivery had been lost.
    for name in ("first", "second"):
        env = {"HOME": str(shutil.copytree(unsent, tmp_path / name))}
        assert python(f"{clickhouse.recipe}print(spool.flush(timeout=100))", env=env) == "0"
    counts = clickhouse.ask("SELECT count(), uniqExact(event_id) FROM events")
    assert counts == [(str(4 * len(RUNS)), str(2 * len(RUNS)))]

    assert clickhouse.ask(RANKING) == [tuple(map(str, row)) for row in ANSWERS["mistakes"]]
    report = report_on(clickhouse.export(tmp_path))
    assert answers_in(report) == ANSWERS
    assert report == report_on(saved(known_events, tmp_path))


@pytest.mark.backends
def test_runs_of_0_3_0_give_every_answer_but_the_mistakes(known_events, clickhouse, tmp_path):
    events = as_0_3_0_recorded(known_events)
    clickhouse.insert(events)
    assert clickhouse.ask(RANKING) == []
    report = report_on(clickhouse.export(tmp_path))
    assert answers_in(report) == ANSWERS_OF_0_3_0
    assert report["runs"]["with_mistakes_recorded"] == 0
    assert report == report_on(saved(events, tmp_path))


@pytest.mark.backends
def test_what_was_not_recorded_does_not_become_0(known_events, clickhouse, tmp_path):
    finish = next(event for event in known_events if event["event"] == "run_finished")
    keys = ("event", "event_id", "event_time", "run_id", "run_command", "ai_agent_name")
    clickhouse.insert([{key: finish[key] for key in keys}])
    numbers = "SELECT run_exit_code, run_duration_ms, run_help, tool_duration_ms FROM events"
    assert clickhouse.ask(numbers) == [(r"\N",) * 4]
    assert report_on(clickhouse.export(tmp_path))["runs"]["by_outcome"] == {"not_recorded": 1}


@pytest.mark.backends
def test_the_export_leaves_out_an_earlier_period(known_events, clickhouse, tmp_path):
    earlier = {"event_id": "earlier", "run_id": "earlier", "event_time": "2020-01-01T00:00:00Z"}
    clickhouse.insert([known_events[0] | earlier, *known_events])
    assert report_on(clickhouse.export(tmp_path))["runs"]["total"] == len(RUNS)


@pytest.mark.backends
def test_a_spools_tool_calls_give_the_same_answers_as_their_events(clickhouse, tmp_path):
    run(sys.executable, TESTS / "backends/known_tools.py", cwd=tmp_path)
    with consenting_user(clickhouse.insert_url, "ndjson") as env:
        sending = "import json\nfor line in open('tools.jsonl'): spool(json.loads(line))\n"
        code = f"{clickhouse.recipe}{sending}print(spool.flush(timeout=100))"
        assert python(code, env=env, cwd=tmp_path) == "0"

    calls = report_on(clickhouse.export(tmp_path))["tool_calls"]
    expected = report_on(tmp_path / "tools.jsonl")["tool_calls"]
    assert (calls["total"], calls["with_time"], len(calls["mistakes"])) == (11, 11, 1)
    for key in ("by_who", "by_outcome", "mistakes", "tools", "stalls"):
        assert calls[key] == expected[key]
