"""What tools/pin_release.py asks of a release, and the tests ask again of today's code."""

import json
import re
import subprocess
from pathlib import Path

from support import CLAUDE, run, serve

HERE = Path(__file__).parent
SUFFIX = ".txt"  # On each of a release's own files, so that no linter or test runner takes it up.
IN_A_CONVERSATION = CLAUDE | {"CLAUDE_CODE_SESSION_ID": "5b1f6c1e-8a53-4d0b-9c27-3e7a41d2f690"}
# Pickles are used under another agent than made them, so that a stale cache shows.
CODEX = {"AI_AGENT": "codex"}


def surface(python):
    return json.loads(run(python, HERE / "surface.py", env=IN_A_CONVERSATION).stdout)


def use_pickles(python, pickles):
    done = run(python, HERE / "pickles.py", "use", env=CODEX, input=json.dumps(pickles))
    return json.loads(done.stdout)


def example_words(python, example):
    """The words that an example prints, less those with a digit, which may be a time or an id."""
    options = {
        "env": CLAUDE | {"PYTHONUTF8": "1"},
        "stderr": subprocess.STDOUT,
        "encoding": "utf-8",
    }
    if example.name == "server.py":
        app = ["-m", "uvicorn", "--app-dir", example.parent, "--no-access-log", "server:app"]
        with serve(python, *app, "--port={port}") as server:
            output = run(python, example.with_name("cli.py"), server.url, **options).stdout
            output += " ".join(["", *server.lines("looked up"), *server.lines("span ")])
    else:
        arguments = ["build"] if example.name == "shipit.py" else []
        output = run(python, example, *arguments, **options).stdout
    words = re.findall(r"\w[\w.=-]*", output)
    return {word: True for word in sorted(words) if not re.search(r"\d", word)}


def broken(pinned, today, path=""):
    """Each way in which `today` is not `pinned` or a compatible growth of it.

    A dict may gain keys, and a list may grow at its end, but a `required` list may only shrink.
    """
    if path.endswith("/required"):
        return [f"{path}: {name} is new" for name in today if name not in pinned]
    if isinstance(pinned, list) and isinstance(today, list):
        pinned, today = dict(enumerate(pinned)), dict(enumerate(today))
    if not (isinstance(pinned, dict) and isinstance(today, dict)):
        return [] if pinned == today else [f"{path}: was {pinned!r}, is {today!r}"]
    faults = [f"{path}/{key}: is gone" for key in pinned if key not in today]
    for key in pinned:
        if key in today:
            faults += broken(pinned[key], today[key], f"{path}/{key}")
    return faults
