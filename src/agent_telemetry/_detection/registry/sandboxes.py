"""The temporary folders that agents' sandboxes let a command write to.

A later run outside the sandbox looks in these folders for events that the spool stored there.
"""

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
