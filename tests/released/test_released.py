"""Holds today's code to each release. tools/pin_release.py writes the folders beside this file."""

import functools
import json
import re
import sys

import pins
import pytest
import test_docs
from support import not_on_windows

RELEASES = sorted(path.parent.name for path in pins.HERE.glob("*/surface.json"))


@functools.cache
def pinned(release, kind):
    return json.loads((pins.HERE / release / f"{kind}.json").read_text("utf-8"))


def each_pinned(kind):
    return [(release, name) for release in RELEASES for name in pinned(release, kind)]


def test_the_changelogs_releases_are_pinned():
    """All but the newest, which can be pinned only once it has a commit."""
    _, *earlier = re.findall(
        r"^## (\S+)", (test_docs.ROOT / "CHANGELOG.md").read_text("utf-8"), re.M
    )
    assert set(earlier) <= set(RELEASES)


def test_surface():
    today = pins.surface(sys.executable)
    faults = [f for r in RELEASES for f in pins.broken(pinned(r, "surface"), today, r)]
    assert not faults, "\n".join(faults)


@functools.cache
def used_today(release):
    return pins.use_pickles(sys.executable, pinned(release, "pickles"))


@pytest.mark.parametrize(("release", "name"), each_pinned("pickles"))
def test_a_pickle_loads_and_works(release, name):
    today = used_today(release)[name]
    assert "error" not in today, today["error"]
    assert pins.broken(pinned(release, "pickles")[name]["use"], today) == []


@pytest.fixture
def checkout(release, tmp_path):
    """The release's files, under their own names."""
    stored = pins.HERE / release / "files"
    for file in stored.rglob(f"*{pins.SUFFIX}"):
        target = tmp_path / file.relative_to(stored).with_suffix("")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.read_bytes())
    return tmp_path


NEEDS = {"demo.py": not_on_windows("the demo's person needs a pseudo-terminal")}
EXAMPLES = [pytest.param(r, name, marks=NEEDS.get(name, ())) for r, name in each_pinned("examples")]


@pytest.mark.parametrize(("release", "name"), EXAMPLES)
def test_an_example_prints_what_it_did(release, name, checkout):
    today = pins.example_words(sys.executable, checkout / "examples" / name)
    assert pins.broken(pinned(release, "examples")[name], today) == []


def blocks_that_only_a_release_has():
    """A block that today's docs or another release has word for word is run once, there."""
    seen = {block for page in test_docs.PAGES for block in test_docs.blocks(page)}
    for release in RELEASES:
        for page in sorted((pins.HERE / release).rglob(f"*.md{pins.SUFFIX}")):
            for index, block in enumerate(test_docs.blocks(page)):
                if block[0] == "python" and block not in seen:
                    seen.add(block)
                    yield pytest.param(page, index, id=f"{release}-{page.stem}-{index}")


@pytest.mark.parametrize(("page", "index"), list(blocks_that_only_a_release_has()))
def test_a_block_of_the_docs_prints_what_it_did(page, index, tmp_path):
    def allow_more_fields(output):  # In a printed record, such as Caller(agent='codex').
        return re.sub(r"(\b[A-Z]\w+\(\w+=[^()]*)\)", r"\1...)", output[0])

    text = re.sub(r"(?ms)^```text\n.*?^```", allow_more_fields, page.read_text("utf-8"))
    (tmp_path / "page.md").write_text(text, "utf-8")
    test_docs.test_block(tmp_path / "page.md", index, tmp_path)


@pytest.mark.parametrize(
    ("today", "fits"),
    [
        ({"positional": ["a", "b", "c"], "required": [], "defaults": {"b": "1", "c": "2"}}, True),
        ({"positional": ["b", "a"]}, False),
        ({"positional": ["a"]}, False),
        ({"required": ["a", "c"]}, False),
        ({"defaults": {"b": "2"}}, False),
        ({"defaults": {}}, False),
    ],
)
def test_only_growth_is_compatible(today, fits):
    before = {"positional": ["a", "b"], "required": ["a"], "defaults": {"b": "1"}}
    assert (pins.broken(before, before | today) == []) is fits
