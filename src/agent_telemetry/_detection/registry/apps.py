"""The editors and desktop apps in which a person works. `entry.py` explains the fields."""

from .entry import App

# fmt: off
_JETBRAINS = (
    "idea", "pycharm", "webstorm", "phpstorm", "goland", "rubymine", "clion", "rider", "datagrip",
    "dataspell", "rustrover",
)

APPS = (
    App(
        "vscode", "editor",
        programs=(
            "code", "code-insiders", "code - insiders", "code-oss", "code - oss", "codium",
            "vscodium", "codium-insiders", "code-server", "openvscode-server",
        ),
        bundles=("visual studio code", "visual studio code - insiders", "vscodium"),
        # The servers of VS Code and its forks run on plain node. Arch Linux uses plain Electron.
        paths=(
            "out/bootstrap-fork", "out/server-main", "code-server*/out/node/entry", "lib/code/code",
        ),
    ),
    App("cursor", "editor", programs=("cursor",), bundles=("cursor",)),
    App("windsurf", "editor", programs=("windsurf", "windsurf-next"), bundles=("windsurf",)),
    App("kiro", "editor", programs=("kiro",), bundles=("kiro",)),
    App(
        "antigravity", "editor",
        programs=("antigravity", "antigravity-ide"),
        bundles=("antigravity", "antigravity ide"),
    ),
    App(
        "devin", "editor",
        programs=("devin-desktop",), bundles=("devin",), paths=("programs/devin/devin",),
    ),
    App("qoder", "editor", bundles=("qoder", "qoder ide"), paths=("programs/qoder/qoder",)),
    App(
        "codebuddy", "editor",
        bundles=("codebuddy", "codebuddy cn"), paths=("programs/codebuddy/codebuddy",),
    ),
    App("trae", "editor", programs=("trae", "trae cn"), bundles=("trae", "trae cn")),
    App("positron", "editor", programs=("positron",), bundles=("positron",)),
    App(
        "jetbrains", "editor",
        programs=(
            *_JETBRAINS, *(f"{name}64" for name in _JETBRAINS), "studio64", "remote-dev-server",
        ),
        bundles=("android studio",),
        paths=("android-studio/bin/studio",),
    ),
    App(  # Older releases on Linux. Gradle runs on the same Java, perhaps for an agent.
        "jetbrains", "editor",
        paths=("jbr/bin/java",),
        needs_argument=("com.intellij.idea.Main", "-Didea.paths.selector", "-Djb.vmOptionsFile"),
    ),
    App(
        "zed", "editor",
        programs=("zed", "zed-editor", "zed-remote-server"),
        bundles=("zed", "zed preview"),
    ),
    App(
        "jupyterlab", "editor",
        programs=(
            "jupyter-lab", "jupyterlab", "jupyter-notebook", "jupyter-server", "jupyter_server",
            "jupyter-labhub", "jupyterhub-singleuser",
        ),
    ),
    App(
        "claude-desktop", "desktop",
        programs=("claude-desktop",),
        bundles=("claude",),
        paths=(
            "claude_*/app/claude", "anthropicclaude/app-*/claude", "anthropicclaude/claude",
            "appdata/local/programs/claude/claude",
        ),
    ),
    App(
        "codex-desktop", "desktop",
        programs=("chatgpt",),
        bundles=("codex", "chatgpt"),
        paths=("openai.codex*/app/codex",),
    ),
    App("copilot-desktop", "desktop", programs=("github copilot",), bundles=("github copilot",)),
    App(
        "opencode-desktop", "desktop",
        programs=("opencode-desktop",),
        bundles=("opencode", "opencode beta", "opencode dev"),
        paths=("appdata/local/opencode/opencode", "appdata/local/programs/*/opencode"),
        runs="opencode",
    ),
    App("goose-desktop", "desktop", bundles=("goose",), runs="goose"),
    App("workbuddy", "desktop", programs=("workbuddy",), bundles=("workbuddy",), runs="workbuddy"),
    App("zcode-desktop", "desktop", bundles=("zcode",), paths=("programs/zcode/zcode",)),
    App("kimi-desktop", "desktop", bundles=("kimi",)),
)
# fmt: on

# These variables, and these arguments of the editor's nearest process, tell an editor's terminal
# from its extensions.
TERMINAL_MARKERS = ("TERM_PROGRAM=vscode", "TERMINAL_EMULATOR=JetBrains-JediTerm", "ZED_TERM")
TERMINAL_ARGUMENT = "--type=ptyHost"
EXTENSION_ARGUMENTS = ("--type=extensionHost", "--type=agentHost")
