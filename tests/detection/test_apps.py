"""Editors and desktop apps, and the installs of agents that must not be taken for them."""

import pytest
from support import CLAUDE, as_a_reader_delivers, process

import agent_telemetry as at
from agent_telemetry._cli.render import explanation
from agent_telemetry._detection import state
from agent_telemetry._detection.decision.evidence import Readings
from agent_telemetry._detection.decision.resolve import resolve

CODEX = {"CODEX_THREAD_ID": "t"}
COPILOT_CLI = {"COPILOT_CLI": "1"}
OPENCODE = {"OPENCODE": "1", "AGENT": "1"}
VSCODE_AGENT = {"AI_AGENT": "github_copilot_vscode_agent", "COPILOT_AGENT": "1"}
CODE = "/usr/share/code/code"
SERVER = "node /h/.vscode-server/bin/1/out/bootstrap-fork"


def working(env, *commands, **readings):
    ancestors = [process(c) if isinstance(c, str) else c for c in commands]
    readings = Readings(env, tuple(map(as_a_reader_delivers, ancestors)), **readings)
    return resolve(readings, state.registry, "medium")


def stack(env, *commands, **readings):
    return working(env, *commands, **readings).detection.stack


def windows(path, *arguments):
    return at.Process(path.rpartition("\\")[2], path, (path, *arguments))


@pytest.mark.parametrize(
    ("command", "app"),
    [
        (CODE, "vscode"),
        ("/snap/code-insiders/1/usr/share/code-insiders/code-insiders --type=utility", "vscode"),
        ("/A/Visual|Studio|Code.app/Contents/MacOS/Electron", "vscode"),
        ("/A/Renamed.app/Contents/Frameworks/H.app/Contents/MacOS/Code|Helper|(Plugin)", "vscode"),
        ("/usr/lib/electron37/electron /usr/lib/code/code.mjs", "vscode"),
        ("node /h/.cursor-server/bin/1/out/server-main.js", "vscode"),
        ("node /usr/lib/code-server-4.1/out/node/entry.js", "vscode"),
        ("node /usr/local/bin/code-server", "vscode"),
        (windows("C:\\VS Code Insiders\\Code - Insiders.exe"), "vscode"),
        (at.Process(name="Cursor Helper (Plugin)"), "cursor"),
        (windows("C:\\Programs\\Windsurf\\Windsurf.exe"), "windsurf"),
        ("/A/Kiro.app/Contents/MacOS/Electron", "kiro"),
        ("/A/Devin.app/Contents/MacOS/Devin", "devin"),
        ("/nix/store/1/libexec/.zed-editor-wrapped", "zed"),
        ("/opt/idea-IU/bin/idea", "jetbrains"),
        (windows("C:\\JetBrains\\PyCharm 2026.2\\bin\\pycharm64.exe"), "jetbrains"),
        ("/opt/pycharm/jbr/bin/java -Xmx2g com.intellij.idea.Main", "jetbrains"),
        ("/opt/pycharm/jbr/bin/java -Didea.paths.selector=PyCharm -cp ...", "jetbrains"),
        ("/h/.local/zed.app/libexec/zed-editor", "zed"),
        ("python3 /v/bin/jupyter-lab", "jupyterlab"),
        ("python3 -m jupyterlab", "jupyterlab"),
        ("python3 C:\\v\\Scripts\\jupyter-lab.exe", "jupyterlab"),
        ("/A/Claude.app/Contents/Helpers/disclaimer", "claude-desktop"),
        (windows("C:\\WindowsApps\\Claude_1.2_x64__p\\app\\Claude.exe"), "claude-desktop"),
        (windows("C:\\WindowsApps\\OpenAI.Codex_26_x64__p\\app\\Codex.exe"), "codex-desktop"),
    ],
)
def test_a_person_in_an_app_that_an_agent_opened_is_no_agent(command, app):
    for env, opener in [(CLAUDE, []), (CODEX, []), (OPENCODE, []), ({"QWEN_CODE": "1"}, ["qwen"])]:
        verdict = working(env, "zsh", command, *opener)
        assert (verdict.detection.stack, verdict.detection.operator) == ((), "unknown")
        assert f"app {app}" in explanation(verdict).splitlines()[-1]
    assert stack(CLAUDE | CODEX, "zsh", "codex", "zsh", command, "claude") == ("codex",)


@pytest.mark.parametrize(
    "command",
    [
        "/opt/studio/jbr/bin/java org.gradle.launcher.daemon.bootstrap.GradleDaemon",
        "/h/code/tool",
        "/h/.cache/code-x86_64-unknown-linux-musl",
        "/h/Cursor.app.old/tool",
        "/A/Cursor.app/Contents/Resources/app/resources/helpers/node build.js",
        "python3 code.py",
        "python3 /h/code",
        "/h/out-takes/bootstrap-fork",
        "node /h/code-serve/out/node/entry.js",
        "python3 /v/bin/jupyter-nbconvert",
        "node /h/.vscode-server/build.js",
        "vim code",
    ],
)
def test_what_only_resembles_an_app_loses_no_agent(command):
    assert stack(CODEX, command) == ("codex",)


