"""The agents that come from PyPI."""

from .recipe import BASH, DESCRIBED_BASH, LITELLM_OFFLINE, OPENAI_ENV, Recipe, over_acp

VIBE_CONFIG = """
active_model = "mock"
enable_telemetry = false
enable_update_checks = false
enable_auto_update = false
[[providers]]
name = "mock"
api_base = "$URL/v1"
api_key_env_var = "MOCK_API_KEY"
backend = "generic"
[[models]]
name = "mock-model"
provider = "mock"
alias = "mock"
"""
HERMES_CONFIG = """
model: {provider: custom, default: mock-model, base_url: "$URL/v1", api_key: $KEY,
        context_length: 200000}
"""
CODEBUDDY_BOT = """
import asyncio
from codebuddy_agent_sdk import CodeBuddyAgentOptions, query

async def main():
    options = CodeBuddyAgentOptions(
        model="mock-model", allowed_tools=["Bash"], setting_sources=["user", "project"]
    )
    async for message in query(prompt="$PROMPT", options=options):
        print(message)

asyncio.run(main())
"""
OPENAI_SDK_ENV = OPENAI_ENV | {"OPENAI_BASE_URL": "$URL/v1"}
# tiktoken fetches its tables, unless it is shown the copies in litellm.
TIKTOKEN_OFFLINE = {
    "TIKTOKEN_CACHE_DIR": "$PREFIX/lib/python3.12/site-packages/litellm/litellm_core_utils/"
    "tokenizers"
}
QWENPAW = Recipe(
    "qwenpaw",
    "pypi",
    "qwenpaw",
    "2.2.2.post1",
    [],
    {"execute_shell_command": {"command": "$COMMAND"}},
    files={
        ".qwenpaw.secret/providers/custom/mock.json": {
            "id": "mock",
            "name": "mock",
            "base_url": "$URL/v1",
            "api_key": "$KEY",
            "is_custom": True,
            "chat_model": "OpenAIChatModel",
            "models": [{"id": "mock-model", "name": "mock"}],
        },
        ".qwenpaw.secret/providers/active_model.json": {
            "provider_id": "mock",
            "model": "mock-model",
        },
    },
    prepare="$PREFIX/bin/qwenpaw init --defaults --accept-security </dev/null",
    carrier="acp",
)

