"""The built-in agents. `entry` explains their fields."""

from .entry import Agent

_RECORDED = "tests/cases/recorded"
_OBSERVED = "sdairs/is-ai-agent, tests/harnesses/inventory/observed.json"
_IS_AI_AGENT = "sdairs/is-ai-agent"
_AI_AGENT_DETECT = "npm ai-agent-detect"
_AM_I_VIBING = "npm am-i-vibing"
_BEVRY = "bevry-vibes/agent-detect"
_HUGGING_FACE = "huggingface/huggingface.js, agent-harnesses.ts"
_JFROG = "jfrog/jfrog-cli-core, execution_context.go"
_NETLIFY = "netlify/cli, agent-detection.ts"
_SHIFU = "ai-shifu/detect-agent"
_VERCEL = "npm @vercel/detect-agent"

_TREE_ONLY = "It sets no marker, so only the process tree or a declaration names it."
_DECLARED_ONLY = "Only a declaration names it."
_WORKSPACE_ONLY = "Its markers show only its workspace, where a person may be typing."

_CLAUDE_SESSION = ("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_EXECPATH")
_CURSOR_HOOK = ("CURSOR_PROJECT_DIR", "CURSOR_VERSION")
_GEMINI_HOOK = ("GEMINI_SESSION_ID", "GEMINI_PROJECT_DIR")
_OLD_VSCODE_AGENT = (
    "GIT_MERGE_AUTOEDIT=no",
    "GIT_PAGER=cat",
    "GIT_EDITOR=:",
    "TERM_PROGRAM=vscode",
)
_OPENHANDS_PROMPT = ("PS1*=###PS1JSON###", "PROMPT_COMMAND*=###PS1JSON###")

# fmt: off
_OPENCODE_VALUE_OPTIONS = (
    "--log-level", "--port", "--hostname", "--mdns-domain", "--cors", "-m", "--model", "-s",
    "--session", "--prompt", "--agent", "--replay-limit",
)
_CODEX_VALUE_OPTIONS = (
    "-c", "--config", "--enable", "--disable", "--remote", "--remote-auth-token-env", "--env",
    "-i", "--image", "-m", "--model", "--local-provider", "-p", "--profile", "-s", "--sandbox",
    "-C", "--cd", "--add-dir", "-a", "--ask-for-approval",
)