@pytest.mark.parametrize(
    ("command", "agent"),
    [
        ("/h/Claude/claude-code/2.1.280/claude.app/Contents/MacOS/claude", "claude-code"),
        (windows("C:\\Roaming\\Claude\\claude-code\\2.1.280\\claude.exe"), "claude-code"),
        ("/h/.local/share/claude/versions/2.1.9", "claude-code"),
        ("/A/Codex.app/Contents/Resources/codex app-server", "codex"),
        (windows("C:\\WindowsApps\\OpenAI.Codex_26\\app\\resources\\codex.exe"), "codex"),
        ("/opt/codex-aarch64-unknown-linux-musl", "codex"),
        ("/h/.qoder/bin/qodercli-1.1.87", "qoder"),
        ("/nix/store/1/bin/.codex-wrapped", "codex"),
        ("node /nix/store/1/bin/.gemini-wrapped", "gemini-cli"),
        (f"{CODE} /h/extensions/google.geminicodeassist-2/agent/a2a-server.mjs", "gemini-cli"),
        (f"{CODE} /h/extensions/x/node_modules/@github/copilot/index.js", "github-copilot"),
        ("node /h/cursor-agent/versions/2026.07.16-8/index.js", "cursor"),
        (f"{CODE} /usr/local/bin/claude", None),
        ("/h/claude-code/2.1/tool", None),
        ("node /h/claude-code/scripts/build.js", None),
        ("grok wrap make", None),
        (at.Process("droid", "/usr/bin/bash"), None),
        (at.Process("claude", "/usr/bin/perl5.36"), None),
        ("python3 /h/bin/codex", None),
        ("python3 -Imaider", "aider"),
        ("/h/xcodex-wrapped", None),
        ("/h/.codex", None),
        ("/h/cursor-agent-1.2", "cursor"),
        (f"{SERVER} /p/node_modules/cline/cli.js", None),
        (windows("C:\\scripts\\miniconda3\\Scripts\\droid.exe"), None),
        (windows("C:\\venv\\Scripts\\tools\\droid.exe"), "droid"),
        (windows("C:\\project\\.venv\\Scripts\\droid.exe"), None),
        (windows("C:\\Python312\\Scripts\\hermes.exe"), "hermes-agent"),
        (windows("C:\\Scripts\\droid.exe"), "droid"),
        ("node /h/bin/aider", None),
    ],
)
def test_installs(command, agent):
    assert working({}, command).detection.agent == agent


def test_a_persons_script_is_no_agent_even_beside_that_agents_markers():
    assert stack(CLAUDE | CODEX, "python3 codex.py", "claude") == ("codex", "claude-code")


def test_an_in_house_agent_may_be_a_shell_script():
    at.register("acme", programs=["acme"])
    assert stack({}, at.Process("acme", "/usr/bin/bash")) == ("acme",)


def test_an_ancestor_without_a_name_may_be_the_agent():
    assert stack(CODEX, at.Process(pid=7), CODE) == ("codex",)
    assert stack(CODEX, at.Process(name="make"), CODE, at.Process(pid=7)) == ()


@pytest.mark.parametrize(
    ("env", "command", "readings", "found"),
    [
        ({}, f"{SERVER} --type=ptyHost", {}, False),
        ({}, CODE, {"tty": True}, False),
        ({}, CODE, {"stderr_tty": True}, False),
        ({"TERM_PROGRAM": "vscode"}, CODE, {}, False),
        ({}, CODE, {}, True),
        ({"TERM_PROGRAM": "vscode"}, f"{SERVER} --type=extensionHost", {"tty": True}, True),
    ],
)
def test_copilots_cli_markers_are_inherited_only_in_a_terminal(env, command, readings, found):
    assert bool(stack(COPILOT_CLI | env, "zsh", command, **readings)) is found


def test_the_editors_own_agent_stands_whoever_opened_the_editor():
    found = working(COPILOT_CLI | VSCODE_AGENT, "zsh", CODE, "copilot", tty=True).detection
    firm = [claim.signal for claim in found.claims if claim.confidence != "low"]
    assert (found.stack, firm) == (("github-copilot",), ["AI_AGENT", "COPILOT_AGENT"])


def test_an_editors_declaration_hosts_an_agent_and_is_never_inside_it():
    hook = {"CLAUDECODE": "1", "AI_AGENT": "github_copilot_vscode_agent"}
    assert stack(hook, "claude", CODE) == ("claude-code",)
    assert stack(hook | VSCODE_AGENT, "claude", CODE) == ("github-copilot", "claude-code")
    assert stack(hook, "zsh", CODE) == ("github-copilot",)
    assert stack(hook | {"AI_AGENT": "copilot"}, "claude") == ("claude-code", "github-copilot")


