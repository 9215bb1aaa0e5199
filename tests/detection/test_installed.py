"""An agent's version, from packages that the test lays out on disk."""

import pytest

from agent_telemetry._detection import state
from agent_telemetry._detection.machine import installed


@pytest.fixture
def version(tmp_path, monkeypatch):
    """The version of an agent that runs from these paths, when those files exist."""
    monkeypatch.chdir(tmp_path)

    def read(agent, paths, files):
        for file in files:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text('{"name": "x", "version": "1.2.3"}')
        paths = [path.replace("~", tmp_path.as_posix()) for path in paths]
        return installed.installed_version(state.registry.entry(agent), paths)

    return read


@pytest.mark.parametrize(
    ("path", "packages"),
    [
        ("~/bin/aider", "lib/python3.12/site-packages"),
        ("~/Scripts/aider.exe", "Lib/site-packages"),
        ("~/a/site-packages/aider/main.py", "a/site-packages"),
        ("~/a/site-packages/b/site-packages/aider/main.py", "a/site-packages/b/site-packages"),
    ],
)
def test_a_python_agent_has_the_version_in_its_own_environment(version, path, packages):
    names = ["aider_chat-1.2.3.dist-info", "aider_chat-9", "aider_chat-x.dist-info", "7.dist-info"]
    assert (
        version("aider", ["~/else/where/sh", path], [f"{packages}/{n}" for n in names]) == "1.2.3"
    )


def test_a_native_program_in_a_wheel_has_the_wheels_version(version):
    program = "~/site-packages/deepseek_harness_runtime/runtime/program"
    files = ["site-packages/deepseek_harness_runtime_bin-0.2.1rc2.dist-info"]
    assert version("deepseek-harness", [program], files) == "0.2.1"


def test_a_conda_record_may_have_no_build_suffix(version):
    assert version("crush", ["~/bin/crush"], ["conda-meta/crush-1.2.3.json"]) == "1.2.3"


def test_a_relative_path_is_not_looked_up_from_our_own_folder(version):
    files = ["node_modules/cline/package.json"]
    assert version("cline", ["~/node_modules/cline/cli.js"], files) == "1.2.3"
    assert version("cline", ["node_modules/cline/cli.js"], files) is None


def test_an_agent_that_updates_itself_has_no_version_on_disk(version):
    folder = "node_modules/@github/copilot"
    assert version("github-copilot", [f"~/{folder}/a.js"], [f"{folder}/package.json"]) is None


@pytest.mark.parametrize(("padding", "expected"), [(8000, "1.0"), (17000, None)])
def test_only_the_start_of_a_manifest_is_read(version, tmp_path, padding, expected):
    (tmp_path / "node_modules/cline").mkdir(parents=True)
    (tmp_path / "node_modules/cline/package.json").write_text(" " * padding + '{"version":"1.0"}')
    assert version("cline", ["~/node_modules/cline/cli.js"], []) == expected


def test_only_the_start_of_a_folder_is_listed(version, monkeypatch):
    monkeypatch.setattr(installed, "MAX_FOLDER_ENTRIES", 0)
    assert version("crush", ["~/bin/crush"], ["conda-meta/crush-1.2.3-h1.json"]) is None


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (rb'{"folder": "C:\\", "version": "1.0"}', "1.0"),
        (b'{"name": "version", "version": "1.0"}', "1.0"),
        (b'{"a": {"b": {}}, "size": "7", "version": "1.0"}', "1.0"),
        (b'{"version": "1.0"', "1.0"),
        (b'{"version": "1.0', None),
        (b'{"name": "x", "version"', None),
    ],
)
def test_only_a_whole_top_level_version_counts(manifest, expected):
    assert installed.manifest_version(manifest) == expected
