"""The report's time and memory on a million invented runs. It needs 3 GB in a temporary folder."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from timing import Row

from agent_telemetry._spool.formats import _attributes

RUNS, TURNS = 1_000_000, 3
INVENT = Path(__file__).parents[1] / "examples" / "invent_events.py"
REPORT = ("-m", "agent_telemetry", "report", "--format", "json")
# The count has a process of its own and two threads, as the report does.
COUNT = """import duckdb, sys
query = "SELECT count(DISTINCT event_id) FROM read_ndjson(?)"
duckdb.connect(config={"threads": 2}).execute(query, sys.argv[1:]).fetchall()"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # The peak of the process's resident memory.


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        large, small, otlp = (Path(folder, name) for name in ("large", "small", "otlp"))
        _cost(INVENT, str(RUNS), large)
        _cost(INVENT, str(RUNS // 10), small)
        turns = [
            (_cost(*REPORT, large), _cost("-c", COUNT, large), _cost(*REPORT, small))
            for _ in range(TURNS)
        ]
        # The best turn counts, since the time to read a large file varies widely.
        report, count, tenth = (min(costs) for costs in zip(*turns, strict=True))
        work = f"A report on {RUNS:,} runs"
        yield _time(work, "DuckDB counting the distinct events", report, count)
        yield _time(work, f"{RUNS // 10:,} runs", report, tenth)
        yield _memory(work, max(turn[0].megabytes for turn in turns), 1000)

        large.unlink()
        _write_otlp(small, otlp, copies=10)
        from_otlp = _cost(*REPORT, otlp)
        yield _time(f"{work} in OTLP lines", "flat lines", from_otlp, report)
        yield _memory(f"{work} in OTLP lines", from_otlp.megabytes, 1500)


def _cost(*arguments: str | Path) -> Cost:
    """What Python takes to run with these arguments."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"Python failed with {arguments}.")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_maxrss * unit / 1e6)


def _write_otlp(flat: Path, otlp: Path, copies: int) -> None:
    """Write the events as OTLP, 100 to a line. Each copy has ids and conversations of its own."""
    with flat.open() as lines, otlp.open("w") as output:
        while events := [json.loads(line) for line in islice(lines, 100)]:
            for event in events:
                for key in ("event_id", "run_id", "ai_agent_conversation"):
                    if event.get(key, "none") != "none":
                        event[key] = f"@{event[key][1:]}"
            records = [{"attributes": _attributes(event)} for event in events]
            request = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
            text = json.dumps(request, separators=(",", ":")) + "\n"
            output.writelines(text.replace("@", str(copy)) for copy in range(copies))


def _time(work: str, against: str, ours: Cost, theirs: Cost) -> Row:
    ratio = ours.seconds / theirs.seconds
    return work, against, f"{ours.seconds:.2f} s", f"{theirs.seconds:.2f} s", f"{ratio:.2f}"


def _memory(work: str, megabytes: float, budget: int) -> Row:
    ratio = f"{megabytes / budget:.2f}"
    return f"{work}: peak memory", "its budget", f"{megabytes:.0f} MB", f"{budget} MB", ratio
