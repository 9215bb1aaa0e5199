"""The rules of docs/detection.md, on given facts."""

import pytest
from support import CLAUDE, process

import agent_telemetry as at
from agent_telemetry import _state
from agent_telemetry._decision.evidence import Facts
from agent_telemetry._decision.resolve import resolve

CODEX = {"CODEX_THREAD_ID": "t", "CODEX_VERSION": "0.177.3"}


def under(*commands, env=None, **options):
    return at.detect(env or {}, ancestors=map(process, commands), **options)


@pytest.mark.parametrize("variable", ["AI_AGENT", "AGENT"])
@pytest.mark.parametrize(
    ("value", "agent", "version", "mode"),
    [
        (" Claude_Code ", "claude-code", None, None),
        ("open.code", "opencode", None, None),
        ("v0", "v0", None, None),
        ("v0@v2.1-beta.1", "v0", "2.1", None),
        ("codex@1.2.3+build", "codex", "1.2.3", None),
        ("codex@1.2.3.4", "codex", None, None),
        ("codex@123456", "codex", None, None),
        ("codex@\u0663", "codex", None, None),
        ("codex@", "codex", None, None),
        ("claude-code/2.1.123/harness", "claude-code", "2.1.123", "harness"),
        ("claude-code/x y/agent", "claude-code", None, "agent"),
        ("claude-code_2-1-3-beta-1_harness", "claude-code", "2.1.3", "harness"),
        ("claude-code_2-1-3_pilot", "claude-code", "2.1.3", None),
        ("claude-code_junk_agent", "claude-code", None, "agent"),
        ("claude-code_junk_junk", "claude-code", None, None),
        ("gemini_cli_0-72-0_agent", "gemini-cli", "0.72.0", "agent"),
        ("github_copilot_cloud_agent", "github-copilot", None, None),
        ("codex-fork", "other", None, None),
        ("pi_bot_runner", "other", None, None),
        ("mine@2.0", "other", "2.0", None),
        ("YES", "other", None, None),
        *((value, None, None, None) for value in ["", "Off", "none", "a b", "a" * 65, "\u212ailo"]),
        ("/usr/bin/ssh-agent", None, None, None),
    ],
)
def test_declarations(variable, value, agent, version, mode):
    found = at.detect({variable: value})
    assert (found.agent, found.version, found.mode) == (agent, version, mode)


@pytest.mark.parametrize(
    ("value", "agent"),
    [(" My-Bot@1", "my-bot"), ("my_bot", "other"), ("-x", "other"), ("1", "other")],
)
def test_declared_names_pass_only_when_asked_for_and_plain(value, agent):
    assert at.detect({"AI_AGENT": value, "AGENT_TELEMETRY_DECLARED_NAMES": "1"}).agent == agent


@pytest.mark.parametrize("value", ["", "0", "False", " no ", "OFF"])
def test_a_false_marker_is_unset(value):
    found = at.detect({"GEMINI_CLI": value, "CI": value, "DO_NOT_TRACK": value})
    assert found == at.Detection()


@pytest.mark.parametrize(
    ("env", "agent", "provider", "operator"),
    [
        ({"AGENT": "builder-7", "CI": "true"}, None, None, "ci"),
        ({"AGENT": "goose", "GITLAB_CI": "true"}, "goose", "gitlab", "ci"),
        ({"AI_AGENT": "mine", "CI": "1"}, "other", None, "ci"),
        (
            {"CURSOR_AGENT": "1", "CI": "1", "GITHUB_ACTIONS": "true"},
            "cursor",
            "github-actions",
            "ci",
        ),
        ({"CURSOR_TRACE_ID": "t", "CI": "1"}, None, None, "ci"),
        ({"AI_AGENT": "junie", "CI": "1"}, "junie", None, "agent"),
        ({"CI": "woodpecker"}, None, "woodpecker", "ci"),
    ],
)
def test_ci(env, agent, provider, operator):
    found = at.detect(env)
    assert (found.agent, found.ci_provider, found.operator) == (agent, provider, operator)


