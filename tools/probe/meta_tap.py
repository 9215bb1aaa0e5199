"""Relays an MCP client's messages, and logs the keys of each tool call's `_meta`.

Values are left out, since Codex's can hold the paths of a workspace.
"""

import json
import sys

if __name__ == "__main__":
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if message.get("method") == "tools/call":
            with open(sys.argv[1], "a") as log:
                print(json.dumps(sorted(message["params"].get("_meta", {}))), file=log)
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()
