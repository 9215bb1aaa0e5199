"""A small CLI that tells its API which agent runs it: python examples/api/cli.py [URL]"""

import sys

import httpx

from agent_telemetry.http import instrument

url = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000"
with httpx.Client(base_url=url, headers={"User-Agent": "example-cli/1.0"}) as client:
    instrument(client, hosts=[client.base_url.host])
    print(client.get("/v1/apps/shop").json())