@pytest.mark.parametrize(
    ("env", "commands", "stack", "ambiguous"),
    [
        (CLAUDE | CODEX, ["codex", "claude"], ("claude-code", "codex"), False),
        (CLAUDE | CODEX, ["claude", "codex"], ("codex", "claude-code"), False),
        (CLAUDE | CODEX, ["codex"], ("claude-code", "codex"), False),
        (CLAUDE | CODEX, [], ("codex", "claude-code"), True),
        ({}, ["claude", "codex", "claude"], ("claude-code", "codex", "claude-code"), False),
        ({}, ["claude", "bash", "claude"], ("claude-code",), False),
        ({"AI_AGENT": "mine"}, ["claude"], ("claude-code", "other"), False),
        ({"AI_AGENT": "mine"}, ["codex"], ("other", "codex"), False),
        ({"AI_AGENT": "v0"}, ["codex", "claude"], ("claude-code", "v0", "codex"), False),
        ({"AI_AGENT": "v0"}, ["crush"], ("v0", "crush"), False),
        ({"AI_AGENT": "v0", "CRUSH": "1"}, ["crush"], ("crush", "v0"), False),
        ({"AI_AGENT": "1"}, ["claude"], ("claude-code",), False),
        ({"OR_APP_NAME": "Aider", "VTCODE": "1"}, [], ("aider", "vtcode"), True),
        ({"GEMINI_CLI": "1", "VTCODE": "1"}, [], ("vtcode", "gemini-cli"), True),
        ({"GEMINI_CLI": "1", "VTCODE": "1"}, ["codex"], ("vtcode", "gemini-cli", "codex"), False),
        ({"KILO": "1", "OPENCODE": "1", "AGENT": "1"}, [], ("kilo",), False),
        (CLAUDE | {"AGENT": "amp"}, ["amp", "claude"], ("claude-code", "amp"), False),
        (CLAUDE | {"CLAUDE_CODE_IS_COWORK": "1"}, ["claude"], ("cowork",), False),
        (CLAUDE | {"AGENT_TELEMETRY_AGENT": "v0"}, ["claude"], ("claude-code", "v0"), False),
        ({"AGENT_TELEMETRY_AGENT": "codex"}, ["claude", "codex"], ("claude-code", "codex"), False),
        ({"AGENT_TELEMETRY_AGENT": "v0", "FLY_INVOKED_BY": "fx"}, [], ("fx", "v0"), False),
        ({"AGENT_TELEMETRY_PROCESS_TREE": "0"}, ["claude"], (), False),
    ],
)
def test_order(env, commands, stack, ambiguous):
    found = under(*commands, env=env)
    assert (found.stack, found.ambiguous) == (stack, ambiguous)
    assert found.agent == (stack[-1] if stack else None)


def test_details_are_the_answers_own():
    found = under("crush --yolo", "claude -p hi", env=CLAUDE)
    assert (found.agent, found.version, found.mode, found.headless) == ("crush", None, None, False)


def test_none_empties_the_claims_and_keeps_the_rest():
    found = under("claude", env=CLAUDE | {"AGENT_TELEMETRY_AGENT": "None", "CI": "1"})
    assert found == at.Detection(operator="ci", ci=True)


@pytest.mark.parametrize(
    ("env", "commands", "confidence", "corroborated", "signal"),
    [
        ({}, ["codex"], "medium", False, "codex"),
        ({"OR_APP_NAME": "Aider"}, [], "medium", False, "OR_APP_NAME"),
        ({"OR_APP_NAME": "Aider"}, ["aider"], "high", True, "OR_APP_NAME"),
        ({"CLINE_WRAPPER_PATH": "/x"}, ["cline"], "medium", False, "cline"),
        ({"AI_AGENT": "amp", "AGENT": "amp"}, [], "high", False, "AI_AGENT"),
        (CLAUDE | CODEX, [], "medium", True, "AI_AGENT"),
    ],
)
def test_confidence(env, commands, confidence, corroborated, signal):
    found = under(*commands, env=env)
    assert (found.confidence, found.corroborated, found.signal) == (
        confidence,
        corroborated,
        signal,
    )


def test_an_answer_below_the_minimum_is_no_agent_and_never_an_outer_one():
    usual = under("crush", "claude", env=CLAUDE)
    strict = under("crush", "claude", env=CLAUDE, minimum_confidence="high")
    assert strict == at.Detection(operator="agent", stack=usual.stack, claims=usual.claims)


@pytest.mark.parametrize(
    ("path", "agent"),
    [
        ("/a/.pi/agent:/b", "pi"),
        ("C:\\a\\.pi\\agent\\bin;C:\\b", "pi"),
        ("/a/.pi/agents:/a/x.pi/agent", None),
    ],
)
def test_a_low_claim_never_makes_the_operator_an_agent(path, agent):
    found = at.detect({"PATH": path}, tty=True, minimum_confidence="low")
    assert (found.agent, found.operator, found.stack) == (agent, "interactive", ())
    assert found.source == (agent and "path")


def test_a_file_is_a_low_claim():
    found = resolve(Facts({}, files=("/opt/.devin",)), _state.registry, "medium").detection
    assert found == at.Detection(claims=(at.Claim("devin", "low", "file", "devin"),))


@pytest.mark.parametrize("terminal", ["tty", "stderr_tty"])
def test_a_terminal_lowers_only_leaked_markers(terminal):
    options = {terminal: True}
    assert {claim.confidence for claim in under(env=CLAUDE, **options).claims} == {"low"}
    assert under("claude", env=CLAUDE, **options).confidence == "high"
    assert under(env=CLAUDE | CODEX, **options).stack == ("codex",)
    assert under(env={"AGENT_TELEMETRY_AGENT": "claude"}, **options).agent == "claude-code"
    assert under("claude", env=CLAUDE | {"CLAUDE_CODE_IS_COWORK": "1"}, **options).agent == "cowork"


