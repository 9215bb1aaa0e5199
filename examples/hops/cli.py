"""A first hop, which an agent runs in its shell: cli.py delete NAME"""

import argparse
import os

import requests
from logs import json_logger

from agent_telemetry import AgentFilter
from agent_telemetry.http import instrument
from agent_telemetry.otel import trace_run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("command", choices=["delete"])
parser.add_argument("name")

# A CLI has no caller. The agent and the conversation are its own.
log = json_logger("cli")
log.addFilter(AgentFilter(fields=["name", "operator", "conversation"]))
api = instrument(requests.Session(), hosts=["127.0.0.1"], conversation=True)

with trace_run("cli", commands=["delete"]):
    name = parser.parse_args().name  # Inside the block, so that a usage error is a run too.
    log.info("asked to delete %s", name)
    api.delete(f"{os.environ['HOPS_API']}/apps", params={"name": name}).raise_for_status()
    print("deleted", name)
