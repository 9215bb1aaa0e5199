"""Who sent the request being served. HTTP, MCP and the log outputs build on this."""