def test_opencodes_terminal_for_people():
    env, desktop = OPENCODE | {"OPENCODE_TERMINAL": "1"}, "/A/OpenCode.app/Contents/MacOS/OpenCode"
    assert stack(env, "zsh", "opencode", "opencode web") == ()
    assert stack(env | {"AGENT": "amp"}, "zsh", "opencode web") == ("amp",)
    assert stack(env | CLAUDE, "claude", "zsh", "opencode web") == ("claude-code",)
    assert stack(env | {"VTCODE": "1", "AI_AGENT": "v0"}, "opencode web") == ("vtcode", "v0")
    assert stack(env, "zsh", desktop) == ()
    assert stack(env, "opencode run", "zsh", desktop) == stack(OPENCODE, desktop) == ("opencode",)


@pytest.mark.parametrize(
    ("env", "commands", "reason"),
    [
        (CODEX, [CODE, "codex"], "its process is beyond the app vscode, where a person sits"),
        (
            CODEX,
            [CODE],
            "only its own process sets this, and that is not between here and the app vscode",
        ),
        (OPENCODE, [CODE], "the agent that sets it was lowered"),
        (
            {"OPENCODE_TERMINAL": "1"},
            ["opencode"],
            "this is the terminal that it opens for a person",
        ),
        (
            {"AI_AGENT": "github_copilot_vscode_agent"},
            ["claude", CODE],
            "without the editor's other markers, this names only the host of an agent in the tree",
        ),
    ],
)
def test_explain_gives_the_reason(env, commands, reason):
    assert f"lowered: {reason}\n" in explanation(working(env, *commands)) + "\n"


def test_an_ancestor_that_hides_its_executable_is_known_by_its_arguments():
    assert stack({}, at.Process("worker", None, ("node", "/usr/bin/gemini"))) == ("gemini-cli",)


def test_a_lowered_flag_never_speaks_for_an_unregistered_agent():
    found = at.detect({"AI_AGENT": "1", "AGENT": "mine_x@2", "AGENT_TELEMETRY_DECLARED_NAMES": "1"})
    assert (found.confidence, found.signal, found.version) == ("high", "AGENT", "2")


def test_a_flag_stands_beside_a_lowered_agent_that_does_not_set_it():
    assert stack(CODEX | {"AGENT": "1"}, CODE) == ("other",)
    assert stack(OPENCODE | {"AI_AGENT": "1"}, CODE) == ("other",)


@pytest.mark.parametrize(
    "env",
    [{"CURSOR_SANDBOX": "disabled"}, {"CURSOR_SANDBOX": "enabled"}, {"JENKINS_URL": "https://ci"}],
)
def test_a_setting_is_no_marker(env):
    assert at.detect(env) == at.Detection()


@pytest.mark.parametrize(
    ("env", "stack_wanted"),
    [
        ({"KILO_PID": "7", "OPENCODE": "1", "AGENT": "1"}, ("kilo",)),
        ({"KILO_PID": "7"}, ()),
        ({"KIRO_SESSION_ID": "s", "AWS_EXECUTION_ENV": "AmazonQ-For-CLI Version/1"}, ("kiro",)),
    ],
)
def test_a_fork_is_one_agent(env, stack_wanted):
    assert stack(env) == stack_wanted


@pytest.mark.parametrize(
    ("entry_point", "attended", "command", "headless"),
    [
        ("sdk-ts", "0", "claude --print", None),
        ("sdk-py", "1", "claude", False),
        ("claude-vscode", "0", "claude", None),
        ("cli", "", "claude fix|it", False),
        ("cli", "", "claude -p fix|it", True),
        ("cli", "", f"claude --append-system-prompt {'x' * 5000} -p", None),
        ("cli", "", f"claude {'x' * 5000} -p", None),
        ("cli", "", "make", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_whether_a_person_attends_claude_code(entry_point, attended, command, headless):
    env = {"CLAUDE_CODE_ENTRYPOINT": entry_point, "CLAUDE_CODE_SESSION_ATTENDED": attended}
    assert working(env, command).detection.headless is headless


SERVICE, PANE = "opencode serve --service", "opencode-pty daemon"
OWN_COMMAND = OPENCODE | {"OPENCODE_TERMINAL": "1", "OPENCODE_SESSION_ID": "ses_1"}


def test_opencode_2s_pane_for_people():
    assert stack({}, "zsh", PANE) == stack({}, "zsh", PANE, SERVICE, "zsh", "opencode") == ()
    assert stack({}, "opencode run", "zsh", PANE, SERVICE) == ("opencode",)
    assert stack(CLAUDE, "claude", "zsh", PANE, SERVICE) == ("claude-code",)
    assert stack({}, "zsh", "codex", "zsh", PANE, SERVICE) == ("codex",)
    assert stack(OWN_COMMAND, SERVICE, "codex") == ("codex", "opencode")


@pytest.mark.parametrize(
    ("commands", "headless", "surface"),
    [
        ([SERVICE, "opencode"], None, None),
        ([SERVICE, "opencode run", CODE], None, None),
        ([SERVICE, CODE], None, None),
        (["opencode --port 1 serve --service", "opencode"], None, None),
        (["opencode serve --stdio", "opencode run"], True, "cli"),
    ],
)
def test_nothing_above_a_shared_service_describes_the_run(commands, headless, surface):
    found = at.detect(OWN_COMMAND, ancestors=map(process, commands))
    assert (found.mode, found.headless, found.surface) == ("agent", headless, surface)