# Earlier entries win a tie. Every marker has evidence: never invent one. Settings and credentials,
# such as COPILOT_MODEL or GOOSE_PROVIDER, are no evidence of a run.
AGENTS = (
    Agent(
        "claude-code", "anthropic", "probed", _RECORDED,
        aliases=("claude",),
        blind_spot="A person's `!command` looks like its own.",
        high=("CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION"),
        medium=_CLAUDE_SESSION,
        programs=("claude", "claude-code"),
        npm=("@anthropic-ai/claude-code",),
        pid_env="CLAUDE_PID",
        path_env="CLAUDE_CODE_EXECPATH",
        scripts=("resources/claude-code/cli.js",),
        version_folders=("claude/versions", "claude-code"),
        headless={
            False: (
                "CLAUDE_CODE_SESSION_ATTENDED=1", ("CLAUDE_CODE_ENTRYPOINT=cli", "!-p", "!--print"),
            ),
            # Through an SDK it always says that nobody attends, even behind a chat window.
            None: tuple(
                f"CLAUDE_CODE_ENTRYPOINT{value}"
                for value in ("=sdk-ts", "=sdk-py", "=claude-vscode", "*=claude-desktop")
            ),
            True: (
                "CLAUDE_CODE_SESSION_ATTENDED=0", "CLAUDE_CODE_ENTRYPOINT=sdk-cli", "-p", "--print",
            ),
        },
        never_gives_terminal=True,
        overwrites_ai_agent=True,
        needs_own_process="anywhere",
        user_agents=("claude-code", "claude-cli"),
        context_files=("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
        skill_dirs=(".claude/skills",),
    ),
    Agent(
        "codex", "openai", "probed", _RECORDED,
        aliases=("codex-cli",),
        blind_spot="Its hooks and MCP servers get no marker. Its sandbox hides outer processes.",
        high=(
            "CODEX_THREAD_ID", "CODEX_CI", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID",
            "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
        ),
        medium=("CODEX_INTERNAL_ORIGINATOR_OVERRIDE",),  # Its launchers set this.
        programs=("codex", "codex-acp"),
        npm=("@openai/codex",),
        version_env=("CODEX_VERSION",),
        version_folders=("app-server-daemon/releases",),
        mode={"agent": ("CODEX_THREAD_ID",)},
        headless={
            False: ("command:", "command:resume", "command:fork"),
            True: ("command:exec", "command:e", "command:review"),
        },
        value_options=_CODEX_VALUE_OPTIONS,
        needs_own_process="anywhere",
        user_agents=(
            "codex_exec", "codex-mcp-client", "codex desktop", "codex-tui", "codex_cli_rs",
            "codex_vscode", "codex_sdk_ts",
        ),
        context_files=("AGENTS.md", "AGENTS.override.md"),
        skill_dirs=(".agents/skills", ".codex/skills"),
    ),
    Agent(
        "gemini-cli", "google", "probed", _RECORDED,
        aliases=("gemini", "gemini-agent"),
        high=("GEMINI_CLI", "GEMINI_CLI_IN_SHELL"),
        medium=(_GEMINI_HOOK,),
        shared_programs=("gemini",),
        npm=("@google/gemini-cli",),
        scripts=("agent/a2a-server.mjs",),  # Gemini Code Assist, in an editor.
        mode={
            None: (("GEMINI_CLI_IN_SHELL", *_GEMINI_HOOK),),
            "agent": ("GEMINI_CLI_IN_SHELL",),
            "harness": (_GEMINI_HOOK,),
        },
        headless={False: ("-i", "--prompt-interactive"), True: ("-p", "--prompt")},
        needs_own_process="anywhere",
        user_agents=("geminicli", "geminicli-*"),
        context_files=("GEMINI.md",),
        skill_dirs=(".gemini/skills", ".agents/skills"),
    ),
    Agent(
        "qwen-code", "alibaba", "probed", _RECORDED,
        aliases=("qwen",),
        blind_spot="A person's `!command` looks like its own.",
        high=("QWEN_CODE", "QWEN_CODE_SESSION_ID"),
        shared_programs=("qwen",),
        npm=("@qwen-code/qwen-code",),
        pid_env="QWEN_CODE_LAUNCHER_PID",
        version_env=("QWEN_CODE_STARTUP_VERSION",),
        mode={
            None: (("QWEN_CODE", "QWEN_PROJECT_DIR"),),
            "agent": ("QWEN_CODE",),
            "harness": ("QWEN_PROJECT_DIR",),
        },
        headless={False: ("-i", "--prompt-interactive"), True: ("-p", "--prompt")},
        borrows=("GEMINI_CLI",),
        user_agents=("qwencode",),
        context_files=("QWEN.md", "AGENTS.md"),
        skill_dirs=(".qwen/skills", ".agents/skills"),
    ),
    Agent(
        "github-copilot", "github", "probed", _RECORDED,
        aliases=(
            "copilot", "copilot-cli", "github-copilot-cli", "copilot-vscode", "vscode-agent",
            "vscode-copilot-agent", "github_copilot_vscode_agent", "github_copilot_cloud_agent",
            "github_copilot_app_agent",
        ),
        blind_spot="The editor's agent marks its terminal, and not its tasks, hooks or MCP servers.",
        high=(
            "COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_AGENT", "COPILOT_AGENT_JOB_ID",
            "VSCODE_AGENT",
        ),
        medium=(_OLD_VSCODE_AGENT,),
        shared_programs=("copilot",),
        npm=("@github/copilot",),
        pid_env="COPILOT_LOADER_PID",
        version_env=("COPILOT_CLI_BINARY_VERSION",),
        outruns_package=True,
        headless={False: ("-i", "--interactive"), True: ("-p", "--prompt")},
        needs_own_process="in terminals",  # Its SDK runs inside the editor's extension host.
        editor_markers=(
            "AI_AGENT=github_copilot_vscode_agent", "AI_AGENT=github_copilot_app_agent",
            "COPILOT_AGENT", "VSCODE_AGENT", _OLD_VSCODE_AGENT,
        ),
        user_agents=("copilot-cli", "githubcopilotchat"),
        context_files=(".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),
        skill_dirs=(".github/skills", ".agents/skills", ".claude/skills"),
    ),
    Agent(
        "opencode", "anomaly", "probed", _RECORDED,
        blind_spot="Its shell and its MCP servers look the same.",
        high=("OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID"),
        low=("OPENCODE_TERMINAL", "OPENCODE_CLIENT", "OPENCODE_CALLER"),
        programs=("opencode",),
        npm=("opencode-ai",),
        pid_env="OPENCODE_PID",
        headless={False: ("command:",), True: ("command:run",)},
        value_options=_OPENCODE_VALUE_OPTIONS,
        sets_flag=True,
        needs_own_process="anywhere",
        person_markers=("OPENCODE_TERMINAL",),
        user_agents=("opencode",),
        context_files=("AGENTS.md", "CLAUDE.md", "CONTEXT.md"),
        skill_dirs=(".opencode/skills", ".agents/skills", ".claude/skills"),
    ),
    Agent(
        "kilo", "kilo-org", "probed", _RECORDED,
        aliases=("kilo-code",),
        high=("KILO", "KILOCODE_FEATURE=cli", "KILO_RUN_ID"),
        medium=(("KILO_PID", "OPENCODE"),),
        low=("KILO_PID", "KILO_PLATFORM=vscode", "KILO_CLIENT"),
        programs=(".kilo",),
        shared_programs=("kilo",),
        npm=("@kilocode/cli",),
        pid_env="KILO_PID",
        version_env=("KILOCODE_VERSION", "KILO_APP_VERSION"),
        headless={False: ("command:",), True: ("command:run",)},
        value_options=_OPENCODE_VALUE_OPTIONS,
        borrows=("OPENCODE",),
        sets_flag=True,
        user_agents=("kilo", "kilo-code"),
        context_files=("AGENTS.md", "CLAUDE.md", "CONTEXT.md"),
        skill_dirs=(".kilo/skills", ".kilocode/skills", ".agents/skills", ".claude/skills"),
    ),
    Agent(
        "pi", "earendil-works", "probed", _RECORDED,
        blind_spot="It overwrites its arguments, which hides its version and `headless`.",
        high=("PI_CODING_AGENT", "PI_SESSION_ID"),
        low=("PATH/=.pi/agent",),
        shared_programs=("pi",),
        npm=("@earendil-works/pi-coding-agent",),
        mode={"agent": ("PI_SESSION_ID",)},
        overwrites_ai_agent=True,
        user_agents=("pi",),
        context_files=("AGENTS.md", "AGENTS.override.md", "CLAUDE.md"),
        skill_dirs=(".pi/skills", ".agents/skills"),
    ),
    Agent(
        "cline", "cline", "probed", _RECORDED,
        blind_spot="Its CLI sets no firm marker, so the process tree names it.",
        high=("CLINE_ACTIVE",),
        low=("CLINE_WRAPPER_PATH", "CLINE_CONNECTOR_CLI_LAUNCH"),
        programs=("cline", ".cline"),
        npm=("cline", "@cline/cli"),
        headless={False: ("--tui",), True: ("--yolo",)},
        context_files=(".clinerules", "AGENTS.md"),
        skill_dirs=(".cline/skills", ".agents/skills", ".claude/skills"),
    ),
    Agent(
        "continue", "continue", "probed", _RECORDED,
        blind_spot=_TREE_ONLY,
        shared_programs=("cn",),
        npm=("@continuedev/cli",),
        headless={True: ("-p", "--print")},
        context_files=("AGENTS.md", "AGENT.md", "CLAUDE.md"),
        skill_dirs=(".continue/skills", ".claude/skills"),
    ),
    Agent(
        "grok-cli", "superagent", "probed", _RECORDED,
        blind_spot=_TREE_ONLY,
        shared_programs=("grok",),
        npm=("@vibe-kit/grok-cli",),
        headless={True: ("-p", "--prompt")},
        context_files=(".grok/GROK.md",),
    ),
    Agent(
        "crush", "charm", "probed", _RECORDED,
        blind_spot="Old releases set no marker, so the process tree names them.",
        high=("CRUSH", "CRUSH_SESSION_ID"),
        programs=("crush",),
        conda="crush",
        mode={"harness": ("CRUSH_SESSION_ID",)},
        headless={False: ("command:",), True: ("command:run",)},
        value_options=("-c", "--cwd", "-D", "--data-dir"),
        overwrites_ai_agent="CRUSH",
        context_files=(
            "CRUSH.md", "CRUSH.local.md", "AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md",
            ".cursorrules", ".github/copilot-instructions.md",
        ),
    ),
    Agent(
        "aider", "aider", "probed", _RECORDED,
        blind_spot="A person's `/run` looks like its own command.",
        medium=("OR_APP_NAME=Aider", "OR_SITE_URL*=aider.chat"),
        programs=("aider",),
        pypi="aider-chat",
        headless={True: ("-m", "--message", "--msg", "-f", "--message-file", "--test")},
        context_files=("CONVENTIONS.md",),  # Its documented one, read only with `--read`.
    ),
    Agent(
        "openhands", "all-hands", "probed", _RECORDED,
        blind_spot="Under tmux it is no ancestor, which hides its version and `headless`.",
        medium=("OR_APP_NAME=OpenHands", *_OPENHANDS_PROMPT),
        low=("OH_CONVERSATIONS_PATH", "OH_BASH_EVENTS_DIR"),
        programs=("openhands",),
        pypi="openhands",
        mode={"agent": _OPENHANDS_PROMPT},
        headless={True: ("--headless",)},
        context_files=("AGENTS.md", "AGENT.md", ".cursorrules", ".openhands/microagents/repo.md"),
        skill_dirs=(".agents/skills", ".openhands/skills"),
    ),
    Agent(
        "mistral-vibe", "mistral", "probed", _RECORDED,
        aliases=("vibe",),
        blind_spot=_TREE_ONLY,
        programs=("vibe-rs", "vibe-app-server"),
        shared_programs=("vibe",),
        pypi="mistral-vibe",
        headless={True: ("-p", "--prompt", "--prompt-file")},
        sets_ci=True,
        user_agents=("mistralai-vibecli",),
        context_files=("AGENTS.md",),
        skill_dirs=(".vibe/skills", ".agents/skills"),
    ),
    Agent(
        "cursor", "anysphere", "other-detector", f"{_IS_AI_AGENT}; {_JFROG}",
        aliases=("cursor-cli", "cursor-agent"),
        high=("CURSOR_AGENT", "CURSOR_CONVERSATION_ID"),
        medium=(
            "CURSOR_EXTENSION_HOST_ROLE=agent-exec", _CURSOR_HOOK,
            "CURSOR_SANDBOX=seatbelt", "CURSOR_SANDBOX=native",  # Other values are settings.
            ("CURSOR_TRACE_ID", "PAGER=head -n 10000 | cat"),
        ),
        low=("CURSOR_TRACE_ID", "CURSOR_CLI"),
        programs=("cursor-agent",),
        shared_programs=("agent",),
        version_env=("CURSOR_VERSION",),
        version_folders=("cursor-agent/versions",),
        sets_ci=True,
        user_agents=("cursor",),
    ),
    Agent(
        "cowork", "anthropic", "other-detector", "cli/cli, internal/agents/detect.go",
        high=("CLAUDE_CODE_IS_COWORK",),
        built_on="claude-code",
        never_gives_terminal=True,
        overwrites_ai_agent=True,
    ),
    Agent(
        "amp", "sourcegraph", "source", "npm @ampcode/cli",
        high=("AMP_CURRENT_THREAD_ID",),
        shared_programs=("amp",),
        npm=("@ampcode/cli", "@sourcegraph/amp"),
        borrows=("CLAUDECODE",),
    ),
    Agent(
        "augment", "augment", "source", "npm @augmentcode/auggie",
        aliases=("augment-cli", "auggie"),
        high=("AUGMENT_AGENT",),
        programs=("auggie",),
        npm=("@augmentcode/auggie",),
    ),
    Agent(
        "omp", "can1357", "source", "can1357/oh-my-pi",
        aliases=("oh-my-pi",),
        high=("OMPCODE",),
        shared_programs=("omp",),
        npm=("@oh-my-pi/pi-coding-agent",),
        headless={True: ("-p", "--print")},
        borrows=("CLAUDECODE",),
        sets_ci=True,
        sets_flag=True,
    ),
    Agent(
        "goose", "block", "community", f"{_OBSERVED}; {_AI_AGENT_DETECT}",
        blind_spot="Its built-in shell sets only a generic variable, so it needs the tree too.",
        high=("GOOSE_TERMINAL",),
        programs=("goosed",),
        shared_programs=("goose",),
        hints=("AGENT_SESSION_ID",),
    ),
    Agent(
        "grok", "xai", "other-detector", f"PyPI agent-detector; {_HUGGING_FACE}",
        aliases=("grok-build",),
        high=("GROK_SESSION_ID", "GROK_AGENT=1"),  # Any other value selects a profile.
        medium=("GROK_PLUGIN_ROOT", "GROK_PLUGIN_DATA"),
        programs=("grok-native",),
        shared_programs=("grok", "agent"),
        npm=("@xai-official/grok",),
        value_options=("-m", "--model"),
        wraps_a_person=("command:wrap",),
        headless={True: ("-p",)},
        borrows=("CLAUDECODE",),
        sets_ci=True,
    ),
    Agent(
        "grok-bot", "anysphere", "other-detector", f"PyPI agent-detector; {_SHIFU}",
        high=(
            "SAND_AGENT",
            ("SAND_BOX_BOOT_ID", "SAND_BOX_STORE_ID", "CURSOR_AGENT"),
            ("SAND_MANIFEST_V2", "SAND_SUPERVISOR_ENABLED", "CURSOR_AGENT"),
        ),
        built_on="cursor",
        sets_ci=True,
    ),
    Agent(
        "junie", "jetbrains", "community", _OBSERVED,
        medium=("MATTERHORN_SESSION_ID", "JUNIE_SHIM_PATH"),
        programs=("junie",),
        sets_ci=True,
    ),
    Agent(
        "kiro", "aws", "community", f"tests/cases/reported.json; {_NETLIFY}",
        aliases=("kiro-cli",),
        blind_spot="In its editor, the agent looks like a person.",
        high=("KIRO_SESSION_ID",),
        medium=(("AGENT_CONTEXT_OUT", "AGENT_DISPLAY_OUT"), "KIRO_AGENT_PATH"),
        low=("TERM_PROGRAM=kiro",),
        shared_programs=("kiro-cli",),
        borrows=("AWS_EXECUTION_ENV",),
    ),
    Agent(
        "amazon-q", "aws", "other-detector", _JFROG,
        aliases=("amazon-q-cli",),
        high=("AWS_EXECUTION_ENV*=AmazonQ-For-CLI",),
    ),
    Agent(
        "antigravity", "google", "community", "tests/cases/reported.json",
        high=("ANTIGRAVITY_AGENT", "ANTIGRAVITY_CONVERSATION_ID"),
        programs=("agy",),
    ),
    Agent(
        "roo", "roo-code", "community", f"tests/cases/reported.json; {_JFROG}",
        aliases=("roo-code",),
        blind_spot="Its inline command runner sets no marker.",
        high=("ROO_ACTIVE", "ROO_CLI_RUNTIME"),
        shared_programs=("roo",),
    ),
    Agent(
        "openclaw", "openclaw", "community", _OBSERVED,
        high=("OPENCLAW_SHELL=exec",),
        low=("OPENCLAW_SHELL", "OPENCLAW_CLI"),
        programs=("openclaw", "openclaw-agent", "openclaw-gateway"),
        npm=("openclaw",),
        mode={"agent": ("OPENCLAW_SHELL=exec",)},
    ),
    Agent(
        "hermes-agent", "nous-research", "community", _OBSERVED,
        aliases=("hermes",),
        high=("HERMES_AGENT", "HERMES_SESSION_ID"),
        programs=("hermes-agent",),
        shared_programs=("hermes",),
        pypi="hermes-agent",
        headless={True: ("-q", "--query")},  # It sets `HERMES_INTERACTIVE=1` even then.
    ),
    Agent(
        "deepseek-harness", "deepseek", "community", _OBSERVED,
        aliases=("dsh",),
        high=("DSH_SHELL",),
        low=("DSH_SESSION_ID",),
    ),
    Agent("vtcode", "vinhnx", "community", _OBSERVED, high=("VTCODE",)),
    Agent(
        "devin", "cognition", "other-detector", f"{_VERCEL}; {_SHIFU}",
        medium=("DEVIN_DIR", "DEVIN_DISABLE_HISTEXPAND"),
        files=("/opt/.devin",),
        programs=("devin",),
    ),
    Agent(
        "windsurf", "codeium", "other-detector", _JFROG,
        high=("WINDSURF_CASCADE_TERMINAL",),
        low=("CODEIUM_EDITOR_APP_ROOT",),
    ),
    Agent("trae", "bytedance", "other-detector", _JFROG, high=("TRAE_AI_SHELL_ID",)),
    Agent(
        "iflow-cli", "iflow", "other-detector", _JFROG,
        aliases=("iflow",),
        high=("IFLOW_CLI",),
    ),
    Agent(
        "kimi", "moonshot-ai", "other-detector", f"{_HUGGING_FACE}; {_BEVRY}",
        aliases=("kimi-code",),
        blind_spot="Only its plugins get a marker.",
        medium=("KIMI_PLUGIN_ROOT",),
        programs=("kimi", "kimi-code"),
        npm=("@moonshot-ai/kimi-code",),
        mode={"harness": ("KIMI_PLUGIN_ROOT",)},
        user_agents=("kimicli", "kimi-code-cli"),
    ),
    Agent(
        "codebuddy", "tencent", "other-detector", _IS_AI_AGENT,
        high=("CODEBUDDY", "CODEBUDDY_SESSION_ID"),
        medium=("CODEBUDDY_PROJECT_DIR", "CODEBUDDY_PLUGIN_ROOT"),
        programs=("codebuddy-headless",),
        borrows=("CLAUDECODE", *_CLAUDE_SESSION),
        later_products=("codebuddy",),
    ),
    Agent(
        "workbuddy", "tencent", "other-detector", _SHIFU,
        high=("WORKBUDDY_APPLICATION_NAME", "WORKBUDDY_APP_NAME"),
        shared_programs=("workbuddy",),
        built_on="codebuddy",
        borrows=("CLAUDECODE", *_CLAUDE_SESSION),
    ),
    Agent(
        "firebender", "firebender", "other-detector", _IS_AI_AGENT,
        high=("FIREBENDER_TERMINAL",),
    ),
    Agent(
        "android-studio", "google", "other-detector", "firebase/firebase-tools, src/env.ts",
        aliases=("android_studio_agent",),
        high=("ANDROID_STUDIO_AGENT",),
    ),
    Agent(
        "qwenwork", "alibaba", "other-detector", _HUGGING_FACE,
        medium=("QODER_WORK_INTEGRATION_PRODUCT",),
    ),
    Agent(
        "doubao-work", "bytedance", "other-detector", _HUGGING_FACE,
        medium=("DOUBAO_OFFICE_AGENT_NAME",),
    ),
    Agent(
        "manus", "manus", "other-detector", _HUGGING_FACE,
        medium=("MANUS_ADDON_RUNTIME_SPEC_PATH", "MANUS_ADDON_RUNTIME_SPECS_REVISION"),
    ),
    Agent(
        "cue", "manus", "other-detector", _SHIFU,
        medium=("MANUS_LONG_DESKTOP_WORKER", "MANUS_OPERATOR_PLATFORM"),
        built_on="manus",
    ),
    Agent(
        "muse", "meta", "other-detector", _HUGGING_FACE,
        medium=("JARVIS_TOOL_CALL_ID", "JARVIS_IS_ASSIGNED"),
    ),
    Agent(
        "instinct", "instinct", "other-detector", _SHIFU,
        medium=("INSTINCT_OUTER_TOOL_USE_ID",),
    ),
    Agent(
        "warp", "warp", "community", f"tests/cases/reported.json; {_NETLIFY}",
        aliases=("oz",),
        blind_spot="Its local agent mode sets no marker.",
        high=("OZ_RUN_ID", "WARP_RUN_ID"),
        low=("TERM_PROGRAM=WarpTerminal",),
    ),
    Agent(
        "droid", "factory", "other-detector", _AM_I_VIBING,
        blind_spot=_TREE_ONLY,
        programs=("droid",),
        npm=("droid",),
        headless={True: ("command:exec",)},
    ),
    Agent(
        "octofriend", "synthetic", "other-detector", _AM_I_VIBING,
        blind_spot=_TREE_ONLY,
        programs=("octofriend",),
    ),
    Agent(
        "reasonix", "esengine", "other-detector", _BEVRY,
        blind_spot=_TREE_ONLY,
        programs=("reasonix",),
        npm=("reasonix",),
        headless={True: ("-p",)},
    ),
    Agent(
        "deepagents", "langchain", "probed", _RECORDED,
        aliases=("deepagents-code", "deepagents-cli"),
        blind_spot=_TREE_ONLY,
        programs=("deepagents", "deepagents-code", "deepagents_code"),
        shared_programs=("dcode",),
        pypi="deepagents-code",
        headless={True: ("-n", "--non-interactive")},
    ),
    Agent(
        "letta-code", "letta", "probed", _RECORDED,
        aliases=("letta",),
        medium=(("LETTA_CONVERSATION_ID", "LETTA_AGENT_ID", "USER_CWD"),),  # Not one alone: a setting.
        shared_programs=("letta",),
        npm=("@letta-ai/letta-code",),
        headless={True: ("-p", "--prompt")},
    ),
    Agent(
        "mini-swe-agent", "swe-agent", "probed", _RECORDED,
        blind_spot=_TREE_ONLY,
        programs=("mini-swe-agent", "minisweagent"),
        shared_programs=("mini",),
        pypi="mini-swe-agent",
    ),
    Agent(
        "nanocoder", "nano-collective", "probed", _RECORDED,
        blind_spot=_TREE_ONLY,
        programs=("nanocoder",),
        npm=("@nanocollective/nanocoder",),
        value_options=("--mode", "--provider", "--model"),
        headless={True: ("command:run",)},
    ),
    Agent(
        "open-interpreter", "open-interpreter", "probed", _RECORDED,
        blind_spot=_TREE_ONLY,
        shared_programs=("interpreter",),
        pypi="open-interpreter",
    ),
    Agent(
        "qoder", "alibaba", "community", "tests/cases/reported.json",
        high=("QODER_CLI",),
        programs=("qodercli",),
        npm=("@qoder-ai/qodercli",),
    ),
    Agent(
        "replit", "replit", "community", "tests/cases/reported.json",
        aliases=("replit-assistant",),
        blind_spot=_WORKSPACE_ONLY,
        low=("REPL_ID", "REPLIT_CLI"),
    ),
    Agent(
        "zed", "zed-industries", "other-detector", f"{_AM_I_VIBING}; {_HUGGING_FACE}",
        aliases=("zed-agent",),
        blind_spot=_WORKSPACE_ONLY,
        low=("ZED_TERM", "TERM_PROGRAM=zed"),
    ),
    Agent(
        "jules", "google", "other-detector", _AM_I_VIBING,
        high=("JULES_SESSION_ID",),
        low=(("HOME=/home/jules", "USER=swebot"),),
    ),
    Agent(
        "bolt", "stackblitz", "other-detector", _AM_I_VIBING,
        aliases=("bolt-agent",),
        blind_spot=_WORKSPACE_ONLY,
        low=("SHELL=/bin/jsh",),
    ),
    Agent("v0", "vercel", "other-detector", _VERCEL, blind_spot=_DECLARED_ONLY),
    Agent("fx", "vercel", "other-detector", _VERCEL, blind_spot=_DECLARED_ONLY),
    Agent("eve", "vercel", "other-detector", _VERCEL, blind_spot=_DECLARED_ONLY),
    Agent("hi", "pipenetwork", "other-detector", _HUGGING_FACE, blind_spot=_DECLARED_ONLY),
    Agent(
        "sandbase-harness", "sandbase", "other-detector", _HUGGING_FACE,
        blind_spot=_DECLARED_ONLY,
    ),
    Agent(
        "chatgpt", "openai", "other-detector", _NETLIFY,
        blind_spot="Only a declaration or a User-Agent names it.",
        later_products=("chatgpt-user",),
    ),
    Agent(
        "claude-ai", "anthropic", "other-detector", _NETLIFY,
        blind_spot="Only a declaration or a User-Agent names it.",
        later_products=("claude-user",),
    ),
)
# fmt: on
