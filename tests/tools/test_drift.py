"""`make drift`, with the real npm, pip and namespaces, on packages from a registry on loopback."""

import functools
import importlib
import io
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from drift import agents, libraries, ours, peers, releases
from probe import install, scenarios
from probe.recipes import Recipe
from probe.recorder import record
from probe.runner import run
from support import needs_linux

pytestmark = [
    needs_linux("the probe needs Linux's namespaces"),
    pytest.mark.skipif(sys.version_info < (3, 11), reason="it reads TOML with tomllib"),
]

# The version of this one is read from its package, and so is in no recording.
RECIPE = Recipe("gemini-cli", "npm", "@google/gemini-cli", "1.0.0", ["gemini", "$COMMAND"], {})
VARIABLES = {"GEMINI_CLI": "1", "GEMINI_CLI_IN_SHELL": "1", "GEMINI_COLOUR": "blue"}
AGENT = """#!/usr/bin/env node
const env = {...process.env, ...%s};
%s
require("child_process").execSync(process.argv[2], {env});
"""
HIDE_VERSION = "require('fs').writeFileSync(__dirname + '/package.json', '{}');"
PEER = peers.Peer("pypi", "client-signals", peers.read_client_signals)
KNOWN = {"agent": "codex", "env": "CODEX_THREAD_ID"}


