"""A service that knows nothing of agents. One variable, which run.py sets, names its callers."""

from fastapi import FastAPI
from logs import json_logger

log = json_logger("billing")
app = FastAPI()


@app.delete("/plans")
def cancel_plan(name: str):
    log.info("cancelled the plan of %s", name)
