"""Who sent the request being served. The log outputs and the servers build on this."""
