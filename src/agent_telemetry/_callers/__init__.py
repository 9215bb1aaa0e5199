"""Identifying and binding the caller of a request, for HTTP, MCP and the log outputs."""