class Registry:
    """Files in a folder, as npm's registry and as a simple index."""

    def __init__(self, folder, url):
        self.folder, self.url, self.versions = folder, url, {}

    def write(self, path, text, mode="w"):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.folder / path).open(mode) as file:
            file.write(text)

    def publish_agent(self, version, variables=VARIABLES, first="", **fields):
        manifest = {"name": RECIPE.package, "version": version, "bin": {"gemini": "cli.js"}}
        code = AGENT % (json.dumps(variables), first)
        with tarfile.open(self.folder / f"{version}.tgz", "w:gz") as archive:
            for name, text in {"package.json": json.dumps(manifest), "cli.js": code}.items():
                member = tarfile.TarInfo(f"package/{name}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        dist = {"tarball": f"{self.url}/{version}.tgz"}
        self.versions[version] = manifest | fields | {"dist": dist}
        page = {"name": RECIPE.package, "dist-tags": {"latest": version}, "versions": self.versions}
        self.write(RECIPE.package, json.dumps(page))

    def publish_peer(self, version, *rows, metadata="", link=""):
        stem = f"client_signals-{version}"
        files = {
            "client_signals/core.py": f"raise SystemExit\nKNOWN_MARKERS = {list(rows)}",
            f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {PEER.package}\n"
            f"Version: {version}\n{metadata}",
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            f"{stem}.dist-info/RECORD": "",
        }
        wheel = f"{stem}-py3-none-any.whl"
        with zipfile.ZipFile(self.folder / wheel, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        self.write(f"{PEER.package}/index.html", f'<a href="/{wheel}" {link}>{wheel}</a>', "a")


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()


@pytest.fixture
def registry(tmp_path, monkeypatch):
    folder = tmp_path / "registry"
    folder.mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    for name in list(os.environ):
        if name.lower().startswith(("pip_", "npm_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    settings = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": url, "npm_config_registry": url}
    settings |= {"HOME": str(tmp_path), "npm_config_update_notifier": "false"}
    settings |= {"npm_config_audit": "false", "npm_config_globalconfig": os.devnull}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(install, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(peers, "PEERS", [PEER])
    monkeypatch.setattr(libraries, "LIBRARIES", [])
    yield Registry(folder, url)
    server.shutdown()
    server.server_close()


@pytest.fixture
def command():
    return importlib.import_module("drift.__main__")


@pytest.fixture
def drift(command, tmp_path, monkeypatch, capsys):
    def exit_code_and_output(*arguments, rejected=""):
        monkeypatch.setattr(command, "REJECTIONS", tmp_path / "rejected.toml")
        command.REJECTIONS.write_text(rejected)
        return command.main(list(arguments)), capsys.readouterr().out

    return exit_code_and_output


@pytest.fixture
def recorded(registry, tmp_path, monkeypatch):
    """The probe has one agent, and has recorded its release 1.0.0."""
    if not all(map(shutil.which, ("node", "npm", "unshare", "ip", "git"))):
        pytest.skip("it needs node, npm, unshare, ip and git")
    isolate = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "true"]
    if subprocess.run(isolate, capture_output=True).returncode:
        pytest.skip("namespaces are not allowed here")
    programs = install.CACHE / "node" / "bin"
    programs.mkdir(parents=True)
    for name in ("node", "npm"):
        (programs / name).symlink_to(shutil.which(name))
    scenario = scenarios.Scenario("headless", [RECIPE])
    monkeypatch.setattr(scenarios, "SCENARIOS", [scenario])
    monkeypatch.setattr(agents, "RECORDINGS", tmp_path)
    registry.publish_agent("1.0.0")
    installs = {RECIPE.agent: install.install(RECIPE, latest=False)}
    case = record(scenario, installs, run(scenario, installs, {}))
    (tmp_path / f"{scenario.id}.json").write_text(json.dumps(case))


def without(name):
    return {key: value for key, value in VARIABLES.items() if key != name}


def test_it_passes_when_nothing_has_changed_and_installs_no_agent_again(registry, recorded, drift):
    registry.publish_peer("1.0", KNOWN)
    (registry.folder / "1.0.0.tgz").unlink()
    kept = install.CACHE / "gemini-cli-1.0.0" / "kept"
    kept.touch()
    code, output = drift()
    assert (code, output.splitlines()[-1]) == (0, "Packages: 2 pass.")
    assert kept.exists()


def test_a_new_release_may_drop_a_variable_that_we_do_not_use(registry, recorded, drift):
    registry.publish_agent("2.0.0", without("GEMINI_COLOUR"))
    code, output = drift("gemini-cli")
    assert code == 0
    assert "2.0.0 (pinned: 1.0.0): pass" in output


@pytest.mark.parametrize(
    ("release", "finding", "remedy"),
    [
        ({"variables": VARIABLES | {"CI": "true"}}, "operator is ci, not agent", "Correct its"),
        (
            {"variables": VARIABLES | {"GEMINI_CLI_IN_SHELL": "0"}},
            "mode was agent and is None",
            "Correct its entry",
        ),
        ({"first": HIDE_VERSION}, "version was known and is unknown", "Correct its"),
        ({"variables": VARIABLES | {"GEMINI_RUN": "7"}}, "lacks: GEMINI_RUN='7'.", "2.0.0 pinned"),
        ({"variables": without("GEMINI_CLI")}, "rely on: GEMINI_CLI.", "what replaces them"),
        ({"deprecated": "Use gemini-next."}, "deprecated: Use gemini-next.", "that follows it"),
        ({"first": "console.log('Sign in'); process.exit();"}, "ends: Sign in", "Mend its recipe"),
    ],
    ids=["wrong", "unknown", "no-version", "added", "dropped", "deprecated", "silent"],
)
def test_it_fails_on_a_changed_agent(registry, recorded, drift, release, finding, remedy):
    registry.publish_agent("2.0.0", **release)
    code, output = drift("gemini-cli")
    assert code == 1
    assert finding in output
    assert remedy in output.partition(finding)[2].partition("To do: ")[2]


def test_a_deprecated_package_can_be_kept_with_a_reason(registry, recorded, drift):
    registry.publish_agent("1.0.0", deprecated="Use gemini-next.")
    assert drift("gemini-cli")[0] == 1
    assert drift("gemini-cli", rejected=f'deprecated."{RECIPE.package}" = "Still in use."')[0] == 0


def test_a_release_that_does_not_install_fails_unless_it_is_excused(registry, recorded, drift):
    rejected = f'uninstallable."{RECIPE.package}@2.0.0" = "A dependency is missing."'
    registry.publish_agent("2.0.0", dependencies={"missing": "1.0.0"})
    code, output = drift("gemini-cli", rejected=rejected)
    assert code == 0
    assert "NOT CHECKED\n  - A dependency is missing." in output
    registry.publish_agent("2.0.1", dependencies={"missing": "1.0.0"})
    code, output = drift("gemini-cli", rejected=rejected)
    assert code == 1
    assert "It cannot be installed" in output


def test_an_agent_with_no_recording_is_no_pass(registry, recorded, drift, tmp_path):
    (tmp_path / "gemini-cli--headless.json").unlink()
    code, output = drift("gemini-cli")
    assert code == 1
    assert "It has no recording." in output


def test_a_yanked_pin_is_deprecated_and_a_newer_python_hides_no_release(registry):
    registry.publish_peer("1.9", KNOWN, link='data-yanked="Broken"')
    registry.publish_peer("1.10", KNOWN, link='data-requires-python="&gt;=3.99"')
    assert releases.newest("pypi", PEER.package, "1.9") == ("1.10", "1.9 is yanked or removed")
    assert releases.newest("pypi", PEER.package, "1.10") == ("1.10", None)


def test_a_prerelease_is_taken_only_where_one_is_pinned(registry):
    for version in ("1.0rc1", "1.0", "2.0a1"):
        registry.publish_peer(version, KNOWN)
    assert releases.newest("pypi", PEER.package, "1.0") == ("1.0", None)
    assert releases.newest("pypi", PEER.package, "1.0rc1") == ("2.0a1", None)


def test_it_fails_on_an_inactive_package(registry, drift):
    registry.publish_peer("1.0", KNOWN, metadata=f"Classifier: {releases.INACTIVE}\n")
    code, output = drift("--peers")
    assert code == 1
    assert "client-signals is deprecated: its classifier" in output


@pytest.mark.parametrize(
    ("row", "kind", "name"),
    [
        (KNOWN | {"agent": "widget"}, "agents", "widget"),
        (KNOWN | {"env": "CODEX_WIDGET"}, "markers", "CODEX_WIDGET"),
        (KNOWN | {"env": "TERM_PROGRAM", "values": ["widget"]}, "markers", "TERM_PROGRAM=widget"),
    ],
)
def test_it_fails_on_what_a_peer_knows_until_that_is_rejected(registry, drift, row, kind, name):
    registry.publish_peer("1.0", KNOWN)
    registry.publish_peer("2.0", KNOWN, row)
    code, output = drift("--peers")
    assert code == 1
    assert f"It knows {kind} that we do not: {name}." in output
    assert f"[{kind}] in tools/drift/rejected.toml" in output
    assert drift("--peers", rejected=f'{kind}."{name}" = "A setting."')[0] == 0


def test_a_peer_that_is_missing_or_cannot_be_read_is_no_pass(registry, drift):
    code, output = drift("--peers")
    assert code == 1
    assert "It cannot be installed" in output
    registry.publish_peer("1.0")
    code, output = drift("--peers")
    assert code == 1
    assert "Mend `read_client_signals`" in output


@pytest.mark.parametrize(
    ("arguments", "rejected", "error"),
    [
        (["--peers"], 'markers.WIDGET = " "', "WIDGET has no reason"),
        (["--peers"], 'marker.WIDGET = "A setting."', "marker is not among"),
        (["--peers"], 'uninstallable.widget = "Broken."', "widget has no version"),
        (["widget"], "", "AGENT must be among: claude-code"),
    ],
)
def test_bad_input_is_named(registry, drift, capsys, arguments, rejected, error):
    with pytest.raises(SystemExit):
        drift(*arguments, rejected=rejected)
    assert error in capsys.readouterr().err


def test_we_reject_nothing_that_we_have(command):
    rejected = command.load_rejections()
    assert rejected["markers"]
    assert not [*filter(ours.has_marker, rejected["markers"])]
    assert not [*filter(ours.has_agent, rejected["agents"])]


def test_a_library_is_tested_at_its_newest_release_and_at_the_newest_of_a_series(registry, drift):
    for version in ("1.0", "1.1", "10.0"):
        registry.publish_peer(version)
    tests = f"import importlib.metadata as m; assert m.version('{PEER.package}') == '1.1', 'gone'"
    library = libraries.Library(PEER.package, [], ["-c", tests], "src/hooks")
    libraries.LIBRARIES += [library._replace(series="1."), library]
    code, output = drift("--libraries")
    assert (code, output.splitlines()[-1]) == (1, "Packages: 1 pass, 1 DRIFT.")
    assert "client-signals@1.1: pass" in output
    finding, _, remedy = output.partition("client-signals@10.0: DRIFT")[2].partition("To do: ")
    assert "AssertionError: gone" in finding
    assert "Install client-signals==10.0" in remedy
    assert "mend src/hooks" in remedy


def test_a_librarys_own_tests_run_in_its_sdist(registry, drift):
    registry.publish_peer("1.0")
    stem = "client_signals-1.0"
    # The backend has only the step that pip needs for a download, and takes it from the wheel.
    backend = (
        "def prepare_metadata_for_build_wheel(folder, config_settings=None):\n"
        f"    import shutil; shutil.unpack_archive('{stem}.zip', folder)\n"
        f"    return '{stem}.dist-info'"
    )
    build = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']"
    files = {"pyproject.toml": build, "backend.py": backend, "suite.py": "assert 0, 'its own'"}
    for name, text in files.items():
        registry.write(f"{stem}/{name}", text)
    with tarfile.open(registry.folder / f"{stem}.tar.gz", "w:gz") as archive:
        archive.add(registry.folder / stem, stem)
        archive.add(registry.folder / f"{stem}-py3-none-any.whl", f"{stem}/{stem}.zip")
    registry.write(f"{PEER.package}/index.html", f'<a href="/{stem}.tar.gz">sdist</a>', "a")
    library = libraries.Library(PEER.package, [], ["suite.py"], "src/hooks", in_sdist=True)
    libraries.LIBRARIES.append(library)
    code, output = drift("--libraries")
    assert code == 1
    assert "AssertionError: its own" in output
    assert "run `python suite.py` in its unpacked sdist" in output


def test_a_series_with_no_release_is_a_finding(registry, drift):
    registry.publish_peer("2.0")
    libraries.LIBRARIES.append(libraries.Library(PEER.package, [], [], "src/hooks", series="1."))
    code, output = drift("--libraries")
    assert code == 1
    assert "cannot be installed: pip lists no release of client-signals 1." in output


@pytest.mark.parametrize("library", libraries.LIBRARIES, ids=lambda library: library.package)
def test_the_folders_that_a_library_names_exist(library):
    tests = [word for word in library.tests if word.startswith("tests/")]
    assert all((libraries.ROOT / path).exists() for path in [library.hooks, *tests])


def test_each_package_of_an_agent_gets_one_run(monkeypatch):
    second = replace(RECIPE, package="gemini-next", carrier="next")
    runs = {"headless": RECIPE, "mcp": RECIPE, "headless-next": second}
    all_runs = [scenarios.Scenario(name, [recipe]) for name, recipe in runs.items()]
    monkeypatch.setattr(scenarios, "SCENARIOS", all_runs)
    assert [each.name for each in agents.plainest_runs([])] == ["headless", "headless-next"]


@pytest.mark.parametrize(
    "read", [peers.read_agent_detector, peers.read_detect_agent, peers.read_client_signals]
)
def test_the_real_peers_on_pypi_are_read(read):
    known = read(Path(sysconfig.get_path("purelib")))
    assert {"cursor", "kiro"} <= known.agents
    assert {"CODEX_THREAD_ID", "TERM_PROGRAM=kiro"} <= known.markers
    assert "KNOWN_AGENTS" not in known.markers


@pytest.mark.parametrize(
    ("read", "path", "text", "known"),
    [
        (
            peers.read_vercel,
            "dist/index.js",
            'const W = "widget";\nconst P = "/w";\nif (process.env.A || process.env.B === "b") {}',
            ({"widget"}, {"A", "B=b", "file:/w"}),
        ),
        (
            peers.read_am_i_vibing,
            "dist/detector.mjs",
            'const providers = [\n{ id: "widget", processChecks: ["w"],\n'
            'envVars: ["A", { all: [["B", "b"]], none: ["C"] }] }\n];',
            ({"widget"}, {"A", "B=b", "program:w"}),
        ),
        (
            peers.read_ci_info,
            "vendors.json",
            '[{"env": ["A", "B"]}, {"env": {"any": ["C"]}}, {"env": {"D": "d"}},'
            '{"env": {"env": "E", "includes": "e"}}]',
            (None, {"A", "B", "C", "D=d", "E=e"}),
        ),
    ],
)
def test_each_form_of_rule_on_npm_is_read(tmp_path, read, path, text, known):
    (tmp_path / "dist").mkdir()
    (tmp_path / path).write_text(text)
    assert read(tmp_path) == known
