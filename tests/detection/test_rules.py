"""The rules of docs/detection.md, on given readings."""

import pytest
from support import CLAUDE, process

import agent_telemetry as at
from agent_telemetry._detection import state
from agent_telemetry._detection.decision.evidence import Readings
from agent_telemetry._detection.decision.resolve import resolve
from agent_telemetry._detection.registry.lookup import Registry
from agent_telemetry._text import TRUE_WORDS, is_name, is_slug

CODEX = {"CODEX_THREAD_ID": "t", "CODEX_VERSION": "0.177.3"}
COWORK = CLAUDE | {"CLAUDE_CODE_IS_COWORK": "1"}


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
        ("codex@12345", "codex", "12345", None),
        ("codex_v9_agent", "codex", "9", "agent"),
        ("codex_99", "codex", "99", None),
        ("codex_1.2-3", "codex", "1.2", None),
        ("codex_beta", "other", None, None),
        ("codex_agent", "codex", None, "agent"),
        ("gemini_cli_harness", "gemini-cli", None, "harness"),
        ("gemini_cli_junk_agent", "gemini-cli", None, "agent"),
        ("grok_bot_harness", "grok-bot", None, "harness"),
        ("codex_?", None, None, None),
        ("codex/1/agent/a/b", "codex", "1", "agent"),
        ("a" * 64, "other", None, None),
        ("codex-fork", "other", None, None),
        ("pi_bot_runner", "other", None, None),
        ("mine@2.0", "other", "2.0", None),
        ("YES", "other", None, None),
        *((value, None, None, None) for value in ["", "Off", "none", "a b", "a" * 65, "\u212ailo"]),
        ("/usr/bin/ssh-agent", None, None, None),
    ],
)
def test_declarations(variable, value, agent, version, mode):
    found = at.detect({variable: value}, minimum_confidence="low")
    is_a_word = variable == "AGENT" and value.strip().lower() not in TRUE_WORDS
    assert found.confidence == (agent and ("low" if is_a_word else "high"))
    assert (found.agent, found.version, found.mode) == (agent, version, mode)


@pytest.mark.parametrize(
    ("value", "agent"),
    [
        (" My-Bot@1", "my-bot"),
        ("x", "x"),
        ("x" * 64, "x" * 64),
        ("my_bot", "other"),
        ("-x", "other"),
        ("1", "other"),
    ],
)
def test_declared_names_pass_only_when_asked_for_and_plain(value, agent):
    assert at.detect({"AI_AGENT": value, "AGENT_TELEMETRY_DECLARED_NAMES": "True"}).agent == agent


def test_a_registered_name_may_look_like_a_name_and_a_version():
    at.register("acme_2")
    found = at.detect({"AI_AGENT": "acme_2"})
    assert (found.agent, found.version) == ("acme_2", None)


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
        ({"AI_AGENT": "v0", "VTCODE": "1"}, [], ("vtcode", "v0"), True),
        ({"AGENT": "goose", "GEMINI_CLI": "1"}, [], ("goose", "gemini-cli"), True),
        ({"AGENT": "mine", "VTCODE": "1"}, [], ("vtcode",), False),
        ({"AI_AGENT": "off", "AGENT": "goose"}, [], ("goose",), False),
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


def test_one_unregistered_agent_does_not_take_anothers_version():
    assert at.detect({"AI_AGENT": "mine", "AGENT": "yours@2"}).version is None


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
        ({"FLY_INVOKED_BY": "amp", "AGENT": "amp"}, [], "high", False, "FLY_INVOKED_BY"),
        (
            {"GEMINI_SESSION_ID": "s", "GEMINI_PROJECT_DIR": "/"},
            [],
            "medium",
            False,
            "GEMINI_SESSION_ID",
        ),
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
    found = resolve(Readings({}, files=("/opt/.devin",)), state.registry, "medium").detection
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
        ("python3 -maider", {}, "aider"),
        ("python3 -um aider", {}, "aider"),
        ("python3 -mpytest /v/bin/aider", {}, None),
        ("bun run /p/node_modules/@google/gemini-cli/a.js", {}, "gemini-cli"),
        ("node run /usr/bin/gemini", {}, None),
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
        ("/Users/dev/.local/share/claude/versions/2.1.3.exe", "2.1.3"),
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


@pytest.mark.parametrize(
    ("marker", "value", "holds"),
    [
        ("MODE=Bot", " bOT ", True),
        ("MODE=bot", "robot", False),
        ("MODE=bot", "bots", False),
        ("MODE=bot", "bo", False),
        ("MODE=a=b", "a=b", True),
        ("MODE*=bot", "robots", True),
        ("MODE*=bot", "boat", False),
        ("MODE/=a/b", "x;a\\b:y", True),
        ("MODE/=a/b", "xa/b", False),
        ("UNIX=1", "1", True),
    ],
)
def test_a_marker_needs_its_whole_value_unless_it_says_otherwise(marker, value, holds):
    at.register("acme", env=[marker])
    name = marker[:4]
    assert at.detect({name: value}).signal == (name if holds else None)


