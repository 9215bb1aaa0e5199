"""A queue for one worker, with no broker: each job is a file."""

import json
import os
import time
import uuid
from pathlib import Path

QUEUE = Path(os.environ["HOPS_FOLDER"], "queue")
QUEUE.mkdir(exist_ok=True)


def put(name, headers):
    draft = QUEUE / f"{time.time_ns()}-{uuid.uuid4()}"
    draft.write_text(json.dumps([name, headers]))
    draft.rename(draft.with_suffix(".job"))  # So that the worker never reads half a job.


def take_forever():
    while True:
        for job in sorted(QUEUE.glob("*.job")):
            yield json.loads(job.read_text())
            job.unlink()
        time.sleep(0.05)
