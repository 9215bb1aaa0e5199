"""What a run records of real CLIs. Flask and sqlite-utils use Click, and pre-commit uses argparse.

The answers are model-labelled, from the message that each CLI prints. Each is written as
`command: outcome mistake name options`, without the words `none`.
"""

import json
import shlex
import subprocess
import sys

import pytest
from support import CLAUDE, PATIENCE, clean_env

# Runs a console script as its installed file would, and records the run if it is given a file.
LAUNCHER = """
import json, pathlib, sys
from importlib.metadata import entry_points
import agent_telemetry as at

events_file, *sys.argv = sys.argv[1:]
main = entry_points(group="console_scripts")[sys.argv[0]].load()
if events_file:
    keep_last = lambda event: pathlib.Path(events_file).write_text(json.dumps(event))
    main = at.track_run(sys.argv[0], emit=keep_last, mistakes=True)(main)
sys.exit(main())
"""
FLASK_APP = """
import flask
app = flask.Flask(__name__)
app.cli.command("zqcanary")(lambda: None)
"""
KEYS = ("run_outcome", "run_mistake", "run_mistake_name", "run_options")
ANSWERS = {
    "flask --app app routes -s rule": "routes: ok --app --sort",
    "flask routes --format=zqcanary": "routes: misuse unknown_option --format",
    "flask run --port zqcanary": "run: misuse bad_value --port",
    "flask serve": "other: misuse unknown_command serve",
    "flask zqcanary": "other: ok",  # The user's app declares this command.
    "sqlite-utils :memory: 'select 1' --csv": "query: ok --csv",  # `query` is the default command.
    "sqlite-utils create-table zqcanary.db": "create-table: misuse missing_value table",
    "sqlite-utils memory 'select zqcanary'": "memory: error",
    "sqlite-utils insert -h": "insert: help",
    "pre-commit sample-config": "sample-config: ok",
    "pre-commit list": "other: misuse unknown_command list",
    "pre-commit run --dry-run": "run: misuse unknown_option --dry-run",
    "pre-commit install -t zqcanary": "install: misuse bad_value --hook-type",
}


def launch(line, folder, events_file=""):
    """The exit code and the output of a command line."""
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, events_file, *shlex.split(line)],
        env=clean_env(CLAUDE | dict.fromkeys(("HOME", "USERPROFILE"), str(folder))),
        cwd=folder,
        input=b"",
        capture_output=True,
        timeout=PATIENCE,
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("line", ANSWERS)
def test_a_real_cli_behaves_the_same_and_its_event_is_right(line, tmp_path):
    (tmp_path / "app.py").write_text(FLASK_APP)
    events_file = tmp_path / "event.json"
    seen = launch(line, tmp_path, str(events_file))
    assert seen == launch(line, tmp_path)

    event = json.loads(events_file.read_text())
    words = [event[key] for key in KEYS if event[key] not in ("", "none")]
    assert f"{event['run_command']}: {' '.join(words)}" == ANSWERS[line]
    assert event["run_exit_code"] == seen[0]
    assert "zqcanary" not in str(event)