@pytest.mark.parametrize("forge", ["gitea", "forgejo"])
def test_a_forge_that_imitates_github_keeps_its_own_name(forge):
    env = {"GITHUB_ACTIONS": "true", "GITEA_ACTIONS": "true", f"{forge.upper()}_ACTIONS": "true"}
    assert at.detect(env).ci_provider == f"{forge}-actions"


def test_an_outer_run_of_the_same_agent_supplies_no_details():
    outer = "/opt/homebrew/Caskroom/codex/0.1.0/codex exec"
    assert under("codex app-server", outer).headless is True  # In a row, they are one run.
    found = under("bash", "codex app-server", "bash", outer)
    assert (found.agent, found.headless, found.version) == ("codex", None, None)


def test_a_product_takes_its_engines_place_but_not_its_version():
    found = under("claude", "codex", env=COWORK)
    assert (found.stack, found.version) == (("codex", "cowork"), None)
    assert under("codex", "claude", env=COWORK).stack == ("cowork", "codex")
    assert under(env=COWORK | {"AGENT_TELEMETRY_AGENT": "claude"}).agent == "claude-code"


def test_a_borrowed_marker_stands_when_something_else_shows_its_owner():
    found = under(env={"KILO": "1", "OPENCODE": "1", "OPENCODE_SESSION_ID": "s"})
    assert {claim.confidence for claim in found.claims} == {"high"}


def working(env, *commands, **readings):
    return resolve(
        Readings(env, tuple(map(process, commands)), **readings), state.registry, "medium"
    )


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        ({"CLAUDECODE": "1"}, "there is a terminal"),
        ({"KILO": "1", "OPENCODE": "1"}, "another agent"),
        ({"KILO": "1", "AGENT": "1"}, "a flag gives way"),
    ],
)
def test_a_lowered_claim_says_why(env, reason):
    (lowered,) = (c for c in working(env, tty=True).evidence.clues if c.confidence == "low")
    assert lowered.lowered_because.startswith(reason)


def test_a_claim_that_was_always_low_is_not_called_lowered():
    at.register("acme", env=["ACME"])
    borrower = state.registry.entry("acme")._replace(borrows=("ZED_TERM",))
    registry = Registry((borrower, state.registry.entry("zed")))
    clues = resolve(Readings({"ACME": "1", "ZED_TERM": "1"}), registry, "low").evidence.clues
    assert [clue.lowered_because for clue in clues] == [None, None]


@pytest.mark.parametrize(
    ("env", "commands", "reason"),
    [
        ({}, [], "it has no rival"),
        (CODEX, [], "it has no rival"),
        (CLAUDE | CODEX, [], "nothing orders the agents, so AI_AGENT"),
        ({}, ["codex", "claude"], "it is the innermost agent in the process tree"),
        ({"AI_AGENT": "v0"}, ["codex", "claude"], "it is the innermost agent in the process tree"),
        ({"AI_AGENT": "v0"}, ["claude"], "its AI_AGENT replaced"),
        ({"AI_AGENT": "v0"}, ["claude", "codex"], "its AI_AGENT replaced"),
        ({"FLY_INVOKED_BY": "v0"}, ["claude"], "FLY_INVOKED_BY forces it"),
    ],
)
def test_the_order_says_why_the_answer_won(env, commands, reason):
    assert working(env, *commands).order.reason.startswith(reason)


def test_the_working_shows_no_raw_value():
    verdict = working(CODEX | {"KEY": "secret"}, "/secret/codex exec secret")
    assert "secret" not in repr(verdict)
    records = verdict.evidence.readings, verdict.winner, *verdict.winner.programs
    assert repr(records) == "(Readings(), Winner(), Program())"


def test_the_working_keeps_its_evidence():
    assert working({}, "make").evidence.ancestors[0].process == process("make")
    verdict = working({"AI_AGENT": "codex"} | CODEX, "make", "codex", files=("/opt/.devin",))
    kinds = [clue.kind for clue in verdict.evidence.clues]
    assert kinds == ["declaration", "marker", "marker", "tree"]


def test_each_claim_names_its_source():
    found = under("codex", env={"AI_AGENT": "codex"} | CODEX)
    assert [(claim.source, claim.signal) for claim in found.claims] == [
        ("environment", "AI_AGENT"),
        ("environment", "CODEX_THREAD_ID"),
        ("process", "codex"),
    ]
    assert found.vendor == "openai"


@pytest.mark.parametrize("env", [{}, CODEX])
def test_the_terminal_and_do_not_track_are_reported_with_or_without_an_agent(env):
    found = at.detect(env | {"DO_NOT_TRACK": "1"}, tty=True)
    assert (found.interactive, found.do_not_track) == (True, True)


def test_a_marker_may_need_both_a_variable_and_an_option():
    agent = state.registry.entry("codex")._replace(headless={True: (("BATCH", "--quiet"),)})

    def headless(env, command):
        readings = Readings(env, (process(command),))
        return resolve(readings, Registry((agent,)), "medium").detection.headless

    assert headless({"BATCH": "1"}, "codex --quiet") is True
    assert headless({"BATCH": "1"}, "codex") is headless({}, "codex --quiet") is None


@pytest.mark.parametrize("name", ["", "a" * 65, "X", "aX"])
def test_a_name_is_short_and_in_lowercase(name):
    assert not is_name(name)
    assert not is_slug(name)
