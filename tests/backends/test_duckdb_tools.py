"""The SQL of docs/queries.md, over the events of an instrumented MCP server."""

import sys

from known_runs import blocks
from support import TESTS, not_on_windows, run


@not_on_windows("DuckDB's queries are tested on POSIX only")
def test_calls_and_error_rate_by_agent_and_tool(tmp_path, monkeypatch):
    import duckdb  # Not at the top, so that it is not loaded where this test is skipped.

    monkeypatch.chdir(tmp_path)
    run(sys.executable, TESTS / "backends/known_tools.py")
    with open("tools.jsonl", "a") as file:
        file.write('{"event": "deployed", "ai_agent_caller_name": "codex"}\nnot JSON\n')
    (query,) = blocks("sql", section="MCP tool calls")
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        assert database.sql(query).fetchall() == [
            ("codex", "deploy", 4, 0, 0.5),
            ("claude-code", "deploy", 3, 1, 0.5),
            ("claude-code", "status", 1, 0, 0),
            ("codex", "other", 1, 0, 1),
            ("codex", "status", 1, 0, 0),
            ("none", "status", 1, 0, 0),
        ]
