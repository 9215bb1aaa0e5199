"""Runs the docs, under a simulated Claude Code and for a person at a terminal.

Every Python block runs, and so does a shell block that a `text` block follows. That `text` block
is the expected output, where `...` matches anything. A block that starts with `# name.ext` is
also saved under that name, for the later blocks of its page.
"""

import doctest
import os
import re
import subprocess
import sys

import agents_table
import pytest
import snapshot_share
from support import CLAUDE, ROOT, at_a_terminal, not_on_windows, run

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


NEEDS = {"sh": not_on_windows("the block is for a POSIX shell")}
RUNNABLE = [
    pytest.param(page, index, id=f"{page.stem}-{index}", marks=NEEDS.get(language, ()))
    for page in PAGES
    for index, (language, _, output) in enumerate(blocks(page))
    if language == "python" or (language == "sh" and output)
]


def prepare(page, index, tmp_path):
    """The block's command, its variables, and what it should print."""
    for _, code, _ in blocks(page)[: index + 1]:
        if named := re.match(r"# (\w+\.\w+)\n", code):
            (tmp_path / named[1]).write_text(code, "utf-8")
    language, code, expected = blocks(page)[index]
    if '"fork"' in code and not hasattr(os, "fork"):
        pytest.skip("Windows has no fork")
    if "from gunicorn" in code and sys.platform == "win32":
        pytest.skip("gunicorn does not run on Windows")
    if language == "sh":
        command = ["sh", "-ec", code]
    else:
        (tmp_path / "block.py").write_text(code, "utf-8")
        command = [sys.executable, "block.py"]
    env = {"HOME": str(tmp_path)}
    if re.search(r"Spool\([^#)]*url=", code):  # Nothing of ours listens there.
        env["DO_NOT_TRACK"] = "1"
    return command, env, expected


@not_on_windows("it needs a pseudo-terminal")
@pytest.mark.parametrize(("page", "index"), RUNNABLE)
def test_block_for_a_person(page, index, tmp_path):
    command, env, _ = prepare(page, index, tmp_path)
    typed = b"\n" if "click.prompt" in blocks(page)[index][1] else b"\x04"  # Enter, or Ctrl-D.
    assert "Traceback" not in at_a_terminal(*command, cwd=tmp_path, env=env, typed=typed)


@pytest.mark.parametrize(("page", "index"), RUNNABLE)
def test_block(page, index, tmp_path):
    command, env, expected = prepare(page, index, tmp_path)
    output = run(*command, cwd=tmp_path, env=CLAUDE | env, stderr=subprocess.STDOUT).stdout
    expected = expected.replace("\n...\n", "\n...")  # Such a line can also stand for no line.
    assert doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS), output


def test_the_table_of_agents_is_current():
    page = (ROOT / "docs/agents.md").read_text("utf-8")
    assert page == agents_table.page(), "run `make agents-page`"


def test_the_share_that_a_snapshot_hides_is_current():
    page = (ROOT / "docs/command-line.md").read_text("utf-8")
    assert snapshot_share.report() in page, "run `make agents-page`"


@pytest.mark.parametrize(
    "page", [*PAGES, *ROOT.glob("docs/guides/*.md")], ids=lambda page: page.stem
)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
