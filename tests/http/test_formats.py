"""The wire formats, beside the projects that defined them."""

import itertools

import agent_detector
import client_signals
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import load_cases, process

import agent_telemetry as at
from agent_telemetry import http
from agent_telemetry.http import Caller
from agent_telemetry.http._server.observer import RequestObserver

INSTRUMENTED = {"Fly-Client-Interactive": "false"}


def named(agent):
    return at.detect({"AI_AGENT": agent})


@pytest.mark.parametrize("name", sorted(agent_detector.KNOWN_AGENTS))
def test_agent_detector_and_we_read_each_other(name):
    ours = named(name)
    assert http.parse_invoking_agent(f"a/1 AI-Agent/{name}").agent == ours.agent != "other"
    theirs = agent_detector.parse_invoking_agent(http.user_agent("a/1", ours))
    assert named(theirs.agent).agent == ours.agent


@given(
    st.lists(st.sampled_from([*"a/1 \t(é", "a/1 ", "AI-Agent/", "ai-agent/", "codex", "Codex"])),
    st.sampled_from([None, "a", "A"]),
    st.sampled_from(["", " AI-Agent/codex"]),
)
def test_the_strict_parser_agrees_with_agent_detectors(pieces, product, ending):
    header = "".join(pieces) + ending
    ours = http.parse_invoking_agent(header, expected_product=product)
    theirs = agent_detector.parse_invoking_agent(header, expected_product=product)
    assert (ours and ours.claims) == (theirs and (at.Claim(**vars(theirs)),))


def test_an_empty_expected_product_is_wrong():
    with pytest.raises(ValueError, match="expected_product"):
        http.parse_invoking_agent(None, expected_product="")


@pytest.mark.parametrize("name", sorted({m["agent"] for m in client_signals.KNOWN_MARKERS}))
def test_we_write_and_read_what_client_signals_writes(name):
    for tty, ci in itertools.product([True, False], repeat=2):
        signals = client_signals.Signals(tty, "node", name, "env:FLY_INVOKED_BY", ci)
        env = {"FLY_INVOKED_BY": name, "GITHUB_ACTIONS": str(ci)}
        found = at.detect(env, tty=tty, ancestors=[process("node")])
        headers, suffix = (
            client_signals.headers_for(signals),
            client_signals.user_agent_suffix(signals),
        )
        assert http.client_headers(found) == headers
        assert http.user_agent("", found, style="client-signals") == suffix
        assert http.classify_request(headers).agent == name
        assert http.identify_caller(headers) == Caller(
            found.agent, client_signals.operator(signals)
        )
        assert http.identify_caller({"User-Agent": f"a/1 {suffix}"}).agent == found.agent


@pytest.mark.parametrize("style", ["ai-agent", "client-signals"])
def test_every_agent_survives_the_round_trip(style):
    at.register("acme_bot")
    for name in (*at.known_agents(), "other"):
        header = http.user_agent("a/1", named(name), style=style)
        assert http.identify_caller({"user-agent": header}).agent == name
        assert http.identify_caller(http.client_headers(named(name))).agent == name


def test_what_goes_on_the_wire():
    low = at.detect({"REPL_ID": "r"}, minimum_confidence="low")
    assert http.client_headers(low) == INSTRUMENTED | {"Fly-Client-Parent": "other"}
    assert http.user_agent("a/1", low) == "a/1"
    by_tree = at.detect({}, ancestors=[process("node /usr/bin/copilot")])
    assert http.client_headers(by_tree)["Fly-Client-Agent-Source"] == "process:github-copilot"
    private = at.detect({"AI_AGENT": "codex", "DO_NOT_TRACK": "1"})
    assert http.client_headers(private) == {}
    assert http.user_agent("a/1", private, style="client-signals") == "a/1"


def test_a_user_agent_has_one_suffix():
    both = http.user_agent(http.user_agent("a/1 (linux)", style="client-signals"))
    assert both == http.user_agent(both) == "a/1 (linux) AI-Agent/claude-code"


