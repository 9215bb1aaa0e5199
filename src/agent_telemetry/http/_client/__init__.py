"""Sending the identity: the headers, the hosts that get them, and a hook for each client."""
