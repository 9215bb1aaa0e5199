"""The Celery recipe of docs/http-recipes.md, with a real Redis and a worker of its own."""

import json
import os
import subprocess
import sys
from collections import Counter

import pytest
from known_runs import blocks
from programs import program
from support import CLAUDE, PATIENCE, TESTS, clean_env, eventually, python, serve, whole_lines

pytestmark = pytest.mark.backends

# A task with no caller follows a failure, which must not leave its own caller bound.
SENDER = """
from celery_tasks import work
from agent_telemetry.http import Caller, bind_caller

with bind_caller(Caller("codex", "agent", "1.2", "0123456789abcdef")):
    work.delay("retry")
    (work.si("first") | work.si("second")).delay()
with bind_caller(Caller(None, "interactive")):
    work.delay("person")
with bind_caller(Caller("cursor", "agent")):
    work.delay("raise")
work.delay("nobody")
"""


@pytest.mark.parametrize(("pool", "first"), [("prefork", "recipe"), ("threads", "instrumentor")])
def test_each_task_and_its_own_span_name_the_caller(pool, first, tmp_path):
    (recipe,) = blocks("python", "http-recipes.md", section="Celery")
    (tmp_path / "celery_callers.py").write_text(recipe, "utf-8")
    file = tmp_path / "spans.jsonl"

    def all_spans():
        spans = [json.loads(line) for line in whole_lines(file.read_text())]
        runs = [span for span in spans if span.get("celery.action") == "run"]
        return len(runs) >= 7 and (runs, [span["seen"] for span in spans if "seen" in span])

    redis = [program("redis-server", "redis-server"), "--bind", "127.0.0.1", "--port", "{port}"]
    with serve(*redis) as broker:
        paths = [clean_env()["PYTHONPATH"], str(TESTS / "backends"), str(tmp_path)]
        env = CLAUDE | {  # The agent that started the processes is nobody's caller.
            "PYTHONPATH": os.pathsep.join(paths),
            "BROKER": f"redis://127.0.0.1:{broker.port}",
            "SPANS": str(file),
            "FIRST": first,
        }
        celery = [sys.executable, "-m", "celery", "--app=celery_tasks", "worker", f"--pool={pool}"]
        flags = ["--concurrency=1", "--without-mingle", "--without-gossip"]
        worker = subprocess.Popen([*celery, *flags], env=clean_env(env), cwd=tmp_path)
        try:
            python(SENDER, env=env)
            runs, seen = eventually(all_spans)
        finally:
            worker.terminate()
            worker.wait(PATIENCE)

    assert sorted(seen) == [
        "first codex",
        "nobody None",
        "person None",
        "raise cursor",
        "retry codex",
        "retry codex",
        "second codex",
    ]
    keys = [f"ai_agent.caller.{key}" for key in ("name", "operator", "version", "conversation")]
    assert Counter(tuple(map(span.get, keys)) for span in runs) == {
        ("codex", "agent", "1.2", "0123456789abcdef"): 4,
        ("none", "interactive", None, None): 1,
        ("cursor", "agent", None, None): 1,
        (None, None, None, None): 1,
    }