@pytest.mark.parametrize("case", load_cases("user-agents.json"), ids=lambda c: c["user_agent"][:30])
def test_recorded_and_reported_user_agents(case):
    operator = "agent" if case["agent"] else "uninstrumented"
    found = http.identify_caller({"User-Agent": case["user_agent"], **case.get("headers", {})})
    assert (found.agent, found.operator) == (case["agent"], operator)


@pytest.mark.parametrize(
    ("header", "agent"),
    [
        ("claude-cli/2.1.358 (external, sdk-cli)", "claude-code"),
        ("Kilo-Code/7.7.7 ai-sdk/provider-utils/4.0.27", "kilo"),
        ("gh/2 (linux; AGENT/claude-code_2-1-3_agent)", "claude-code"),
        ("a/1 [agent/v0]", "v0"),
        ("a/1 agent/unknown agent/codex", "codex"),
        ("opencode/1.0 agent/pi", "pi"),
        ("claude-desktop/1", "claude-ai"),
        ("openai-mcp/1", "chatgpt"),
        ("windsurf-ide/1", "windsurf"),
        ("Claude-SearchBot/1.0", None),
        ("anthropic-sdk-go/1.0", None),
        ("Mozilla/5.0 (compatible; GPTBot/1.2)", None),
        ("amazon-ssm-agent/3.3", None),
        ("Elastic Agent/v8.1.0", None),
        ("a/1 user-agent/codex agent=mine agent/ agent/none", None),
        ("Pi-hole/6", None),
        ("Mozilla/5.0 Devin/1.107.1 Chrome/142.0 Electron/39.2.7 Safari/537.36", None),
        ("a/1 (by Devin)", None),
        ("codex-storage/1", None),
        ("a/1 opencode/1", None),
        ("opencode/1 ".ljust(4096, "x"), "opencode"),
        ("opencode/1 ".ljust(4097, "x"), None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_whole_products_only(header, agent):
    assert http.identify_caller({"User-Agent": header}).agent == agent


@pytest.mark.parametrize(
    ("headers", "caller"),
    [
        (INSTRUMENTED | {"FLY-CLIENT-AGENT": "Codex_CLI"}, Caller("codex", "agent")),
        (INSTRUMENTED | {"Fly-Client-Agent": "mine"}, Caller("pi", "agent")),
        (INSTRUMENTED | {"Fly-Client-CI": "true"}, Caller("pi", "ci")),
        ({b"fly-client-interactive": b"0", b"fly-client-agent": b"amp"}, Caller("amp", "agent")),
        ({"user-agent": "kilo/1", "Fly-Client-Interactive": None, 7: 7}, Caller("pi", "agent")),
    ],
)
def test_client_headers_beside_a_user_agent(headers, caller):
    assert http.identify_caller({"User-Agent": ["pi/x", "kilo/x"]} | headers) == caller


@pytest.mark.parametrize(
    ("interactive", "agent", "ci", "wanted"),
    [
        ("perhaps", "codex", "true", "uninstrumented none"),
        (" T ", "", "perhaps", "interactive none"),
        ("F", "two words", "0", "automated_unattributed none"),
        ("1", " Kilo-Code ", "", "agent kilo-code"),
        ("0", "qwen-code", "t", "ci other"),
    ],
)
def test_classify_request(interactive, agent, ci, wanted):
    headers = {"x-client-interactive": interactive, "X-Client-Agent": agent, "X-CLIENT-CI": ci}
    got = http.classify_request(headers, header_prefix="X")
    assert f"{got.operator} {got.agent}" == wanted


def test_a_client_that_says_it_has_no_agent_is_believed_over_its_name():
    headers = {"User-Agent": "openai-cost-cli/1", "Fly-Client-Interactive": "true"}
    assert http.identify_caller(headers) == Caller(None, "interactive")
    assert not http.identify_caller({"User-Agent": "gpt-cli/1 (interactive=true; parent=shell)"})


def test_classify_user_agent():
    got = http.classify_user_agent("GPT-runner/1")
    assert (got.kind, got.vendor, got.label) == ("agent", "openai", "ChatGPT")
    assert got.suggested_id == "agent:openai"
    assert not any(map(http.classify_user_agent, [None, "", " claude-x", "Cursor/1", "a claude-x"]))


@pytest.mark.parametrize(
    ("arguments", "label"),
    [
        ((" put ", "/v2/{id}", "/v2/7", ["/v2/"]), "PUT /v2/{id}"),
        (("GET", None, "/v2", ["/x", "/v2"]), "GET unmatched"),
        (("BREW", "/pot", "/pot", ["/"]), "UNKNOWN /pot"),
        (("GET", "/v20", "/v20", ["/v2"]), None),
        (("GET", "/{any}", "/v2/7", ["/v2"]), None),
        (("GET", None, "", ["/"]), None),
        (("GET", "/v2", "/v2", []), None),
    ],
)
def test_tracked_route(arguments, label):
    assert http.tracked_route(*arguments) == label


@pytest.mark.parametrize(
    ("user_agent", "client", "agent", "version"),
    [
        ("tool/1 agent=Codex", "", "codex", None),
        ("tool/1 (linux; via gemini-cli)", "", "gemini-cli", None),
        ("tool/1 (via squid) agent=mine invoked-by/cron AI-Agent (name: mine)", "", None, None),
        ("tool/1 (name: codex)", "", None, None),
        ("opencode/1.2 (via codex)", "", "opencode", "1.2"),
        ("opencode/latest/2.2.5/cli", "", "opencode", "2.2.5"),
        ("pi-coding-agent (linux)", "", "pi", None),
        ("KiroServer/1.0", "", "kiro", None),
        ("openai-mcp/1.0.0", "", "chatgpt", None),
        ("openai-mcp/1.0.0 (Cursor)", "", "chatgpt", None),
        ("Mozilla/5.0 (compatible; ExampleBot/2.1; via cursor)", "", None, None),
        ("cursor-crawler/1.0", "", None, None),
        ("Claude-Web/1.0", "", None, None),
        ("Mozilla/5.0 (X11) Cursor/1.2 Chrome/130.0 Electron/33.0 Safari/537.36", "", None, None),
        ("python-httpx/0.28", "ClaudeCode", "claude-code", None),
        ("Claude-User", "codex", "claude-ai", None),
        ("Claude-User", "CANARY", "claude-ai", None),
        ("opencode/1.2", "ClaudeCode", "opencode", "1.2"),
    ],
)
def test_looser_forms_shared_clients_and_crawlers(user_agent, client, agent, version):
    caller = http.identify_caller({"User-Agent": user_agent, "X-Anthropic-Client": client})
    assert (caller.agent, caller.version) == (agent, version)


@pytest.mark.parametrize(
    ("header", "agent"),
    [
        ('"https://chatgpt.com"', "chatgpt"),
        (' "https://ChatGPT.com:443/" ', "chatgpt"),
        ('sig1="https://chatgpt.com"', "chatgpt"),
        ('a="https://example.com";note="x, y", b="https://chatgpt.com";type=directory', "chatgpt"),
        ('"https://example.com"', None),
        ('"http://chatgpt.com"', None),
        ('"https://chatgpt.com:8443"', None),
        ('"https://chatgpt.com.example.com"', None),
        ('"https://chatgpt.com@example.com"', None),
        ('"https://example.com/,https://chatgpt.com"', None),
        ('a="https://example.com";via="https://chatgpt.com"', None),
        ('"', None),
    ],
)
def test_signature_agent_names_a_registered_origin(header, agent):
    caller = Caller(agent, "agent" if agent else "uninstrumented")
    assert http.identify_caller({"User-Agent": "Mozilla/5.0", "Signature-Agent": header}) == caller
    observer = RequestObserver(None, "Fly")
    assert observer.identify_asgi([(b"signature-agent", header.encode())]).caller() == caller
    assert observer.identify_cgi({"HTTP_SIGNATURE_AGENT": header}).caller() == caller


@pytest.mark.parametrize(("token", "agent"), [("codex", "codex"), ("mine", "chatgpt")])
def test_signature_agent_gives_way_only_to_a_registered_name(token, agent):
    headers = {"User-Agent": f"a/1 AI-Agent/{token}", "Signature-Agent": '"https://chatgpt.com"'}
    assert http.identify_caller(headers).agent == agent
