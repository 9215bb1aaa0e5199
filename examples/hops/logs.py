"""Each hop appends JSON lines to a file of its own. Nothing here knows of agents."""

import logging
import os
from pathlib import Path

from pythonjsonlogger.json import JsonFormatter


def json_logger(hop):
    handler = logging.FileHandler(Path(os.environ["HOPS_FOLDER"], f"{hop}.jsonl"), encoding="utf-8")
    handler.setFormatter(JsonFormatter(static_fields={"hop": hop}, timestamp=True))
    log = logging.getLogger(hop)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    return log
