"""Why the probe has not run an agent. Only docs/agents.md needs this, so the package lacks it."""

from agent_telemetry._detection.registry.entry import Agent

_SIGN_IN = "It asked for a sign-in."
_LIKELY_SIGN_IN = "It is assumed to need an account, and was not tried."
_NOT_FOUND = "Its package was not found where the probe ran."
_NOT_ON_CONDA = "Its entry names no npm or PyPI package, and conda-forge has none."

# What an attempt showed. An agent that is not here gets a reason from its entry.
REASONS = {
    **dict.fromkeys(("augment", "command-code", "qoder"), _SIGN_IN),
    **dict.fromkeys(("adal", "codebuff", "qodo"), _LIKELY_SIGN_IN),
    **dict.fromkeys(
        ("codewhale", "every-code", "kode", "llxprt-code", "mimo-code", "neovate", "openclaude"),
        _NOT_FOUND,
    ),
    **dict.fromkeys(("autohand", "dirac", "iflow-cli", "octofriend", "pochi"), _NOT_FOUND),
    **dict.fromkeys(("goose", "vtcode"), _NOT_ON_CONDA),
    "amp": "It did not install where the probe ran, and is assumed to need an account.",
    "swe-agent": "PyPI has only its release 0.0.1, of 2024, which was not tried.",
}


def why_not_run(agent: Agent) -> str:
    if agent.name in REASONS:
        return REASONS[agent.name]
    if agent.npm or agent.pypi or agent.conda:
        return "Its entry names a package, but the probe has no recipe for it yet."
    return "Its entry names no npm, PyPI or conda package for the probe to install."
