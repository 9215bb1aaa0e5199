"""Where sandboxes let a command write, so that a later run outside can find what it stored."""

# `$NAME` at the start is a variable, and `{uid}` is the user's id. Codex keeps the user's TMPDIR.
TEMPORARY_FOLDERS = (
    # Claude Code: anthropics/claude-code, issues 48541 and 29329.
    "/tmp/claude-{uid}",
    "$TMPDIR/claude-{uid}",
    "$CLAUDE_CODE_TMPDIR/claude-{uid}",
    # Anthropic's sandbox-runtime 0.0.78.
    "$CLAUDE_CODE_TMPDIR",
    "$CLAUDE_TMPDIR",
    "/tmp/claude",
)