@pytest.mark.parametrize(
    ("command", "env", "agent"),
    [
        ("node /usr/local/bin/grok", {}, "grok-cli"),
        ("node /usr/local/bin/grok", {"GROK_AGENT": "1"}, "grok-cli"),
        ("grok", {"GROK_AGENT": "1"}, "grok"),
        ("grok", {}, None),
        ("copilot svc deploy", {}, None),
        ("goose postgres up", {"AGENT": "1"}, "other"),
        ("node -r ./trace.js /p/node_modules/.bin/gemini", {}, "gemini-cli"),
        ("node /p/node_modules/.pnpm/x/node_modules/@google/gemini-cli/a.js", {}, "gemini-cli"),
        ("bun /p/node_modules/@continuedev/cli/dist/cn.js", {}, "continue"),
        ("node /p/node_modules/cline/node_modules/jest/bin/jest.js", {}, None),
        ("node /p/node_modules/cline-tools/index.js", {}, None),
        ("node build.js /p/node_modules/cline/x.js", {}, None),
        ("node -e code /usr/bin/claude", {}, None),
        ("node codex.js", {}, None),
        ("python3 -X dev -m aider", {}, "aider"),
        ("python3 -m vibe", {}, None),
        ("python3 vibe.py", {}, None),
        ("python3 claude.py", {}, None),
        ("python3 /v/bin/vibe", {}, "mistral-vibe"),
        ("python3 /v/bin/gemini", {}, None),
        ("python3 /project/scripts/vibe", {}, None),
        ("python3 C:\\v\\Scripts\\vibe.exe", {}, "mistral-vibe"),
        ("bash -c claude", {}, None),
        ("/opt/claude/helper", {}, None),
    ],
)
def test_a_process_is_matched_by_what_it_runs(command, env, agent):
    assert under(command, env=env).agent == agent


@pytest.mark.parametrize(
    ("exe", "title", "agent"),
    [
        ("/usr/share/code/code", "/usr/share/code/code /home/dev/codex", None),
        ("/usr/bin/node", "npm install @openai/codex", None),
        ("/usr/bin/node", "claude --resume", "claude-code"),
        ("/opt/My Tools/codex", "/opt/My Tools/codex", "codex"),
    ],
)
def test_arguments_folded_into_a_title_are_no_program(exe, title, agent):
    assert at.detect({}, ancestors=[at.Process(title, exe, (title,))]).agent == agent


def test_a_mode_marker_may_be_an_outer_runs():
    assert under("codex", "claude", env=CODEX).mode == "agent"
    assert under("codex", "claude", "codex", env=CODEX).mode is None


def test_a_pid_variable_counts_only_with_its_agents_markers():
    ancestors = [process("/opt/2.1.3", pid=7), process("codex", pid=5)]
    assert at.detect({"CLAUDE_PID": "7"}, ancestors=ancestors).agent == "codex"
    assert at.detect(CLAUDE | {"CLAUDE_PID": "7"}, ancestors=ancestors).agent == "claude-code"
    assert at.detect(CLAUDE | {"CLAUDE_PID": "5"}, ancestors=ancestors).agent == "codex"


@pytest.mark.parametrize(
    ("command", "headless"),
    [
        ("codex -m exec fix|it", False),
        ("codex -c a=b exec fix|it", True),
        ("codex -p work", False),
        ("codex app-server", None),
        ("codex --unknown value exec", None),
        ("codex --unknown ...", None),
        ("claude --print", True),
        ("claude -- -p", None),
        ("claude", None),
        ("cline --yolo --tui", False),
        ("node /usr/bin/gemini --yolo", None),
        ("node /usr/bin/gemini --prompt=hi", True),
        ("opencode serve", None),
    ],
)
def test_headless(command, headless):
    assert under(command).headless is headless


def test_arguments_that_were_not_read_say_nothing():
    assert at.detect({}, ancestors=[at.Process(name="codex", exe="/bin/codex")]).headless is None


@pytest.mark.parametrize(
    ("exe", "version"),
    [
        ("/opt/homebrew/Caskroom/codex/0.177.3/codex", "0.177.3"),
        ("/home/dev/.pyenv/versions/3.11.7/bin/claude", None),
        ("/home/dev/.local/share/claude/versions/2.1.9/claude", "2.1.9"),
    ],
)
def test_version_from_the_executables_path(exe, version):
    assert under(exe).version == version


@pytest.mark.parametrize(
    ("exe", "parent"),
    [
        ("/usr/bin/python3.12", "python"),
        ("/usr/bin/python3.13t", "python"),
        ("C:\\nodejs\\Node.EXE", "node"),
        ("-zsh", "shell"),
        ("pwsh.exe", "shell"),
        ("/usr/bin/ssh", "other"),
        ("/usr/bin/python-build", "other"),
    ],
)
def test_parent(exe, parent):
    assert at.detect({}, ancestors=[at.Process(exe=exe), process("node")]).parent == parent