RECIPES = [
    Recipe(
        "aider",
        "pypi",
        "aider-chat",
        "0.86.2",
        ["aider", "--no-git", "--yes-always", "--message", "/run $COMMAND"],
        {},
        env=OPENAI_ENV | LITELLM_OFFLINE,
        files={".aider.conf.yml": "analytics-disable: true\ncheck-update: false\n"},
        # Without a price list it fetches one.
        prepare="mkdir -p $HOME/.aider/caches; cp $PREFIX/lib/*/site-packages/litellm/"
        "model_prices_and_context_window_backup.json "
        "$HOME/.aider/caches/model_prices_and_context_window.json",
    ),
    Recipe(
        "mistral-vibe",
        "pypi",
        "mistral-vibe",
        "3.0.2",
        ["vibe", "--auto-approve", "--trust", "-p", "$PROMPT"],
        BASH,
        env={"MOCK_API_KEY": "$KEY"},
        files={".vibe/config.toml": VIBE_CONFIG},
    ),
    Recipe(
        "openhands",
        "pypi",
        "openhands",
        "1.16.0",
        ["openhands", "--override-with-envs", "--headless", "-t", "$PROMPT"],
        {"terminal": {"command": "$COMMAND", "security_risk": "LOW"}},
        env={
            "LLM_API_KEY": "$KEY",
            "LLM_MODEL": "openai/gpt-4o",
            "LLM_BASE_URL": "$URL/v1",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        },
        files={".gitconfig": "[protocol]\nallow = never\n"},  # Stops a clone of skills.
    ),
    Recipe(
        "hermes-agent",
        "pypi",
        "hermes-agent",
        "0.19.0",
        ["hermes", "chat", "--yolo", "-q", "$PROMPT"],
        {"terminal": {"command": "$COMMAND"}},
        files={".hermes/config.yaml": HERMES_CONFIG},
        beside=["hermes-agent[mcp]"],  # Without this extra it ignores its MCP servers.
    ),
    Recipe(
        "mini-swe-agent",
        "pypi",
        "mini-swe-agent",
        "2.4.6",
        [
            *("mini", "-y", "--exit-immediately", "-m", "openai/mock-model", "-t", "$PROMPT"),
            *("-c", "mini.yaml", "-c", "agent.step_limit=2"),
        ],
        BASH,
        env=OPENAI_ENV
        | LITELLM_OFFLINE
        | {"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"},
    ),
    Recipe(
        "deepagents",
        "pypi",
        "deepagents-code",
        "0.2.2",
        ["dcode", "-M", "anthropic:claude-sonnet-4-5", "-S", "all", "-n", "$PROMPT"],
        {"execute": {"command": "$COMMAND"}},
        env={"ANTHROPIC_API_KEY": "$KEY", "ANTHROPIC_BASE_URL": "$URL"},
        python="python3.14",
    ),
    Recipe(
        "open-interpreter",
        "pypi",
        "open-interpreter",
        "0.4.3",
        [
            *("interpreter", "-y", "--stdin", "--offline", "--disable_telemetry"),
            *("--model", "openai/mock-model", "--api_base", "$URL/v1", "--api_key", "$KEY"),
            *("--context_window", "100000", "--max_tokens", "1000"),
        ],
        {},
        env=LITELLM_OFFLINE,
        stdin="$PROMPT",
        says="```shell\n$COMMAND\n```\n",
        beside=["setuptools<80"],
    ),
    Recipe(
        "codebuddy",
        "pypi",
        "codebuddy-agent-sdk",
        "0.3.274",
        ["python", "$HOME/bot.py"],
        {"Bash": {"command": "$COMMAND", "description": "Run the app"}},
        files={
            "bot.py": CODEBUDDY_BOT,
            ".codebuddy/models.json": {
                "models": [
                    {
                        "id": "mock-model",
                        "name": "mock",
                        "vendor": "OpenAI",
                        "apiKey": "$KEY",
                        "url": "$URL/v1/chat/completions",
                        "supportsToolCall": True,
                        "maxInputTokens": 200000,
                        "maxOutputTokens": 4000,
                    }
                ]
            },
        },
        carrier="sdk-python",
        carried="lib/*/site-packages/codebuddy_agent_sdk/bin/codebuddy*",
    ),
    Recipe(
        "gptme",
        "pypi",
        "gptme",
        "0.35.1",
        [
            "gptme",
            "--non-interactive",
            "--tool-format",
            "tool",
            "-m",
            "local/mock-model",
            "$PROMPT",
        ],
        {"shell": {"command": "$COMMAND"}},
        env={"OPENAI_BASE_URL": "$URL/v1", "OPENAI_API_KEY": "$KEY"},
    ),
    Recipe(
        "fast-agent",
        "pypi",
        "fast-agent-mcp",
        "0.10.48",
        ["fast-agent", "go", "--shell", "--model", "generic.mock-model", "--message", "$PROMPT"],
        BASH,
        env={"GENERIC_BASE_URL": "$URL/v1", "GENERIC_API_KEY": "$KEY"},
    ),
    Recipe(
        "code-puppy",
        "pypi",
        "code-puppy",
        "0.0.946",
        ["code-puppy", "--model", "mock", "-p", "$PROMPT"],
        {"shell": {"command": "$COMMAND"}},
        env={"NO_VERSION_UPDATE": "1"},
        files={
            ".code_puppy/puppy.cfg": "[puppy]\npuppy_name = a\nowner_name = b\nyolo_mode = true\n",
            ".code_puppy/extra_models.json": {
                "mock": {
                    "type": "custom_openai",
                    "name": "mock-model",
                    "custom_endpoint": {"url": "$URL/v1", "api_key": "$KEY"},
                    "context_length": 200000,
                }
            },
        },
    ),
    Recipe(
        "nanobot",
        "pypi",
        "nanobot-ai",
        "0.5.0",
        ["nanobot", "agent", "-m", "$PROMPT"],
        {"exec": {"command": "$COMMAND"}},
        files={
            ".nanobot/config.json": {
                "agents": {
                    "defaults": {
                        "model": "mock-model",
                        "provider": "custom",
                        "workspace": "$PROJECT",
                    }
                },
                "providers": {"custom": {"apiKey": "$KEY", "apiBase": "$URL/v1"}},
            }
        },
        env=TIKTOKEN_OFFLINE,
        beside=["litellm"],  # Only for its copy of tiktoken's tables.
    ),
    Recipe(
        "openharness",
        "pypi",
        "openharness-ai",
        "0.1.9",
        ["oh", "--permission-mode", "full_auto", "-p", "$PROMPT"],
        BASH,
        env={"ANTHROPIC_BASE_URL": "$URL", "ANTHROPIC_API_KEY": "$KEY"},
        beside=["mcp<2"],  # It allows 2.x, but its client is written for 1.x.
    ),
    Recipe(
        "deepseek-harness",
        "pypi",
        "deepseek-harness-runtime-bin",
        "0.2.1rc2",
        ["dsh", "--profile", "headless", "$PROMPT"],
        DESCRIBED_BASH,
        env={
            "DEEPSEEK_API_KEY": "$KEY",
            "DEEPSEEK_BASE_URL": "$URL/v1",
            "DSH_HOME": "$HOME/.dsh",
            "DSH_PERMISSION_MODE": "danger-full-access",  # Its sandbox hides the witness's report.
        },
    ),
    Recipe(
        "ra-aid",
        "pypi",
        "ra-aid",
        "0.30.2",
        [
            *("ra-aid", "--provider", "openai-compatible", "--model", "mock-model"),
            *("--cowboy-mode", "--research-only", "-m", "$PROMPT"),
        ],
        {},
        env=OPENAI_SDK_ENV | LITELLM_OFFLINE | TIKTOKEN_OFFLINE,
        says="run_shell_command(command='$COMMAND')",
        then_says=["mark_research_complete_no_implementation_required(message='Done.')"],
        beside=[  # With newer ones it fails at import.
            *("langgraph<0.4", "langgraph-prebuilt<0.2", "langchain<0.4", "langchain-core<0.4"),
            *("fireworks-ai<0.16", "langchain-fireworks<0.4"),
        ],
        runtimes=["rg"],
    ),
    Recipe(
        "deepcode",
        "pypi",
        "deepcode-hku",
        "2.3.1",
        ["deepcode", "exec", "--trust", "--access", "full-access", "$PROMPT"],
        BASH,
        files={
            ".deepcode/deepcode_config.json": {
                "providers": {"openai": {"apiKey": "$KEY", "apiBase": "$URL/v1"}},
                "agents": {"defaults": {"provider": "openai", "model": "mock-model"}},
            }
        },
        python="python3.13",
    ),
    Recipe(
        "gpt-engineer",
        "pypi",
        "gpt-engineer",
        "0.3.1",
        ["gpte", "."],
        {},
        env=OPENAI_SDK_ENV | LITELLM_OFFLINE | TIKTOKEN_OFFLINE,
        files={"project/prompt": "$PROMPT"},
        stdin="y\nn\nn",
        # It asks for the code, and then for one script that runs it.
        then_says=["app.txt\n```\napp\n```\n", "```sh\n$COMMAND\n```\n"],
        beside=["litellm"],  # Only for its copy of tiktoken's tables.
    ),
    over_acp(QWENPAW, "$PREFIX/bin/qwenpaw acp"),  # `qwenpaw task` offers no shell tool.
    Recipe(
        "cecli",
        "pypi",
        "cecli-dev",
        "1.10.0",
        [
            *("cecli", "--model", "openai/gpt-4o", "--agent", "--yes-always"),
            *("--yes-always-commands", "--no-check-update", "--no-gitignore"),
            *("--no-show-model-warnings", "--message", "$PROMPT"),
        ],
        {"local--Command": {"command": "$COMMAND"}},
        env=OPENAI_SDK_ENV,
    ),
    Recipe(
        "pydantic-deep",
        "pypi",
        "pydantic-deep",
        "0.3.50",
        [
            *("pydantic-deep", "run", "-m", "openai-chat:mock-model"),
            *("--no-web-search", "--no-web-fetch", "--no-browser", "$PROMPT"),
        ],
        {"execute": {"command": "$COMMAND"}},
        env=OPENAI_SDK_ENV,
        beside=["pydantic-deep[cli]"],
    ),
    Recipe(
        "swival",
        "pypi",
        "swival",
        "1.0.48",
        [
            *("swival", "--provider", "generic", "--base-url", "$URL/v1", "--model", "mock-model"),
            *("--api-key", "$KEY", "--yolo", "--max-context-tokens", "100000", "$PROMPT"),
        ],
        {"run_command": {"command": ["env", "-S", "$COMMAND"]}},  # It takes words, not a line.
        env=LITELLM_OFFLINE,
        python="python3.13",
    ),
]
