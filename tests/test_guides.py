"""Each guide, from its first block to its answer, under an agent and for a person at a terminal."""

import re

import pytest
from support import CLAUDE, ROOT, at_a_terminal, free_port, not_on_windows, run
from test_docs import blocks

pytestmark = not_on_windows("the guides are for a POSIX shell")


@pytest.mark.parametrize("reader", ["an agent", "a person"])
@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/guides/*.md")), ids=lambda page: page.stem)
def test_a_guide_reaches_its_answer(page, reader, tmp_path):
    env, answers = {"HOME": str(tmp_path)}, 0
    for language, code, expected in blocks(page):
        if language == "python":
            (tmp_path / re.match(r"# (\w+\.py)\n", code)[1]).write_text(code, "utf-8")
            continue
        command = ["sh", "-c", code.replace("8000", str(free_port()))]
        if reader == "an agent":
            output = run(*command, cwd=tmp_path, env=env | CLAUDE).stdout
        else:
            output = at_a_terminal(*command, cwd=tmp_path, env=env)
        if expected:
            assert output.split() == expected.split()
            answers += 1
    assert answers
