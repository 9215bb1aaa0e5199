"""A setting in `AGENT` or `AI_AGENT` is no agent."""

import pytest
from support import process

import agent_telemetry as at

MODELS = """
gpt-5 GPT-4o gpt4o gpt_4o gpt-4.1-mini gpt-3.5-turbo gpt-5.1-codex-max gpt-oss-120b o1 o3-mini
claude-sonnet-4 claude-3-5-haiku-20241022 claude-opus-4-1@20250805 claude_3_opus sonnet
gemini-2.5-flash-lite gemini-pro gemini/gemini-2.5-pro grok-4 grok-code-fast-1 kimi-k2-thinking
qwen2.5-coder qwen3-235b-a22b deepseek deepseek-r1 deepseek-chat llama3 meta-llama/Llama-3.1-8B
mistral-large-latest mixtral-8x7b glm-4.6 command-r-plus phi-4 anthropic.claude-v2
openai OpenAI anthropic azure_openai ollama openrouter/auto vertex-ai lm-studio openai/gpt-4o
"""
OTHER_NAMES = "gpt-pilot openai-codex llama-runner claude-code-2 deepseek-cli nova o2 acme-gpt-5 42"
REGISTERED = "claude grok kimi qwen gemini chatgpt gpt-engineer grok@4 gemini@0.72.0-preview.1"


@pytest.mark.parametrize("variable", ["AI_AGENT", "AGENT", "AGENT_TELEMETRY_AGENT"])
@pytest.mark.parametrize(
    "word", ["disabled", "Disable", "null", "nil", "undefined", "N/A", "not_set", "no-agent", "-"]
)
def test_a_word_that_says_no_is_unset(variable, word):
    assert at.detect({variable: word}) == at.Detection()


@pytest.mark.parametrize("name", MODELS.split())
def test_a_model_or_a_provider_is_a_setting(name):
    found = at.detect({"AI_AGENT": name}, tty=True)
    assert (found.agent, found.operator) == (None, "interactive")
    assert found.claims == (at.Claim("other", "low", "environment", "AI_AGENT"),)


@pytest.mark.parametrize("name", OTHER_NAMES.split())
def test_any_other_name_is_an_agent(name):
    assert at.detect({"AI_AGENT": name}).agent == "other"


@pytest.mark.parametrize("name", REGISTERED.split())
def test_a_registered_name_is_no_model(name):
    assert at.detect({"AI_AGENT": name}).agent in at.known_agents()


@pytest.mark.parametrize("name", ["sonnet", "manual"])
def test_an_in_house_agent_may_take_a_settings_name(name):
    at.register(name)
    assert at.detect({"AI_AGENT": name}).agent == name


def test_a_name_in_agent_counts_only_for_those_that_set_it():
    at.register("acme")
    counted = {name for name in at.known_agents() if at.detect({"AGENT": name})}
    assert counted == {"amp", "crush", "goose"}


def test_a_name_in_agent_counts_when_asked_for():
    env = {"AGENT": "claude", "AGENT_TELEMETRY_DECLARED_NAMES": "1"}
    assert at.detect(env).agent == "claude-code"


def test_a_setting_neither_hides_ci_nor_confirms_a_shared_name():
    assert at.detect({"AGENT": "cursor", "CI": "true"}).operator == "ci"
    assert not at.detect({"AGENT": "copilot"}, ancestors=[process("copilot svc deploy")])


@pytest.mark.parametrize("setting", [{"AGENT": "claude"}, {"AI_AGENT": "gpt-5"}])
def test_a_setting_leaves_the_real_agent_alone(setting):
    found = at.detect(setting | {"CODEX_THREAD_ID": "t"})
    assert (found.stack, found.ambiguous) == (("codex",), False)
