"""Serving a request: naming its caller, following it to its end, and counting it."""
