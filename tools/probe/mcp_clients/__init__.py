"""Connects real agents to an instrumented MCP server, and checks whom it names."""
